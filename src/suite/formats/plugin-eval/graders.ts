import { join, parse, resolve } from "node:path";
import { listNames } from "../../../base/files/folder.js";
import { jsRegexFault } from "../../../base/patterns/js-regex.js";
import { didYouMean } from "../../../base/text/nearest.js";
import { asReported } from "../../../grade/checks/calls.js";
import type { TextTarget } from "../../../grade/checks/checks.js";
import type { Rule } from "../../../grade/checks/spellings.js";
import type { WrittenJudge, WrittenJudges } from "../../schema/judge.js";
import type { WrittenServer } from "../../schema/mcp.js";
import { createScope, type Scope, slashed } from "../../scope.js";
import { readMarkdown } from "./markdown.js";
import { GRADER_KEYS, type Grader, type GraderTarget, graderSchema } from "./schema.js";

export interface PlacedGrader {
  name: string;
  grader: Grader;
  body: string;
  scope: Scope;
}

/** About all that fits a context of 200,000 tokens, since nothing passes on cut evidence and this format cannot ask for more. */
const JUDGE_BYTES = 400_000;
/** A grader's file, or one that was probably meant as a grader. */
const GRADER_LIKE = /^[^.].*\.(md|markdown|md\.txt|ya?ml)$/i;
const TARGETS = { last_message: "answer", trace: "trace", files: "created_files", mock_calls: "mcp_calls" } as const;

export function readGraderFiles(caseDir: string, { root, problems }: Scope): PlacedGrader[] {
  const files = listNames(join(caseDir, "graders")).filter((name) => GRADER_LIKE.test(name));
  return files.flatMap((file) => {
    const path = join(caseDir, "graders", file);
    if (!file.endsWith(".md")) {
      const message = "is no grader, because its name does not end in .md";
      problems.push({ file: path, line: 1, column: 1, severity: "warning", message });
      return [];
    }
    const read = readMarkdown(path, graderSchema, problems);
    if (!read) return [];
    const scope = createScope(root, read.locate, problems);
    if (read.keys) return { name: read.keys.name ?? parse(file).name, grader: read.keys, body: read.body, scope };
    if (!/^readme/i.test(file)) scope.warn("has no frontmatter, so it is no grader");
    return [];
  });
}

/** Only mocked tools are offered, so a grader that forbids any other MCP tool passes whatever the agent does. */
export function warnOfUnmockedTools(graders: PlacedGrader[], servers: WrittenServer[]): void {
  const offered = servers.flatMap(({ name, tools = {} }) => Object.keys(tools).map((tool) => `mcp__${name}__${tool}`));
  for (const {
    grader: { type, tool },
    scope,
  } of graders) {
    if (type !== "tool_used" || !tool?.startsWith("mcp__")) continue;
    if (offered.some((name) => asReported(name) === asReported(tool))) continue;
    const sameTool = offered.find((name) => name.endsWith(tool.slice(tool.lastIndexOf("__"))));
    const advice = sameTool ? ` Did you mean "${sameTool}"?` : didYouMean(tool, offered);
    scope.at("tool").warn(`names a tool that no mock offers, so the agent can never call it.${advice}`);
  }
}

/**
 * The graders that only a run with the plugin can pass. They are not scored beside a baseline, because they would
 * inflate the plugin's lift.
 */
export function indicatorsAmong(graders: PlacedGrader[], mocksArePlugins: boolean): PlacedGrader[] {
  const indicators = graders.filter(({ grader: { arm, type, tool, target, focus } }) => {
    if (arm) return arm === "with-only";
    return (type === "tool_used" && tool === "Skill") || (mocksArePlugins && (target ?? focus) === "mock_calls");
  });
  return indicators.length < graders.length ? indicators : [];
}

/** One judge for each grader, so that each keeps its name and weight. */
export function translateGraders(
  graders: PlacedGrader[],
  indicators: PlacedGrader[],
  caseDir: string,
): NonNullable<WrittenJudges["judges"]> {
  const ids = new Set<string>();
  return graders.map((placed, index) => {
    const { name, grader, scope } = placed;
    if (graders.findIndex((other) => other.name === name) < index) scope.error(`is a second grader named "${name}"`);
    for (const key of new Set(Object.values(GRADER_KEYS).flat())) {
      if (key in grader && !GRADER_KEYS[grader.type].includes(key))
        scope.at(key).error(`is no key of a ${grader.type} grader`);
    }
    const plain = name.toLowerCase().replace(/[^a-z0-9_-]+/g, "-");
    const slug = plain.replace(/^(?![a-z])/, "g").slice(0, 58);
    const id = ids.has(slug) ? `${slug}-${index + 1}` : slug;
    ids.add(id);
    return { id, ...translateToJudge(placed, caseDir), weight: indicators.includes(placed) ? 0 : grader.weight };
  });
}

function translateToJudge(placed: PlacedGrader, caseDir: string): WrittenJudge & { type: "llm" | "rule_based" } {
  const { grader, body, scope } = placed;
  if (grader.type !== "llm" && grader.type !== "baseline")
    return { type: "rule_based", success: [translateToRule(placed)] };
  const criteria = required(grader.criteria?.trim() || body, "criteria", placed);
  if (grader.type === "llm")
    return { type: "llm", criteria: [criteria], evidence: [translateTarget(grader.focus)], max_bytes: JUDGE_BYTES };
  const baseline = required(grader.baseline_file, "baseline_file", placed);
  return {
    type: "llm",
    criteria: [`The agent did at least as well as in the baseline run, by this measure: ${criteria}`],
    evidence: ["trace"],
    baseline_file: baseline && slashed(scope.root, resolve(caseDir, baseline)),
  };
}

function translateToRule(placed: PlacedGrader): Rule {
  const { grader, body, scope } = placed;
  const checked = (source: string | undefined, ...path: string[]): string | undefined => {
    const fault = source && jsRegexFault(source, grader.flags);
    if (fault) scope.at(...path).warn(`${fault}. The grader always fails`);
    return source || undefined;
  };
  if (grader.type === "regex") {
    const { flags, match = "contains", target } = grader;
    const pattern = checked(required(grader.pattern ?? body, "pattern", placed), "pattern") ?? "";
    const times = match === "contains" ? undefined : Number(match.split(":")[1] ?? 0);
    return { text_matches: { pattern, flags: flags || undefined, in: target && translateTarget(target), times } };
  }
  if (grader.type === "tool_used") {
    const { min = 1, max } = grader;
    if (max !== undefined && max < min) scope.at("max").warn(`is under min (${min}), so the grader always fails`);
    const times = min === 1 && max === undefined ? undefined : { min, max };
    const input_match = checked(grader.input_match, "input_match");
    return { tool_used: { tool: required(grader.tool, "tool", placed), input_match, times } };
  }
  if (grader.type === "tool_order") {
    const readUse = (key: "before" | "after"): { tool: string; input_match?: string | undefined } => {
      const use = grader[key];
      if (typeof use !== "object") return { tool: required(use, key, placed) };
      return { tool: use.tool, input_match: checked(use.input_match, key, "input_match") };
    };
    return { tool_used_before: { before: readUse("before"), after: readUse("after") } };
  }
  const path = required(grader.path, "path", placed);
  return grader.exists === false ? { file_not_created: path } : { file_created: path };
}

function translateTarget(target: GraderTarget = "last_message"): TextTarget {
  return typeof target === "string" ? TARGETS[target] : { file: target.path };
}

function required(value: string | undefined, key: string, { grader, scope }: PlacedGrader): string {
  if (!value) scope.at(key).missing(` for a ${grader.type} grader`);
  return value ?? "";
}
