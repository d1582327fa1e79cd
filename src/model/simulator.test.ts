import { expect, test } from "vitest";
import { startEndpoint } from "./endpoint.js";
import { createSimulator } from "./simulator.js";

const KEY = "made-up-key-0123456789";
const spec = { provider: "my-gateway", protocol: "openai", model: "user", timeoutSeconds: 60 };
const refusal = (status, message) => ({ status, error: { type: "error", message } });

async function failureOf(answer, timeoutSeconds = 60) {
  const endpoint = await startEndpoint(() => answer);
  const env = { MY_GATEWAY_API_KEY: KEY, MY_GATEWAY_BASE_URL: `${endpoint.url}/v1/` };
  return createSimulator({ ...spec, timeoutSeconds }, env)
    .next({ scenario: "Ask.", turns: [] }, new AbortController().signal)
    .catch((error) => error)
    .finally(endpoint.close);
}

test("a missing key or address is named before any call", () => {
  expect(createSimulator(spec, {}).requireReady).toThrow("MY_GATEWAY_API_KEY");
  expect(createSimulator(spec, { MY_GATEWAY_API_KEY: KEY }).requireReady).toThrow("MY_GATEWAY_BASE_URL");
});

test.each([
  ["auth", refusal(401, `${KEY} is wrong`)],
  ["rate_limit", refusal(429, "slow down")],
  ["provider", refusal(500, "broken")],
  ["provider", { text: '{"action": "reply", "message": " "}' }],
])("a failure is of kind %s, names the simulator and hides the key", async (kind, answer) => {
  const error = await failureOf(answer);
  expect(error).toMatchObject({ kind, message: expect.stringContaining("user simulator") });
  expect(error.message).not.toContain(KEY);
});

test("a simulator that does not answer is no timeout of the agent", async () => {
  expect(await failureOf(new Promise(() => {}), 0.05)).toMatchObject({ kind: "provider" });
});
