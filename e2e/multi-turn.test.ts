import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { tempDir } from "./support/cli.js";
import { MOCK, runSuite, suiteOf } from "./support/engine-suite.js";
import { FAKE_KEY, startModel, USAGE } from "./support/model.js";
import { shellSuite, statuses } from "./support/shell-suite.js";

const talk = (turns, more) => ({ input: { turns: turns.map((turn) => ({ role: "user", ...turn })) }, ...more });
const replies = (...texts) => texts.map((say) => ({ say }));
const rules = (...success) => ({ type: "rule_based", success });
const turnsOf = (one, key) => one.turn_results.map((turn) => turn[key]);

describe("scripted turns", () => {
  const gated = (on_fail) =>
    talk([{ content: "a", post_condition: { must_contain_any: ["yes"], on_fail } }, { content: "b" }], {
      expect: { must_contain: ["no"] },
      reference: replies("no", "never"),
    });
  const bansInFirstTurn = (text) => ({
    type: "rule_based",
    failure: [{ turn_response_contains: { turn: 1, contains_all: [text] } }],
  });
  const captures = (capture, reply) =>
    talk([{ content: "a", capture }, { content: "<{{x}}> {{ x }}" }], { reference: replies(reply, "ok") });
  let run = {};

  beforeAll(async () => {
    const cases = {
      fail: gated("fail"),
      skip: gated("skip_remaining"),
      banned: { ...gated("skip_remaining"), judge: bansInFirstTurn("no") },
      unbanned: { ...gated("skip_remaining"), judge: bansInFirstTurn("other") },
      named: captures({ variable: "x", pattern: String.raw`(\w+)=(?P<value>\S+)` }, "id=$&{{y}} id=2"),
      unnamed: captures({ variable: "x", pattern: String.raw`id=(\d+)` }, "id=42"),
      json: captures({ variable: "x", jsonpath: "$.items[0]['a b']" }, '{"items": [{"a b": [0, false]}]}'),
      nothing: captures({ variable: "x", pattern: "", jsonpath: "$.id" }, '{"id": null}'),
      unknown: captures({ variable: "y", pattern: "(.)" }, "text"),
      long: talk([{ content: "a" }, { content: "b" }], { constraints: { max_turns: 1 }, reference: replies("x") }),
      slow: talk([{ content: "a" }, { content: "b", timeout_seconds: 0.3 }], {
        reference: [{ say: "one" }, { shell: "sleep 600" }, { say: "two" }],
      }),
      simulated: { user_simulator: { scenario: "Ask." }, reference: replies("x") },
    };
    const user_simulator = { provider: "openai", protocol: "openai", model: "user" };
    run = await runSuite(suiteOf("reference", cases, { user_simulator, cases: { parallelism: 4 } }));
  });

  test("a post_condition fails the case, or skips the remaining turns and lets the checks decide", () => {
    expect(statuses(run.result)).toMatchObject({ fail: "FAIL", skip: "PASS" });
    expect(run.cases.fail.grading.assertion_results).toMatchObject([{ text: "post_condition of turn 1" }]);
    expect(turnsOf(run.cases.skip, "status")).toEqual(["failed", "skipped"]);
  });

  test("a failure rule fires in a turn that failed its post_condition", () =>
    expect(statuses(run.result)).toMatchObject({ banned: "FAIL", unbanned: "PASS" }));

  test.each([
    ["named", "$&{{y}}"],
    ["unnamed", "42"],
    ["json", "[0,false]"],
  ])("a capture goes into the next turn as it is: %s", (id, value) => {
    expect(turnsOf(run.cases[id], "content")[1]).toBe(`<${value}> {{ x }}`);
  });

  test("a conversation that cannot go on is an error that names the cause", () => {
    expect(run.cases).toMatchObject({
      nothing: { error_kind: "setup", error: expect.stringContaining("cannot capture x") },
      unknown: { error_kind: "setup", error: expect.stringContaining("{{x}}") },
      long: { error_kind: "setup", error: expect.stringContaining("max_turns") },
      slow: { error_kind: "timeout", error: expect.stringContaining("turn 2 timed out") },
    });
  });

  test("a variable that nothing captures is pointed out before the run", () => {
    expect(run.all).toMatch(/unknown.yaml:\d+:\d+ .*uses \{\{x\}\}, which no earlier turn captures/);
  });

  test("a scripted run skips a simulated user", () => expect(run.cases.simulated.status).toBe("SKIP"));
});

test("an engine that cannot resume gets all turns at once, with a warning", async () => {
  const suite = shellSuite({ both: talk([{ content: "echo a" }, { content: "echo b" }]) });
  await suite.run();
  const [both] = suite.result().case_results;
  expect(suite.calls()).toEqual(["both"]);
  expect(both.warnings).toContainEqual(expect.stringContaining("all turns at once"));
  expect(both.turn_results).toBeUndefined();
});

