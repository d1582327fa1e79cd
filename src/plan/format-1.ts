import { isAbsolute, sep } from "node:path";
import { findCli } from "../engines/built-in.js";
import { isWithin } from "../files/confine.js";
import { kindOf } from "../files/text-file.js";
import type { Fingerprint } from "../results/types.js";
import type { Manifest } from "../store/manifest.js";
import { needsSimulator } from "../suite/case-rules.js";
import { fromRoot } from "../suite/servers.js";
import type { Case, Judge, SkillSource } from "../suite/types.js";
import { SKILL_DIR_VARIABLE } from "../suite/variables.js";
import { digestText, digestValue } from "./digest.js";
import { variablesOf } from "./engine-facts.js";
import { withoutEmpty } from "./fingerprint.js";
import { gradedAsInFormat1 } from "./format-1-checks.js";
import type { Input } from "./freeze/copy.js";
import type { FrozenInputs } from "./freeze/suite.js";
import { type Job, scriptOf } from "./job.js";
import type { Variant } from "./variant.js";

// The digests of the first release. Runs still store them beside the exact ones, so that its runs can be compared,
// resumed, merged and reused. What they digest, and in which order, must never change.

/** `frozen` is the frozen copy of `original`. */
export function format1Case(job: Job, original: Case, frozen: Case): Pick<Fingerprint, "inputs" | "checks"> {
  const { inputs } = job;
  const { environment, userSimulator } = inputs.original;
  const { input, scenario, context, mcpServers, reference, expect, judges, ...limits } = original;
  const content = (path: string | undefined): string | undefined => path && inputs.inputs.get(path)?.contentDigest;
  const { repoFixture, copies, files, git } = context;
  const { mustContain, mustContainAny, mustNotContain, exitCode, filesExist, filesNotExist, ...laterChecks } = expect;
  const { goldenFile, fileContains, ...newChecks } = laterChecks;
  const oldChecks = { mustContain, mustContainAny, mustNotContain, exitCode, filesExist, filesNotExist, goldenFile };
  const ofJudge = (judge: Judge, index: number): unknown => {
    const copy = frozen.judges.members[index];
    if (judge.type === "script" && copy?.type === "script")
      return [{ ...judge, name: undefined }, content(copy.script)];
    if (judge.type !== "agent_judge" || copy?.type !== "agent_judge") return judge;
    const skills = judge.skills.map((skill) => ({ ...skill, withheld: undefined, cited: undefined }));
    const attached = judge.context.attachments.map(({ path }) => inputs.attachment(path)?.contentDigest ?? "absent");
    return [{ ...judge, skills }, attached, format1Skills(inputs, copy.skills)];
  };
  return {
    inputs: digest(inputs, [
      input,
      scenario && [scenario, userSimulator],
      { repoFixture: repoFixture && content(frozen.context.repoFixture), files, git },
      copies.map(({ to }, index) => [content(frozen.context.copies[index]?.from), to]),
      content(frozen.context.git.applyDiff),
      mcpServers.map((server) => [
        { ...server, at: undefined },
        server.mode === "real" && server.transport.type === "stdio" && namedFiles(inputs, server.transport),
      ]),
      job.engine.scripted ? reference : undefined,
      [environment.env, environment.setupSteps, environment.agentHome],
      [limits.timeoutSeconds, limits.maxTurns, limits.maxSteps],
      // Fields added since the first release count only when set, so that no stored digest changes.
      ...Object.entries(
        withoutEmpty({
          path: environment.path,
          env: limits.env,
          setUp: limits.setupSteps,
          skip: limits.skip,
          mocks: limits.mocks,
        }),
      ),
    ]),
    checks: digest(inputs, [
      { ...oldChecks, fileContains, ...withoutEmpty(newChecks) },
      content(frozen.expect.goldenFile),
      judges.list,
      judges.members.map(ofJudge),
      limits.collectArtifacts,
      ...(limits.threshold === undefined ? [] : [limits.threshold]),
    ]),
  };
}

export function format1Skills(inputs: FrozenInputs, frozen: SkillSource[]): string {
  return digestValue(
    frozen.map(({ name, target, path, plugin }) => [
      name,
      target,
      inputs.skillAt(path).files,
      ...(plugin ? ["plugin"] : []),
    ]),
  );
}

export function format1Engine(job: Job): Manifest["engine"] {
  const { engine, inputs, choices, settings } = job;
  const { kwargs, custom } = inputs.original.engine;
  return {
    engine: engine.name,
    "CLI version": engine.version,
    provider: engine.provider,
    model: engine.model,
    script: scriptOf(job),
    "engine settings": digest(inputs, [
      { ...kwargs, ...choices.kwargs },
      custom,
      custom?.transport.type === "local" && namedFiles(inputs, custom.transport),
    ]),
    "--workspace": settings.workspace && "a shared folder",
  };
}

/**
 * Whether equal format-1 digests are enough to reuse a stored trial. They are not if the case depends on something that
 * format 1 did not record, such as a model's endpoint.
 */
export function format1Suffices(job: Job, testCase: Case, variant: Variant, stored: Manifest): boolean {
  const { inputs, engine, suite, settings } = job;
  const { context, judges, mcpServers, dependsOn } = testCase;
  const paths = [
    context.repoFixture,
    ...context.copies.map(({ from }) => from),
    ...variant.skills.map(({ path }) => path),
    ...judges.members.map((judge) => (judge.type === "script" ? judge.script : undefined)),
  ];
  const used = [...paths.flatMap((path) => inputs.inputs.get(path ?? "") ?? []), ...inputs.programs.values()];
  const started = Date.parse(stored.info.start_time);
  const unrecorded = (input: Input): boolean =>
    input.beyondContent || input.touches.some(({ written, touched }) => written < started && started < touched);
  const setUpScripts = suite.environment.setupSteps.flatMap((step) => inputs.programsIn(inputs.shellWords(step)));
  const callsModel =
    findCli(engine.name) !== undefined ||
    needsSimulator(testCase) ||
    judges.members.some((judge) => judge.type === "llm" || (judge.type === "agent_judge" && judge.engine));
  return (
    !(callsModel && !engine.scripted) &&
    suite.environment.type === "none" &&
    (stored.choices.runtime ?? "none") === "none" &&
    !used.some(unrecorded) &&
    gradedAsInFormat1(testCase) &&
    !JSON.stringify([testCase, suite.environment]).includes(SKILL_DIR_VARIABLE) &&
    setUpScripts.length + dependsOn.files.length + dependsOn.env.length === 0 &&
    variablesOf([suite.engine.custom, mcpServers.filter(({ mode }) => mode === "real")], settings.env).length === 0
  );
}

/** The skill's own files that a command line names. */
function namedFiles(inputs: FrozenInputs, { command, args }: { command: string; args: string[] }): string[] {
  const { root } = inputs.original;
  return [command, ...args]
    .map((word) => fromRoot(word, root))
    .filter((path) => isAbsolute(path) && isWithin(root, path) && kindOf(path) === "file")
    .map((path) => inputs.freezer.file(path).contentDigest);
}

function digest({ original: { root } }: FrozenInputs, value: unknown): string {
  const portable = (_key: string, item: unknown): unknown => {
    const inRoot = typeof item === "string" && (item === root || item.startsWith(root + sep));
    return inRoot ? item.slice(root.length).replaceAll(sep, "/") : item;
  };
  return digestText(JSON.stringify(value, portable));
}
