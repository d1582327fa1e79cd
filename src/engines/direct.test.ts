import { expect, test } from "vitest";
import { findCli } from "./built-in.js";
import { directAccess } from "./direct.js";

const KEY = { apiKey: "made-up", credential: "KEY", kwargs: {}, env: {} };

test.each([
  ["claude_code", {}, {}, true],
  ["claude_code", { apiKey: undefined }, {}, false],
  ["claude_code", {}, { credential: "CLAUDE_CODE_USE_BEDROCK" }, false],
  ["claude_code", {}, { userSettings: { env: { ANTHROPIC_BASE_URL: "http://127.0.0.1:1" } } }, false],
  ["claude_code", { provider: "gateway" }, {}, false],
  ["qwen_code", {}, {}, false],
  ["qwen_code", { baseUrl: "http://127.0.0.1:1" }, {}, true],
  ["opencode", { model: "anthropic/big" }, {}, true],
  ["opencode", { model: "groq/big" }, {}, false],
])("%s with %j and %j: a key goes directly only where the CLI would send it (%s)", (name, settings, own, direct) => {
  const access = directAccess(findCli(name), { ...KEY, ...settings }, { credential: "KEY", ...own });
  expect(access !== undefined).toBe(direct);
});