test("such an engine is not started for a case that checks or captures a single turn", async () => {
  const two = (first, more) => talk([{ content: "echo a", ...first }, { content: "echo b" }], more);
  const failure = [{ turn_response_contains: { turn: 1, contains_all: ["a"] } }];
  const suite = shellSuite({
    capture: two({ capture: [{ variable: "x", pattern: "." }] }),
    condition: two({ post_condition: { must_not_contain: ["a"] } }),
    rule: two({}, { judge: { type: "rule_based", failure } }),
  });
  await suite.run();
  expect(statuses(suite.result())).toEqual({ capture: "setup", condition: "setup", rule: "setup" });
  expect(suite.calls()).toEqual([]);
});

describe.each([
  ["claude_code", "anthropic"],
  ["codex", "openai"],
])("%s, with a user simulated on the %s protocol", (engine, protocol) => {
  const MOVES = {
    chat: (exchanges) =>
      exchanges.length < 2 ? { action: "reply", message: "Go on." } : { action: "stop", reason: "done" },
    endless: () => ({ action: "reply", message: "Go on." }),
    confused: () => "Sure!",
  };
  let model = {};
  let run = {};

  beforeAll(async () => {
    model = await startModel(({ body, prompt, step }) => {
      if (body.model === "user") {
        const { scenario, instruction, exchanges } = JSON.parse(prompt);
        const move = instruction ? { action: "reply", message: `Please: ${instruction}` } : MOVES[scenario](exchanges);
        return `\`\`\`json\n${JSON.stringify(move)}\n\`\`\``;
      }
      if (prompt.includes("Open a ticket")) return "Opened T-41.";
      if (prompt.includes("Fetch")) return step === 0 ? { call: "notes/get", args: { id: "T-41" } } : "Got {{result}}";
      return "Fine.";
    });
    const turns = [
      { content: "Open a ticket.", capture: [{ variable: "id", pattern: String.raw`(T-\d+)` }] },
      { respond: "Fetch {{id}}.", post_condition: { must_contain_all: ["NOTE-T-41"] } },
      { content: "Thanks." },
    ];
    const judge = rules(
      { tool_not_called_in_turn: { turn: 1, name: "*" } },
      { tool_called_in_turn: { turn: 2, name: "mcp__notes__get", args: { id: "T-41" } } },
      { turn_response_not_contains: { turn: 3, not_contains: ["T-41"] } },
    );
    const simulated = (scenario, more) => ({ user_simulator: { scenario }, ...more });
    const cases = {
      ticket: talk(turns, { judge, mcp: { servers: [MOCK] } }),
      chat: simulated("chat"),
      ...(engine === "codex"
        ? { endless: simulated("endless", { constraints: { max_turns: 1 } }) }
        : { confused: simulated("confused") }),
    };
    const TMPDIR = join(tempDir(), "my wörk.v2 技能");
    mkdirSync(TMPDIR);
    const settings = { user_simulator: { provider: protocol, protocol, model: "user" }, cases: { parallelism: 2 } };
    run = await runSuite(suiteOf(engine, cases, settings), ["--no-delete"], { env: { ...model.env, TMPDIR } });
  });

  test("turns resume one session, in a workspace with spaces, dots and non-ASCII letters", () => {
    expect(run.cases.ticket, run.all).toMatchObject({ status: "PASS", turns: 3 });
    expect(run.cases.ticket.workspace).toContain("my wörk.v2 技能");
    expect(turnsOf(run.cases.ticket, "content")[1]).toBe("Please: Fetch T-41.");
    expect(model.requests.find(({ prompt }) => prompt.endsWith("Thanks.")).text).toContain("Opened T-41.");
  });

  test("each model request is counted once", () => {
    const { ticket, chat } = run.cases;
    expect(ticket).toMatchObject({ input_tokens: 4 * USAGE.input, output_tokens: 4 * USAGE.output });
    expect(chat).toMatchObject({ input_tokens: 2 * USAGE.input });
    if (engine === "claude_code") {
      expect(ticket.cost_usd / 4).toBeCloseTo(run.cases.confused.cost_usd, 8);
      expect(ticket.cost_usd).toBeGreaterThan(0);
    }
  });

  test("the simulator goes on until it stops", () => {
    expect(run.cases.chat.turn_results).toMatchObject([
      { source: "fixed" },
      { source: "simulated", content: "Go on.", stop_reason: "done" },
    ]);
    const { wire, headers } = model.requests.find(({ body }) => body.model === "user");
    expect(wire).toBe(protocol === "openai" ? "chat" : "messages");
    expect(headers["x-api-key"] ?? headers.authorization).toContain(FAKE_KEY);
  });

  test("a simulator that misbehaves is an ERROR", () => {
    expect(statuses(run.result)).toMatchObject(
      engine === "codex" ? { endless: "max_turns" } : { confused: "provider" },
    );
    // The skill may be why a conversation never ends.
    expect((run.cases.endless ?? run.cases.confused).trial_stats.valid).toBe(engine === "codex" ? 1 : 0);
  });
});
