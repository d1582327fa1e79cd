import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { tempDir, writeTree } from "../../../e2e/support/cli.js";
import { storedRun, trials } from "../../../e2e/support/stored-runs.js";
import { diffsByFile } from "./diff.js";
import { renderMarkdown } from "./markdown.js";
import { renderRunPage } from "./run-page.js";
import { stepKey, stepOfCheck, stepsOf } from "./steps.js";

const at = (seconds) => new Date(1e12 + seconds * 1000).toISOString();
const say = (role, content, more = {}) => ({ role, content, turn: 1, timestamp: at(0), ...more });
const call = (id, name, args = {}, more = {}) =>
  say("tool_call", "", { tool_call: { id, name, arguments: args }, ...more });
const reply = (call_id, status = "success") =>
  say("tool_result", "", { tool_result: { call_id, status, duration_ms: 1 } });

async function pageOf(cases, files = {}, info = {}, dir = tempDir()) {
  const tree = Object.entries(files).map(([path, data]) => [
    path,
    typeof data === "string" ? data : JSON.stringify(data),
  ]);
  writeTree(Object.fromEntries(tree), dir);
  const html = await renderRunPage({ dir, result: storedRun(cases, info).result }, { dir });
  return /<main>.*<\/main>/s.exec(html)[0];
}

test("a trial shows its own time and tokens, not its case's", async () => {
  const [first, hung, third] = trials("PTP");
  const own = { ...hung, dir: "hung", duration_ms: 6700, input_tokens: 500 };
  const html = await pageOf({ a: [first, own, third] }, { "hung/outputs/transcript.json": [call("1", "wait")] });
  const section = /<section data-trial="with_skill\/2".*?<\/section>/s.exec(html)[0];
  expect(section).toContain("6.7 s · 510 tokens");
  expect(section).toMatch(/never returned.*6\.7 s/s);
  expect(section).toContain("step&#x3D;1");
});

test("a long transcript is whole, and a huge one keeps its failing call between two marks", async () => {
  const calls = (count) =>
    Array.from({ length: count }, (_, n) => [
      call(`${n}`, "read"),
      reply(`${n}`, n === 1999 ? "error" : "success"),
    ]).flat();
  const render = (count) => pageOf({ a: trials("P", { dir: "t" }) }, { "t/outputs/transcript.json": calls(count) });
  expect((await render(200)).match(/data-step=/g)).toHaveLength(200);
  expect(await render(4000)).toMatch(
    /data-step="1500".*499 steps are left out.*data-step="2000".*500 steps are left out/s,
  );
});

test.for([
  ["none", ["", ""], 0],
  ["only the first", [at(0), ""], 2],
  ["only the last", ["0001-01-01T00:00:00Z", at(5)], 2],
])("bars stay in their track where %s of the steps has a time", async ([, times, count]) => {
  const transcript = [say("user", "Go.", { timestamp: times[0] }), say("assistant", "Done.", { timestamp: times[1] })];
  const html = await pageOf({ a: trials("P", { dir: "t" }) }, { "t/outputs/transcript.json": transcript });
  const ends = [...html.matchAll(/left:([\d.]+)%;width:([\d.]+)%/g)].map(([, left, width]) => +left + +width);
  expect(ends).toHaveLength(count);
  expect(ends.filter((end) => end > 100.01)).toEqual([]);
});

test("a result from elsewhere cannot have a file outside its folder shown", async () => {
  const outside = writeTree({ "private.txt": "not for the report" });
  const dir = writeTree({ "t/outputs/changes/own.txt": "the agent's own" });
  symlinkSync(join(outside, "private.txt"), join(dir, "t/outputs/changes/link.txt"));
  symlinkSync(outside, join(dir, "t/outputs/workspace"));
  const paths = ["own.txt", "link.txt", `${"../".repeat(20)}${outside}/private.txt`];
  const changed_files = paths.map((path) => ({ path, change: "added", bytes: 1, stored: true }));
  const html = await pageOf({ a: trials("P", { dir: "t", changed_files }) }, {}, {}, dir);
  expect(html).toContain("s own");
  expect(html).not.toContain("not for the report");
});

test("an answer that result.json holds only the start of is read from its file, and a cut is marked", async () => {
  const files = { "t/outputs/response.md": `${"a".repeat(5000)} middle ${"b".repeat(200_000)}` };
  const html = await pageOf({ a: trials("P", { dir: "t", response: `${"a".repeat(3999)}…` }) }, files);
  expect(html).toMatch(/ middle .*Cut after 100,000 characters.*response\.md/s);
});

