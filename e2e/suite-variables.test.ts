import { expect, test } from "vitest";
import { runSuite, suiteOf } from "./support/engine-suite.js";

test("a suite's variables win over skill-up's defaults, and its config folder is used", async () => {
  const env = { CLAUDE_CONFIG_DIR: ".cfg", CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "0" };
  const shell = "echo $CLAUDE_CONFIG_DIR $CLAUDE_CODE_DISABLE_BACKGROUND_TASKS";
  const root = suiteOf(
    "claude_code",
    { a: { reference: [{ skill: "demo" }, { shell }, { say: "{{result}}" }] } },
    { environment: { type: "none", env }, skills: [{ path: ".", target: ".cfg/skills/demo" }] },
  );
  const run = await runSuite(root, ["--offline"]);
  expect(run.cases.a, run.all).toMatchObject({ status: "PASS", response: ".cfg 0" });
  expect(JSON.stringify(run.transcript("a"))).toContain("Launching skill");
  expect(run.all).not.toContain("environment.env");
});

test("the run says why a suite's variable did not arrive", async () => {
  const env = { CODEX_HOME: ".cfg", LANG: "C", HTTPS_PROXY: "http://127.0.0.1:9" };
  const reference = [{ shell: "echo $LANG" }, { say: "{{result}}" }];
  const root = suiteOf("codex", { a: { reference } }, { environment: { type: "none", env } });
  const { all, cases } = await runSuite(root, ["--offline"]);
  expect(all).toContain("environment.env.CODEX_HOME is replaced: with agent_home: isolated");
  expect(all).toContain('environment.env.LANG is replaced: codex sets it to "C.UTF-8"');
  expect(cases.a.response).toBe("C.UTF-8");
  expect(all).toContain("environment.env.HTTPS_PROXY is removed: --offline");
});
