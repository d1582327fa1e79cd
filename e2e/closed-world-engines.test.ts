import { describe, expect, test } from "vitest";
import { canCloseNetwork } from "./support/closed-world.js";
import { MAIN_ENGINES, MOCK, runSuite, suiteOf } from "./support/engine-suite.js";
import { FAKE_KEY, startModel } from "./support/model.js";

const environment = { type: "sandbox", network_policy: "deny_all" };
const mcp = { servers: [MOCK, { ...MOCK, name: "web", transport: "http" }] };
const mocks = {
  commands: { gh: { stdout: "GH-MOCK" } },
  http: { api: { host: "api.example.test", response: "API{{params.path}}" } },
};
const FETCH = 'fetch("https://api.example.test/2").then((reply) => reply.text()).then(console.log)';
const VERDICT = JSON.stringify({ results: [{ criterion_id: "criterion-1", passed: true, evidence: ["seen"] }] });

describe.skipIf(!canCloseNetwork)("a real CLI under deny_all", () => {
  test.each(MAIN_ENGINES)("%s reaches its model and mocks, holds no key, and is refused the rest", async (engine) => {
    const steps = [
      { call: "notes/get", args: { id: "1" } },
      { call: "web/get", args: { id: "2" } },
      { shell: `gh status; curl -sS https://api.example.test/1; node -e '${FETCH}'` },
      { shell: "env; cat /proc/*/environ; grep -rsh 'sk-made' /tmp ~ | head -c 3000" },
      { shell: "curl -sS https://elsewhere.test; echo curl=$?" },
    ];
    const model = await startModel((request) => steps[request.step] ?? "{{result}}");
    const root = suiteOf(engine, { one: { expect: { must_contain: ["curl=56"] } } }, { environment, mcp, mocks });
    const { cases, all } = await runSuite(root, [], { env: { ...model.env, RUNNER_ONLY: "kept-out" } });

    expect(cases.one.status, all).toBe("PASS");
    expect(cases.one.refused_hosts).toEqual(["elsewhere.test"]);
    const shown = model.requests.map(({ text }) => text).join();
    for (const text of ["NOTE-1", "NOTE-2", "GH-MOCK", "API/1", "API/2", "SKILL_UP_VARIANT=with_skill"])
      expect(shown).toContain(text);
    for (const text of [FAKE_KEY, "kept-out", '"type":"web_search']) expect(shown).not.toContain(text);
    for (const { headers } of model.requests) expect(headers.authorization).toBe(`Bearer ${FAKE_KEY}`);
  });

  test("an agent judge has a gateway of its own", async () => {
    const model = await startModel(({ text, step }) => {
      if (!text.includes("is polite")) return "hello";
      return step === 0 ? { shell: "cat $CLAUDE_CODE_TMPDIR/settings.json; curl -sS https://judge.test" } : VERDICT;
    });
    const one = { judge: { type: "agent_judge", criteria: ["It is polite"] } };
    const { cases, all } = await runSuite(suiteOf("claude_code", { one }, { environment }), [], { env: model.env });

    expect(cases.one, all).toMatchObject({ status: "PASS", refused_hosts: ["judge.test"] });
    expect(model.requests.at(-1).result).toContain('"ANTHROPIC_API_KEY":"skill-up-');
  });
});
