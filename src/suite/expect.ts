import type { z } from "zod";
import { confine } from "../files/confine.js";
import { type Rule, splitRule } from "../rules/index.js";
import { unite } from "./inherit.js";
import type { expectSchema } from "./schema/common.js";
import { existing, type Scope } from "./scope.js";
import type { Expect } from "./types.js";

export function resolveExpect(written: z.output<typeof expectSchema> = {}, scope: Scope, inherited?: Expect): Expect {
  const rules = splitRule({ ...written, exit_code: undefined, files_exist: undefined, files_not_exist: undefined });
  return {
    mustContain: unite(inherited?.mustContain, written.must_contain),
    mustContainAny: unite(inherited?.mustContainAny, written.must_contain_any),
    mustNotContain: unite(inherited?.mustNotContain, written.must_not_contain),
    exitCode: written.exit_code ?? inherited?.exitCode,
    filesExist: unite(inherited?.filesExist, written.files_exist),
    filesNotExist: unite(inherited?.filesNotExist, written.files_not_exist),
    goldenFile: written.golden_file ? goldenFile(written.golden_file, scope.at("golden_file")) : inherited?.goldenFile,
    fileContains: unite(inherited?.fileContains, written.file_contains),
    rules: unite(
      inherited?.rules.filter((rule) => !isReplaced(rule, rules)),
      rules,
    ),
  };
}

/**
 * Whether the case sets a limit that replaces this inherited one. If both applied, a case could never raise a limit.
 */
function isReplaced(inherited: Rule, caseRules: Rule[]): boolean {
  const limits = ["max_tool_calls", "max_tokens", "max_duration_seconds", "files_changed"];
  return limits.some((key) => key in inherited && caseRules.some((rule) => key in rule));
}

function goldenFile(written: string, scope: Scope): string | undefined {
  if (confine(scope.root, written)) return existing(written, "file", scope);
  scope.error(`names ${written}, which is outside the skill root`);
  return undefined;
}