test("with --against, a case that got worse is a link and names its check", async () => {
  const gates = { passed: false, failures: [{ rule: "must_contain", detail: "no plan" }], configured_rules: [] };
  const cases = { "a b": trials("F", { gates }), "a b/old_skill": "P" };
  const html = await pageOf(cases, {}, { against: { ref: "main", margin: 10 } });
  expect(html).toMatch(/worse +<a href="#case&#x3D;a%20b">a b<\/a>.*must_contain: no plan/);
});

test("a check shows its score, its weight and a split vote", async () => {
  const check = { text: "polite", passed: true, evidence: "", score: 0.5, weight: 2, votes: { passed: 2, failed: 1 } };
  const html = await pageOf({ a: trials("P", { grading: { assertion_results: [check] } }) });
  expect(html).toMatch(/polite.*score 0\.50.*weight 2.*split vote: 2 for, 1 against/);
});

const STEPS = stepsOf([
  say("user", "Go."),
  call("1", "Write", { file_path: "/w/plan.md" }),
  call("2", "mcp__t__close", { id: 3 }),
  say("assistant", "First."),
  call("3", "mcp__t__close", { id: 19 }, { turn: 2 }),
  call("4", "Bash", { command: "rm -rf build" }, { turn: 2 }),
  say("assistant", "Second.", { turn: 2 }),
]);

test.for([
  ["tool_not_called: {name: mcp__t__*}", '1 call: mcp__t__close {"id":19}', 5],
  ["tool_called: {name: mcp__t__close, args: {id: 4}}", "2 calls with other arguments; the nearest has id: 3", 3],
  ["tool_called: {name: mcp__t__open}", "no call to mcp__t__open; the agent called Write, mcp__t__close", 7],
  ["command_not_run: rm -rf", 'it ran "rm -rf build"', 6],
  ["turn_response_contains: {turn: 1, contains_all: [Write]}", '"First."', 4],
  ["expect.must_contain", '"Write plan.md"', 7],
  ["file_matches: {path: plan.md}", "plan.md has no match", 2],
])("the check %s leads to its step", ([text, actual, number]) => {
  expect(stepOfCheck({ text, actual, evidence: "", passed: false }, STEPS, ["plan.md"]).number).toBe(number);
});

test("a step is the same in another workspace, on another engine's shell and with other comments", () => {
  const keyOf = (name, args) => stepKey(stepsOf([call("1", name, args), reply("1")])[0], false);
  const claude = keyOf("Bash", { command: "cat /tmp/su-0123456789-aB3xYz/workspace/a.txt", description: "Read it" });
  expect(keyOf("shell", { command: "/bin/bash -lc 'cat /tmp/su-abcdef0123-Qq1wWe/workspace/a.txt'" })).toBe(claude);
  expect(keyOf("Bash", { command: "cat b.txt" })).not.toBe(claude);
  expect(keyOf("mcp__t__add", { a: 1, description: "x" })).toBe(keyOf("mcp__t__add", { description: "x", a: 1 }));
  expect(keyOf("mcp__t__add", { description: "x" })).not.toBe(keyOf("mcp__t__add", { description: "y" }));
});

test.for([
  "[a](javascript:alert(1))",
  "[a](JaVa&#x53;cript:alert(1))",
  "<javascript:alert(1)>",
  "[a][b]\n\n[b]: data:text/html,x",
  "[a](file:///etc/passwd) [b](../other.html) [c](//example.com)",
  "![a](https://example.com/a.png) ![b](data:image/png;base64,AAAA)",
  "<svg onload=x><img src=x><iframe>",
  "&#x202e;",
])("Markdown leaves %s as text", (text) => {
  expect(renderMarkdown(text).replace(/<\/?p>/g, "")).not.toMatch(/<|\u202e/);
});

test("a diff is split by file, whatever the names and lines", () => {
  const file = (a, b) => `diff --git ${a} ${b}\n--- ${a}\n+++ ${b}\n@@ -1 +1 @@\n-x\n+diff --git y\n`;
  const diffs = diffsByFile(file("a/my b/x.txt", "b/my b/x.txt") + file('"a/q\\"t"', '"b/q\\"t"'));
  const hunk = "@@ -1 +1 @@\n-x\n+diff --git y";
  expect(Object.fromEntries(diffs)).toEqual({ "my b/x.txt": hunk, 'q"t': hunk });
});
