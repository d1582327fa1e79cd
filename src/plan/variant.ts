import type { Configuration } from "../results/types.js";
import type { Manifest } from "../store/manifest.js";
import type { SkillSource } from "../suite/types.js";
import { type SkillSigns, skillSigns } from "../transcript/skill-signs.js";
import { digestText } from "./digest.js";
import { engineFacts } from "./engine-facts.js";
import { digestFrozen } from "./fingerprint.js";
import { type Job, scriptOf } from "./job.js";

/** What a run's variants share, by the name that a message gives it: a value, or a digest where it may be long or secret. */
export type VariantFacts = NonNullable<Manifest["variant"]>;

/** All that plays a trial besides its case. `--baseline`, `--against` and `--matrix` only make more of these. */
export interface Variant {
  /** The engine, its program, model and endpoint, and the runtime. */
  facts: VariantFacts;
  configuration: Configuration;
  /** Frozen. */
  skills: SkillSource[];
  signs: SkillSigns[];
  /** The suite's skills, where this variant does without them. */
  withheld: SkillSigns[];
}

/** Stored where no address was given, so that it differs from an older run's, which is unknown. */
const DEFAULT_ENDPOINT = "default";

export function variantOf(job: Job, configuration: Configuration, skills: SkillSource[]): Variant {
  const withheld = configuration === "without_skill" ? job.suite.skills : [];
  return { facts: factsOf(job), configuration, skills, signs: skillSigns(skills), withheld: skillSigns(withheld) };
}

function factsOf(job: Job): VariantFacts {
  const { name, version, scripted, endpoint, settings, ...rest } = engineFacts(job.engine, job.suite.engine, job);
  const facts = {
    engine: name,
    "CLI version": version,
    script: scriptOf(job),
    ...rest,
    endpoint: endpoint === undefined ? DEFAULT_ENDPOINT : job.redactor.text(publicPart(endpoint)),
    runtime: job.suite.environment.type,
    "engine settings": digestFrozen(job.inputs, settings),
    "endpoint's query": endpoint?.includes("?") ? digestText(endpoint) : undefined,
    "--workspace": job.settings.workspace && "a shared folder",
  };
  return Object.fromEntries(Object.entries(facts).filter((fact): fact is [string, string] => Boolean(fact[1])));
}

/** Without a user, a password or a query, where keys may be. */
function publicPart(url: string): string {
  return url
    .replace(/\/\/[^/]*@/, "//")
    .replace(/[?#].*/s, "")
    .replace(/\/+$/, "");
}
