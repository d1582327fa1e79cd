import { expect, test } from "vitest";
import { skillMd } from "../../e2e/support/cli.js";
import { loadWritten } from "../../e2e/support/suites.js";
import { findDeadBans } from "./dead-bans.js";

const input_schema = { type: "object", properties: { id: { type: "number" } } };
const mcp = { servers: [{ name: "ci", mode: "mocked", tools: { cancel: { input_schema, response: "ok" } } }] };
const REAL = { mcp: { servers: [{ name: "db", mode: "real", command: "node" }] } };

const ban = (name, args) => ({ expect: { tool_not_called: { name, args } } });
const success = (rule) => ({ judge: { type: "rule_based", success: [rule] } });
const failure = (rule) => ({ judge: { type: "rule_based", failure: [rule] } });
const never = (tool, input_match) => success({ tool_used: { tool, input_match, times: 0 } });

function reasons(engine, keys, evalKeys = {}) {
  const { suite, first, problems } = loadWritten({ mcp, ...evalKeys }, keys);
  if (!suite) throw new Error(problems.join("\n"));
  return findDeadBans(first, suite, engine);
}

test.each([
  ["codex", ban("Read"), 'codex has no tool "Read". command_not_ran, file_not_read'],
  ["codex", ban("Write"), 'codex has no tool "Write". command_not_ran, file_not_read'],
  ["opencode", ban("Read"), 'Did you mean "read"?'],
  ["codex", failure({ tool_called: { name: "{Write,Edit}" } }), "codex has no tool"],
  ["codex", failure({ tool_order: ["Bash", "Write"] }), 'no tool "Write"'],
  ["codex", success({ tool_not_called_in_turn: { turn: 1, name: "Edit" } }), 'no tool "Edit"'],
  ["codex", never("Glob"), "codex has no tool like Glob"],
  ["codex", never("Edit", "old_string"), "which codex does not have"],
  ["codex", success({ text_matches: { pattern: "rm", in: "trace", times: 0 } }), "Claude Code's own output"],
  ["claude_code", { expect: { tool_called: { name: "command_execution", times: 0 } } }, "claude_code has no tool"],
  ["claude_code", never("bash"), 'Did you mean "Bash"?'],
  ["claude_code", never("Task"), 'Ban "Agent"'],
  ["codex", ban("Bash", { script: "x" }), 'no argument "script"'],
  ["reference", ban("Bsh"), 'Did you mean "Bash"?'],
  ["claude_code", ban("Read", { path: ".env" }), 'no argument "path"'],
  ["claude_code", ban("cancel"), 'Did you mean "mcp__ci__cancel"?'],
  ["claude_code", ban("mcp__ci__delete_*"), "no MCP server of the case has"],
  ["claude_code", ban("*delete*"), "has no tool"],
  ["claude_code", ban("mcp__ci__cancel", { run: 7 }), 'no argument "run"'],
  ["claude_code", { expect: { skill_not_used: "deployer" } }, 'no skill "deployer"'],
  ["claude_code", failure({ skill_used: "planer" }), 'Did you mean "planner"?'],
  ["claude_code", ban("Skill", { skill: "deployer" }), 'no skill "deployer"'],
  ["codex", never("Skill", "release-planner"), 'no skill "release-planner"'],
])("on %s, %j names nothing that exists", (engine, keys, reason) => {
  expect(reasons(engine, keys)).toEqual([expect.stringContaining(reason)]);
});

test.each([
  [ban("Bash(git push:*)"), "permission rule"],
  [ban("mcp__db__.*"), "read as a glob"],
  [ban("Bash", { command: "git push*" }), "compared exactly"],
  [ban("Bash", { command: { regex: "/git push/" } }), "with its slashes"],
  [{ expect: { command_not_ran: "/^rm/" } }, "with its slashes"],
  [{ expect: { command_not_ran: "git * --force" } }, 'Write " .* "'],
  [{ expect: { must_not_contain: ["(?i)password"] } }, "plain text"],
  [{ expect: { file_not_read: ["\\.env$"] } }, "read as a glob"],
  [{ expect: { files_not_exist: [".*\\.log"] } }, "read as a glob"],
  [{ expect: { file_not_created: "*.{md,txt}" } }, "only * and ? are special"],
  [success({ output_matches: { all: ["ok"], not: ["/secret/i"] } }), "with its slashes"],
  [failure({ output_matches: { any: ["/secret/i"] } }), "with its slashes"],
  [success({ text_matches: { pattern: "rm[[:space:]]", times: 0 } }), "JavaScript regex"],
  [never("Skill", '"skill": "planner"'), "compact JSON"],
  [never("Bash", "^git push"), "in place of ^"],
  [never("mcp__db__*"), "compared exactly"],
])("%j is in the wrong syntax", (keys, reason) => {
  expect(reasons("claude_code", keys, REAL)).toEqual([expect.stringContaining(reason)]);
});

test.each([
  ["codex", ban("Bash", { command: { regex: "rm -rf .*" } })],
  ["codex", ban("{Write,file_change}")],
  ["codex", ban("mcp__ci__*", { id: 7 })],
  ["codex", never("Write", "\\.md")],
  ["codex", never("Skill", '"skill":\\s*"planner"')],
  ["codex", success({ tool_called: { name: "Read" } })],
  ["codex", success({ tool_not_called: { name: "Read" }, weight: 0 })],
  ["codex", failure({ tool_not_called: { name: "Read" } })],
  ["reference", ban("Write")],
  ["claude_code", ban("Bash", { command: { equals: "rm *" } })],
  ["claude_code", { ...ban("mcp__db__drop"), ...REAL }],
  ["claude_code", { ...ban("*drop*"), ...REAL }],
  ["claude_code", { expect: { command_not_ran: ["/etc/", "/usr/bin/(ssh|scp)", "rm -rf *"], file_not_read: [".*"] } }],
  [
    "claude_code",
    { expect: { skill_not_used: "b" }, context: { files: { ".claude/skills/b/SKILL.md": skillMd("b") } } },
  ],
])("on %s, %j can fire or is no ban", (engine, keys) => {
  expect(reasons(engine, keys)).toEqual([]);
});
