import { isSet } from "../json/values.js";
import { type EngineOptions, resolveEngine } from "./engine.js";
import { unite } from "./expect.js";
import type { WrittenJudge, WrittenJudges } from "./schema/judge.js";
import { existing, existingText, requireUnique, type Scope, warnUnused } from "./scope.js";
import { checkWeights, resolveCriteria, resolveMetrics } from "./scoring.js";
import { resolveSkills } from "./skill-list.js";
import type { AgentJudge, Case, Judge } from "./types.js";

/** The `judge` or `judges` of one file. */
interface JudgeSource {
  written: WrittenJudges;
  scope: Scope;
  /** Whether the file had no errors. Otherwise a key that seems missing may only be invalid. */
  whole: boolean;
}

interface Placed {
  written: WrittenJudge;
  scope: Scope;
}

const SCRIPT_TIMEOUT_SECONDS = 30;
const OWN_KEYS = {
  rule_based: ["success", "failure"],
  script: ["script_path", "metrics"],
  llm: ["criteria", "votes", "evidence", "max_bytes", "baseline_file"],
  agent_judge: ["criteria", "skills"],
};
const OWN_KEYS_OF_ANY = [...new Set(Object.values(OWN_KEYS).flat())];
const INHERITED_MODEL_KEYS = ["model", "engine", "pass_threshold"];
const INHERITED_AGENT_KEYS = ["output", "context"];
const PROFILES = {
  standard: { finalMessage: "include", material: "file_ref", generatedFiles: "index" },
  minimal: { finalMessage: "truncate", material: "omit", generatedFiles: "omit" },
} as const;

/** Returns the function that gives each case its judges. The suite's own are resolved once, if a case uses them. */
export function judgeResolver(suite: JudgeSource, options: EngineOptions): (ofCase: JudgeSource) => Case["judges"] {
  let inherited: Case["judges"] | undefined;
  const parent = suite.written.judge && { written: suite.written.judge, scope: suite.scope.at("judge") };
  checkForm(suite);
  if (parent && suite.whole && !parent.written.type) {
    warnUnused(parent.written, OWN_KEYS_OF_ANY, parent.scope, `in a judge with no "type"`);
  }
  return (ofCase) => {
    const { judge, judges } = ofCase.written;
    checkForm(ofCase);
    if (judges || judge?.type) return resolveJudges(ofCase, judges ? undefined : parent, options);
    if (ofCase.whole && isSet(judge)) {
      const here = ofCase.scope.at("judge");
      const [meant] = Object.entries(OWN_KEYS).find(([, keys]) => keys.some((key) => key in (judge ?? {}))) ?? [];
      if (suite.written.judges) here.error(`needs a "type" to replace the suite's judges`);
      else here.warn(`has no "type", so it is ignored${meant ? `, with its checks. Add "type: ${meant}"` : ""}`);
    }
    if (!ofCase.whole) return { list: false, members: [] };
    inherited ??= resolveJudges(suite, undefined, options);
    return inherited;
  };
}

function checkForm({ written: { judge, judges }, scope }: JudgeSource): void {
  if (judges && isSet(judge)) scope.at("judges").error(`cannot stand beside "judge"; keep one of the two`);
  requireUnique(judges?.map(({ id }) => id) ?? [], "id", scope.at("judges"));
}

function resolveJudges(source: JudgeSource, parent: Placed | undefined, options: EngineOptions): Case["judges"] {
  const { judge, judges } = source.written;
  const placed = judges?.map((written, index) => ({ written, scope: source.scope.at("judges", index) })) ?? [
    { written: judge ?? {}, scope: source.scope.at("judge") },
  ];
  const members = placed.flatMap((ofCase) => {
    const resolved = resolveJudge(ofCase, parent, source.whole, options);
    if (!resolved) return [];
    const member = { ...resolved, weight: ofCase.written.weight };
    if (source.whole) checkWeights(member, judges !== undefined, ofCase.scope);
    return member;
  });
  return { list: judges !== undefined, members };
}

