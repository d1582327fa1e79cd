import { expect, test } from "vitest";
import { findCli } from "./built-in.js";
import { replacedInShell, sharedVariables } from "./overrides.js";

test.each([
  [undefined, "127.0.0.1"],
  ["example.test", "example.test,127.0.0.1"],
  ["*", "*"],
])("behind a proxy, NO_PROXY=%s becomes %s", (NO_PROXY, expected) => {
  const workspace = { env: { HTTPS_PROXY: "http://proxy.test", NO_PROXY }, runtime: { showsHome: true } };
  const { overrides } = sharedVariables({}, { context: { workspace, environment: { env: {} } }, settings: {} });
  expect(Object.assign({}, ...overrides.map(({ env }) => env))).toEqual({ NO_PROXY: expected, no_proxy: expected });
});

test.each([
  ["claude_code", "OTEL_SERVICE_NAME"],
  ["opencode", "AGENT"],
  ["qwen_code", "PAGER"],
  ["copilot", "NODE_ENV"],
  ["gemini_cli", "DISPLAY"],
])("%s keeps the suite's %s from its commands, and a warning says so", (engine, name) => {
  const warnings = replacedInShell(findCli(engine), { [name]: "mine", OTHER: "mine" });
  expect(warnings).toEqual([expect.stringContaining(`environment.env.${name} is replaced`)]);
});
