import { expect, test } from "vitest";
import { sharedVariables } from "./overrides.js";

test.each([
  [undefined, "127.0.0.1"],
  ["example.test", "example.test,127.0.0.1"],
  ["*", "*"],
])("behind a proxy, NO_PROXY=%s becomes %s", (NO_PROXY, expected) => {
  const workspace = { env: { HTTPS_PROXY: "http://proxy.test", NO_PROXY }, runtime: { showsHome: true } };
  const { overrides } = sharedVariables({}, { context: { workspace, environment: { env: {} } }, settings: {} });
  expect(Object.assign({}, ...overrides.map(({ env }) => env))).toEqual({ NO_PROXY: expected, no_proxy: expected });
});
