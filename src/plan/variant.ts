import { type SkillSigns, skillSigns } from "../play/transcript/skill-signs.js";
import type { Manifest } from "../store/manifest.js";
import type { Configuration } from "../store/results/types.js";
import { listOfferedNames } from "../suite/plugin.js";
import type { SkillSource } from "../suite/types.js";
import { digestText } from "./digest.js";
import { engineFacts } from "./engine-facts.js";
import { digestFrozen } from "./fingerprint.js";
import { findScript, type Players } from "./players.js";

/**
 * The facts that a run's variants share, keyed by their name in messages. A long or secret value is stored as a digest.
 */
type VariantFacts = Manifest["variant"];

/** All that plays a trial besides its case. `--baseline`, `--against` and `--matrix` only make more of these. */
export interface Variant {
  /** The engine, its program, model and endpoint, and the runtime. */
  facts: VariantFacts;
  configuration: Configuration;
  /** Frozen. */
  skills: SkillSource[];
  signs: SkillSigns[];
  offeredSkills: string[];
  /** In a baseline, how to recognise the skills that the agent must not have used. */
  withheld: SkillSigns[];
  /** The tools of the suite's custom engine, if it lists them. */
  customTools?: string[] | undefined;
}

/** Stored if no endpoint was given, because a comparison takes an absent value as unknown. */
const DEFAULT_ENDPOINT = "default";

export function buildVariant(players: Players, configuration: Configuration, skills: SkillSource[]): Variant {
  const withheld = configuration === "without_skill" ? players.suite.skills : [];
  return {
    facts: collectFacts(players),
    configuration,
    skills,
    signs: skillSigns(skills),
    offeredSkills: listOfferedNames(skills),
    withheld: skillSigns(withheld),
    customTools: players.suite.engine.custom?.tools,
  };
}

function collectFacts(players: Players): VariantFacts {
  const { name, version, scripted, endpoint, settings, ...rest } = engineFacts(
    players.engine,
    players.suite.engine,
    players,
  );
  const facts = {
    engine: name,
    "CLI version": version,
    script: findScript(players),
    ...rest,
    endpoint: endpoint === undefined ? DEFAULT_ENDPOINT : players.redactor.text(publicPart(endpoint)),
    runtime: players.suite.environment.type,
    image: players.image?.slice(0, 12),
    "engine settings": digestFrozen(players.inputs, settings),
    "endpoint's query": endpoint?.includes("?") ? digestText(endpoint) : undefined,
    "--workspace": players.request.workspace && "a shared folder",
  };
  return Object.fromEntries(Object.entries(facts).filter((fact): fact is [string, string] => Boolean(fact[1])));
}

/** A URL without its user, password and query, which may hold API keys. */
function publicPart(url: string): string {
  return url
    .replace(/\/\/[^/]*@/, "//")
    .replace(/[?#].*/s, "")
    .replace(/\/+$/, "");
}
