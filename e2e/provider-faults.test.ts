import { execSync } from "node:child_process";
import { expect, test } from "vitest";
import { CONFORMING_ENGINES, runSuite, suiteOf } from "./support/engine-suite.js";
import { startModel } from "./support/model.js";
import { timeLimit } from "./support/time-limit.js";

const AT_ONCE = { "retry-after": "0" };
const FAULTS = {
  overload: { status: 529, type: "overloaded_error", message: "Overloaded", headers: AT_ONCE },
  quota: { status: 429, message: "Quota exceeded for input_tokens_per_minute.", headers: AT_ONCE },
};

test.each(CONFORMING_ENGINES)("on %s, overload and a quota by the minute are waited out", async (engine) => {
  const firstWorkspace = {};
  const model = await startModel(({ text }) => {
    const fault = /Do (overload|quota)\./.exec(text)[1];
    // Each attempt has a workspace of its own, so the CLI's own retries all fail.
    const [workspace] = /su-[\w-]+(?=\/workspace)/.exec(text);
    firstWorkspace[fault] ??= workspace;
    return workspace === firstWorkspace[fault] ? FAULTS[fault] : "done";
  });
  const root = suiteOf(engine, { overload: {}, quota: {} });
  const run = await runSuite(root, ["--parallelism", "2"], { env: model.env });
  const recovered = { status: "PASS", attempts: 2 };
  expect(run.cases, run.all).toMatchObject({ overload: recovered, quota: recovered });
});

test("time that runs out while the CLI retries a request is the provider's fault", async () => {
  const limit = timeLimit();
  const model = await startModel(() => {
    if (model.requests.length === 1) return { status: 500, headers: AT_ONCE };
    execSync(limit.expireIn(300));
    return { hang: true };
  });
  const root = suiteOf("claude_code", { one: { constraints: { timeout_seconds: limit.seconds } } });
  const { one } = (await runSuite(root, [], { env: { ...model.env, ...limit.env } })).cases;
  expect(one).toMatchObject({ error_kind: "provider", error: expect.stringMatching(/timed out.*retried.*HTTP 500/) });
  expect(one.trial_stats.valid).toBe(0);
});

test("the result names the model that answered, and warns of the switch", async () => {
  const model = await startModel(({ body }) => {
    // The endpoint answers in the name of the request's model.
    body.model = "other-model-1";
    return "done";
  });
  const { one } = (await runSuite(suiteOf("claude_code", { one: {} }), [], { env: model.env })).cases;
  expect(one).toMatchObject({ status: "PASS", observed_model: "other-model-1" });
  expect(one.warnings).toContainEqual(expect.stringContaining("other-model-1 answered in place of claude"));
});
