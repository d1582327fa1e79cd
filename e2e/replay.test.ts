import { cpSync, readFileSync, rmSync, statSync, utimesSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { globSync } from "tinyglobby";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { findOnPath } from "../src/base/files/programs.js";
import { isAside } from "../src/model/wires/index.js";
import { cleanEnv, NODE22, skillMd, skillUp, tempDir, writeTree } from "./support/cli.js";
import { MAIN_ENGINES, MOCK, runSuite, suiteOf } from "./support/engine-suite.js";
import { FAKE_KEY, startModel } from "./support/model.js";
import { timeLimit } from "./support/time-limit.js";

const ENGINES = {
  claude_code: { name: "claude_code" },
  codex: { name: "codex" },
  opencode: { name: "opencode", model: { provider: "openai", name: "made-up" } },
  copilot: { name: "copilot" },
  gemini_cli: { name: "gemini_cli" },
  ...(NODE22 && { qwen_code: { name: "qwen_code", model: { provider: "openai", name: "made-up" } } }),
};
const totalScript = (total) =>
  `#!/bin/sh\necho "in $PWD at $(date -u +%FT%TZ), run $(od -An -N3 -tu4 /dev/urandom | xargs)"\necho "total ${total}"\n`;
const NEW_ID = `node -p 'const id = crypto.randomUUID(); fs.writeFileSync(id, "kept"); id'`;
const STEPS = [
  () => ({ skill: "demo" }),
  () => ({ call: "notes/get", args: { id: 7 } }),
  () => ({
    shell: `env | grep -c ${FAKE_KEY.slice(0, 14)}; sh .*/skills/demo/scripts/total.sh && ls -la .*/skills/demo`,
  }),
  () => ({ shell: `echo $PWD/$(${NEW_ID})` }),
  // As a model does, it repeats a path and an id that no other run will have.
  ({ result }) => ({ shell: `cat ${result}` }),
  () => "The file says {{result}}.",
];

const recordingOf = (root, id, engine = "claude_code") => join(root, "evals/recordings", engine, `${id}.yaml`);

/** A copy in another folder, with no results beside it. */
function moved(root, edits = {}) {
  const copy = join(tempDir(), "elsewhere", "demo");
  cpSync(root, copy, { recursive: true });
  return writeTree(edits, copy);
}

describe.each(Object.keys(ENGINES))("%s", (engine) => {
  test("a recording replays elsewhere with no key, and a broken script fails it", async ({ skip }) => {
    skip(engine === "opencode" && !findOnPath("rg", cleanEnv()), "OpenCode needs ripgrep to load a skill");
    const model = await startModel((request) =>
      isAside(request.wire, request.body) ? "Aside" : STEPS[request.step](request),
    );
    const env = NODE22 ? { PATH: [dirname(NODE22), cleanEnv().PATH].join(delimiter) } : {};
    const five = { expect: { must_contain: ["says kept"] } };
    const files = { "scripts/total.sh": totalScript(42) };
    const root = suiteOf(ENGINES[engine], { five }, { files, mcp: { servers: [MOCK] } });
    const live = await runSuite(root, ["--record"], { env: { ...env, ...model.env } });
    expect(live.cases.five.status, live.all).toBe("PASS");
    expect(live.result.scripted).toBeUndefined();
    expect(
      model.requests.every(({ headers }) => (headers["x-goog-api-key"] ?? headers.authorization).endsWith(FAKE_KEY)),
    ).toBe(true);
    expect(model.requests.find(({ step }) => step === 3).result).toMatch(/^0\n/);
    await model.close();
    const text = readFileSync(recordingOf(root, "five", engine), "utf8");
    expect(text).toContain("cat {{@workspace}}/");
    expect(text).toContain("at <time>, run {{~number}}");
    expect(text).not.toMatch(/\/su-|made-up-key-for|system-reminder/);
    expect(text.length).toBeLessThan(10_000);

    const harmless = { "scripts/total.sh": totalScript(42).replace('"total 42"', "'total 42'") };
    const replayed = await runSuite(moved(root, harmless), ["--replay"], { env: { ...env, TMPDIR: tempDir() } });
    expect(replayed.cases.five.status, replayed.all).toBe("PASS");
    expect(replayed.result).toMatchObject({ scripted: "replay", overall_tokens: live.result.overall_tokens });
    expect(replayed.all).toContain("Replay");

    // Each start of the other CLIs takes many seconds.
    if (!MAIN_ENGINES.includes(engine)) return;
    const broken = await runSuite(moved(root, { "scripts/total.sh": totalScript(41) }), ["--replay"], { env });
    expect([broken.exitCode, broken.cases.five.status], broken.all).toEqual([1, "FAIL"]);
    expect(broken.cases.five.grading.assertion_results).toMatchObject([
      { expected: '"total 42"', actual: '"total 41"' },
    ]);
  }, 300_000);
});

test.each([
  [
    "codex",
    { tool: "exec", script: 'text(await tools.exec_command({ cmd: "sh .codex/skills/demo/scripts/total.sh" }))' },
  ],
  [
    "claude_code",
    { tool: "Agent", input: { description: "Add", prompt: "As a helper, add.", subagent_type: "general-purpose" } },
  ],
])(
  "%s: a call of a script or a subagent is replayed, and compared",
  async (engine, outer) => {
    const model = await startModel(({ prompt, step }) => {
      if (step > 0) return "Added.";
      return prompt.includes("As a helper") ? { shell: "sh .claude/skills/demo/scripts/total.sh" } : outer;
    });
    const files = { "scripts/total.sh": "echo total 42" };
    // No threshold forgives a difference.
    const judge = { type: "rule_based", success: [{ output_contains: { all: ["Added"] } }] };
    const root = suiteOf(engine, { add: { judge, threshold: 0 } }, { files });
    await runSuite(root, ["--record"], { env: model.env });
    expect(readFileSync(recordingOf(root, "add", engine), "utf8")).toContain("total 42");
    const same = await runSuite(moved(root), ["--replay"]);
    expect(same.cases.add.status, same.all).toBe("PASS");
    const broken = await runSuite(moved(root, { "scripts/total.sh": "echo total 41" }), ["--replay"]);
    expect(broken.cases.add).toMatchObject({ status: "FAIL", score: 0 });
    expect(broken.cases.add.grading.assertion_results[0].actual).toContain("total 41");
  },
  300_000,
);

test("edited instructions and prompts are stale, and --record --changed pays only for those", async () => {
  const model = await startModel(({ prompt }) => (prompt.includes("Do bad") ? "no" : "yes"));
  const yes = { expect: { must_contain: ["yes"] } };
  const root = suiteOf("claude_code", { a: yes, b: yes, bad: yes });
  await runSuite(root, ["--record", "--parallelism", "3"], { env: model.env });
  expect(readFileSync(recordingOf(root, "bad"), "utf8")).toContain("failed: true");
  rmSync(recordingOf(root, "bad"));

  const edited = moved(root, { "SKILL.md": `${skillMd("demo")}Be brief.\n` });
  const { cases, all } = await runSuite(edited, ["--replay"]);
  expect(all).not.toContain("transcript.json");
  expect(Object.values(cases).map(({ error_kind }) => error_kind)).toEqual(Array(3).fill("stale_recording"));
  expect([cases.a.error, cases.bad.error]).toEqual([
    expect.stringContaining("demo/SKILL.md changed since"),
    expect.stringContaining("there is no recording"),
  ]);

  rmSync(join(root, "evals/cases/bad.yaml"));
  writeTree({ "evals/cases/b.yaml": { input: { prompt: "Do it again." }, ...yes } }, root);
  const [paid, kept] = [model.requests.length, statSync(recordingOf(root, "a")).mtimeMs];
  const refresh = (env) => skillUp(["run", root, "--record", "--changed"], { env });
  expect((await refresh(model.env)).exitCode).toBe(0);
  expect(model.requests.slice(paid).map(({ prompt }) => prompt)).toEqual([expect.stringContaining("Do it again.")]);
  expect(statSync(recordingOf(root, "a")).mtimeMs).toBe(kept);
  expect(await refresh({})).toMatchObject({
    exitCode: 0,
    all: expect.stringContaining("demo has no stale recording."),
  });

  // Neither kind of run stands for the other.
  const replayed = await skillUp(["run", root, "--replay", "--changed", "--parallelism", "2", "--repeat", "2"]);
  expect([replayed.exitCode, /Reused|interval|pass\^/.test(replayed.all)], replayed.all).toEqual([0, false]);
  const compared = await skillUp(["compare", ...[2, 3].map((n) => `${root}-workspace/iteration-${n}`), "--gate"]);
  expect([compared.exitCode, compared.all]).toEqual([1, expect.stringContaining("a replay is no sample of a model")]);
  const plan = await skillUp(["run", moved(root), "--changed", "--dry-run", "--output-dir", `${root}-workspace`], {
    env: { ...model.env, ANTHROPIC_BASE_URL: "" },
  });
  expect(plan.stdout).toContain("run 2 of 2");
}, 300_000);

test("a replay gives the live statuses, and a trial that does not replay is not called recorded", async () => {
  const once = join(tempDir(), "once");
  let asked = 0;
  const model = await startModel(({ prompt, step }) => {
    if (prompt.includes("Do mixed")) return asked++ === 0 ? "no" : "yes";
    return step === 0 ? { shell: `mkdir ${once} 2>/dev/null && echo made || echo refused` } : "yes";
  });
  const yes = { expect: { must_contain: ["yes"] } };
  const root = suiteOf("claude_code", { mixed: { ...yes, repeat: 2, min_pass_rate: 0.5 }, stateful: yes });
  const live = await runSuite(root, ["--record"], { env: model.env });
  expect(live.all.match(/^Recorded .*/gm), live.all).toEqual([expect.stringContaining("mixed.yaml")]);
  expect(live.cases.stateful.warnings.join()).toMatch(/does not replay.*"made".*"refused"/);
  const { cases, all } = await runSuite(moved(root), ["--replay"]);
  const statuses = ({ status, trials }) => [status, ...trials.map((trial) => trial.status)];
  expect(statuses(cases.mixed), all).toEqual(statuses(live.cases.mixed));
  expect([cases.mixed.status, cases.stateful.error_kind]).toEqual(["PASS", "stale_recording"]);
}, 300_000);

test("a judge and a simulator are replayed, but no verdict on a file that came out otherwise", async () => {
  const verdict = JSON.stringify({
    results: [{ criterion_id: "criterion-1", passed: true, evidence: ["It is."], failures: [] }],
  });
  const model = await startModel(({ text, prompt, step }) => {
    if (text.includes("You play the user")) return '{"action": "reply", "message": "In French."}';
    if (prompt.includes("You are grading")) return verdict;
    if (!prompt.includes("In French.")) return "Which language?";
    return step === 0 ? { shell: "sh .claude/skills/demo/scripts/greet.sh" } : "Written.";
  });
  const talk = {
    input: { turns: [{ content: "Greet." }, { respond: "Choose French." }] },
    judge: { type: "agent_judge", criteria: ["The greeting is French."] },
  };
  const greeting = (word) => ({ "scripts/greet.sh": `echo ${word} > greeting.txt\n` });
  const user_simulator = { provider: "openai", protocol: "openai", model: "made-up" };
  const root = suiteOf("claude_code", { talk }, { files: greeting("Bonjour"), user_simulator });
  const live = await runSuite(root, ["--record"], { env: model.env });
  expect(live.cases.talk.status, live.all).toBe("PASS");
  await model.close();
  const replayed = await runSuite(moved(root), ["--replay"]);
  // The rest of the grading has the size of the judge's transcript, which varies between runs.
  const { status, assertion_results } = live.cases.talk.grading;
  expect(replayed.cases.talk.grading, replayed.all).toMatchObject({ status, assertion_results });
  const { cases } = await runSuite(moved(root, greeting("Hello")), ["--replay"]);
  expect(cases.talk.grading.assertion_results).toMatchObject([
    { passed: false, expected: '"Bonjour"', actual: '"Hello"' },
  ]);
}, 300_000);

test.each([
  [[], {}, "the CLI's own login cannot go through it. Give a key: set ANTHROPIC_API_KEY, or pass --api-key."],
  [[], { CLAUDE_CODE_USE_BEDROCK: "1", ANTHROPIC_API_KEY: FAKE_KEY }, "CLAUDE_CODE_USE_BEDROCK cannot go through it"],
  [["--engine", "reference"], {}, "--record needs an agent CLI whose model skill-up can replace"],
])("--record %j refuses what cannot go through the gateway: %j", async (args, env, message) => {
  const { exitCode, all } = await skillUp(["run", suiteOf("claude_code", { one: {} }), "--record", ...args], { env });
  expect([exitCode, all]).toEqual([2, expect.stringContaining(message)]);
});

test("a live trial becomes a reference that passes with no model, and the file keeps its comments", async () => {
  const model = await startModel(({ step, text }) => {
    const [skill] = /\/[^\s"\\]+\/\.claude\/skills\/demo/.exec(text) ?? [];
    const write = { tool: "Write", input: { file_path: join(skill ?? "", "../../../out/a.txt"), content: "it's\n" } };
    return [{ skill: "demo" }, write, { shell: `sh "${skill}/scripts/total.sh" | tail -1` }, "So: {{result}}"][step];
  });
  const written = "# Why\ninput: {prompt: Add.}  # how\nexpect: {must_contain: [total 42], files_exist: [out/a.txt]}\n";
  const files = { "scripts/total.sh": totalScript(42), "evals/cases/add.yaml": written };
  const root = suiteOf("claude_code", {}, { files });
  const { dir } = await runSuite(root, [], { env: model.env });
  const made = await skillUp(["reference", dir, "add"]);
  expect(made.all).toContain("Wrote 4 steps");
  const text = readFileSync(join(root, "evals/cases/add.yaml"), "utf8");
  expect([text.startsWith(written), text.includes("/su-")], text).toEqual([true, false]);
  expect((await skillUp(["reference", dir, "add"])).all).toContain("--force replaces it");
  const status = async (edits) => (await runSuite(moved(root, edits), ["--engine", "reference"])).cases.add.status;
  expect([await status(), await status({ "scripts/total.sh": totalScript(41) })]).toEqual(["PASS", "FAIL"]);
}, 120_000);

test("errors and mean scores replay as they ran, and git's commits are the same each time", async () => {
  const limit = timeLimit();
  let asked = 0;
  const commit = "git commit -q --allow-empty -m Second && git log";
  const model = await startModel(({ prompt, step, result }) => {
    if (prompt.includes("Do slow")) return { shell: `${limit.expireIn(300)}; sleep 600` };
    if (prompt.includes("Do full")) return { status: 400, message: "prompt is too long: 9 tokens > 8 maximum" };
    if (prompt.includes("Do mean")) return asked++ === 0 ? "yes" : "yes, and more";
    // As a model does, it shortens a hash.
    return [{ shell: commit }, { shell: `git show ${result.slice(7, 14)}` }, "yes"][step];
  });
  const says = (word) => ({ output_contains: { all: [word] } });
  const twice = { judge: { type: "rule_based", success: [says("yes"), says("more")] }, repeat: 2 };
  const root = suiteOf("claude_code", {
    slow: { constraints: { timeout_seconds: limit.seconds } },
    full: {},
    mean: { ...twice, threshold: 0.7 },
    git: {
      setup_steps: [{ run: "git init -q . && git commit -q --allow-empty -m First" }],
      expect: { must_contain: ["yes"] },
    },
  });
  const statuses = ({ cases }) => ["slow", "full", "mean", "git"].map((id) => cases[id].error_kind ?? cases[id].status);
  const live = await runSuite(root, ["--record"], { env: { ...model.env, ...limit.env } });
  expect(statuses(live), live.all).toEqual(["timeout", "context_overflow", "PASS", "PASS"]);
  expect(live.cases.mean.trial_stats).toMatchObject({ passes: 1, valid: 2 });
  const replayed = await runSuite(moved(root), ["--replay"]);
  expect(statuses(replayed), replayed.all).toEqual(statuses(live));
  expect(readFileSync(recordingOf(root, "git"), "utf8")).not.toContain("noise:");
  expect(readFileSync(recordingOf(root, "full"), "utf8")).toContain("refused:");
}, 300_000);

test("an instruction file that set-up writes, or one that it imports, makes the recording stale", async () => {
  const model = await startModel(["yes"]);
  const root = suiteOf("claude_code", {
    a: {
      setup_steps: [
        { run: 'echo "In $PWD, read @style.txt." > CLAUDE.md; cp "$SKILL_UP_SKILL_DIR/evals/style.txt" .' },
      ],
      expect: { must_contain: ["yes"] },
    },
  });
  writeTree({ "evals/style.txt": "Say yes." }, root);
  const live = await runSuite(root, ["--record"], { env: model.env });
  expect(live.all).toContain("Recorded");
  expect((await runSuite(moved(root), ["--replay"])).cases.a.status).toBe("PASS");
  const { cases } = await runSuite(moved(root, { "evals/style.txt": "Say no." }), ["--replay"]);
  expect(cases.a).toMatchObject({ error_kind: "stale_recording", error: expect.stringContaining("another style.txt") });
}, 120_000);

test("prepared commits replay from another cache, and a trial that asks for their dates is told that they are old", async () => {
  const model = await startModel(({ prompt, step }) =>
    step > 0 ? "yes" : { shell: prompt.includes("Do since") ? "git log --since=1.week" : "git log" },
  );
  const prepare = { steps: [{ run: "git init -q . && git commit -q --allow-empty -m First" }] };
  const body = { expect: { must_contain: ["yes"] } };
  const root = suiteOf("claude_code", { log: body, since: body }, { environment: { type: "none", prepare } });
  const live = await runSuite(root, ["--record"], { env: { ...model.env, XDG_CACHE_HOME: tempDir() } });
  expect(live.all).toMatch(/warning +since: this trial works with git's dates/);
  const replayed = await runSuite(moved(root), ["--replay"], { env: { XDG_CACHE_HOME: tempDir() } });
  expect(replayed.exitCode, replayed.all).toBe(0);
}, 120_000);

test("what environment.prepare makes anew each time is noise, also from an old cache", async () => {
  const model = await startModel([{ shell: "cat made" }, "yes"]);
  const time = "node -p 'new Date(Date.now() - (process.env.AGE ?? 0)).toISOString()'";
  const prepare = { steps: [{ run: `echo build $(od -An -N4 -tu4 /dev/urandom) at $(${time}) > made` }] };
  const a = { expect: { must_contain: ["yes"] } };
  const root = suiteOf("claude_code", { a }, { environment: { type: "none", prepare } });
  expect((await runSuite(root, ["--record"], { env: model.env })).all).toContain("Recorded");
  const replayed = await runSuite(moved(root), ["--replay"]);
  expect(replayed.cases.a.status, replayed.all).toBe("PASS");

  const [copy, age] = [moved(root), 100 * 3_600_000];
  const env = { XDG_CACHE_HOME: tempDir(), AGE: String(age) };
  // A time that did not come from the clock is a difference, until the cache is as old as it says.
  expect((await runSuite(copy, ["--replay"], { env })).cases.a.status).toBe("FAIL");
  const [entry] = globSync("skill-up/prepared/*/entry.json", { cwd: env.XDG_CACHE_HOME, absolute: true });
  utimesSync(entry, new Date(), new Date(statSync(entry).mtimeMs - age));
  const cached = await skillUp(["run", copy, "--replay"], { env });
  expect(cached.exitCode, cached.all).toBe(0);
}, 120_000);

test("a real server's descriptions and schemas make a recording stale, unless it is from before they were kept", async () => {
  const server = (description, type, instructions = "Be brief.") => ({
    "server.cjs": `require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
      const { id, method, params } = JSON.parse(line);
      const inputSchema = { type: "object", properties: { id: { type: "${type}" } } };
      const tools = [{ name: "get", description: "${description} in " + process.cwd(), inputSchema }];
      const hello = { capabilities: { tools: {} }, serverInfo: { name: "s", version: "1" }, instructions: "${instructions}" };
      const result = { initialize: { ...hello, protocolVersion: params?.protocolVersion }, "tools/list": { tools } }[method];
      const error = result ? undefined : { code: -32601, message: "Method not found" };
      if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result, error }));
    });`,
  });
  const model = await startModel(["yes"]);
  const dir = writeTree(server("Reads", "number"));
  const notes = { name: "notes", mode: "real", command: process.execPath, args: [join(dir, "server.cjs")] };
  const root = suiteOf("claude_code", { a: { expect: { must_contain: ["yes"] } } }, { mcp: { servers: [notes] } });
  expect((await runSuite(root, ["--record"], { env: model.env })).all).toContain("Recorded");
  const replay = async (...described) => {
    writeTree(server(...described), dir);
    const { status, error } = (await runSuite(moved(root), ["--replay"])).cases.a;
    return error ?? status;
  };
  expect(await replay("Reads", "number")).toBe("PASS");
  expect(await replay("Deletes", "number")).toMatch(/MCP server "notes".*Deletes/);
  expect(await replay("Reads", "string")).toMatch(/MCP server "notes".*string/);
  expect(await replay("Reads", "number", "Be long.")).toMatch(/MCP server "notes".*long/);
  const recording = parse(readFileSync(recordingOf(root, "a"), "utf8"));
  delete recording.trials[0].servers;
  writeTree({ "evals/recordings/claude_code/a.yaml": recording }, root);
  expect(await replay("Deletes", "number")).toBe("PASS");
}, 300_000);