function resolveJudge(
  ofCase: Placed,
  parent: Placed | undefined,
  whole: boolean,
  options: EngineOptions,
): Judge | undefined {
  const { written, scope } = ofCase;
  const { type, id = "" } = written;
  if (!type) return undefined;
  const foreign = OWN_KEYS_OF_ANY.filter((key) => !OWN_KEYS[type].includes(key));
  const where = `in ${type === "llm" ? "an" : "a"} ${type} judge`;
  warnUnused(written, foreign, scope, where);
  // The suite's judge may hold these keys as defaults for the cases' judges, so warn only on a case's judge.
  if (parent && type !== "agent_judge" && type !== "llm") warnUnused(written, INHERITED_MODEL_KEYS, scope, where);
  if (type === "llm" || (parent && type !== "agent_judge")) warnUnused(written, INHERITED_AGENT_KEYS, scope, where);
  const timeoutSeconds = (written.timeout_seconds ?? parent?.written.timeout_seconds) || undefined;
  switch (type) {
    case "rule_based":
      return { type, id, timeoutSeconds, success: written.success ?? [], failure: written.failure ?? [] };
    case "script": {
      const here = scope.at("script_path");
      if (whole && !written.script_path) here.error("is required for a script judge");
      const script = (written.script_path && existing(written.script_path, "file", here)) ?? "";
      const metrics = resolveMetrics(written.metrics, scope.at("metrics"));
      return { type, id, timeoutSeconds: timeoutSeconds ?? SCRIPT_TIMEOUT_SECONDS, script, name: script, metrics };
    }
    case "llm":
      if (whole && !written.criteria?.length) scope.at("criteria").error("is required for an llm judge");
      return {
        type,
        id,
        timeoutSeconds,
        ...resolveCriteria(written.criteria),
        ...resolveModel(parent && !written.model && !written.engine ? parent : ofCase, options),
        passThreshold: written.pass_threshold ?? parent?.written.pass_threshold ?? 1,
        votes: written.votes ?? 3,
        evidence: unite([], written.evidence ?? ["prompt", "answer"]),
        maxBytes: written.max_bytes ?? 16_000,
        baseline: written.baseline_file && existingText(written.baseline_file, scope.at("baseline_file")),
      };
    case "agent_judge":
      if (whole && !written.criteria?.length) scope.at("criteria").error("is required for an agent_judge");
      return {
        type,
        id,
        timeoutSeconds,
        ...resolveCriteria(written.criteria),
        ...resolveModel(parent && !written.model && !written.engine ? parent : ofCase, options),
        passThreshold: written.pass_threshold ?? parent?.written.pass_threshold ?? 0.7,
        skills: resolveSkills(written.skills ?? [], scope.at("skills")),
        outputMode: written.output?.mode ?? parent?.written.output?.mode ?? "final_message",
        context: resolveMaterials(written.context, parent?.written.context),
      };
  }
}

function resolveModel({ written, scope }: Placed, options: EngineOptions): Pick<AgentJudge, "model" | "engine"> {
  const { model, engine } = written;
  if (model && engine) scope.at("engine").error(`cannot stand beside "model"; keep one of the two`);
  return { model: model?.trim() || undefined, engine: engine && resolveEngine(engine, scope.at("engine"), options) };
}

function resolveMaterials(ofCase: WrittenJudge["context"], parent: WrittenJudge["context"]): AgentJudge["context"] {
  const { profile = "standard", attachments = [], ...modes } = { ...parent, ...ofCase };
  const limits = { ...parent?.limits, ...ofCase?.limits };
  const defaults = PROFILES[profile];
  return {
    profile,
    finalMessage: modes.final_message ?? defaults.finalMessage,
    transcript: modes.transcript ?? defaults.material,
    workspaceDiff: modes.workspace_diff ?? defaults.material,
    generatedFiles: modes.generated_files ?? defaults.generatedFiles,
    maxBytes: limits.max_bytes || 65_536,
    transcriptMaxTurns: limits.transcript_max_turns || undefined,
    workspaceDiffMaxLines: limits.workspace_diff_max_lines || undefined,
    attachments: attachments.map(({ path, label }) => ({ path, label: label || undefined })),
  };
}
