import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { copyOf, readJson, skillUp, tempDir, writeTree } from "./support/cli.js";
import { shellCase, shellSuite, statuses } from "./support/shell-suite.js";
import { timeLimit } from "./support/time-limit.js";

const WAIT = { timeout: 60_000, interval: 20 };

test("the example passes on the real Claude Code and the real Codex, with all four outputs", async () => {
  const root = copyOf("examples/release-planner");
  for (const [index, engine] of ["claude_code", "codex"].entries()) {
    const { exitCode, all } = await skillUp(["run", root, "--offline", "--engine", engine]);
    const folder = `${root}-workspace/iteration-${index + 1}`;
    expect(exitCode, all).toBe(0);
    expect(readJson(folder, "result.json")).toMatchObject({
      format_version: 1,
      scripted: "offline",
      summary: { passed: 4 },
    });
    expect(readdirSync(folder)).toEqual(expect.arrayContaining(["report.xml", "report.html"]));
    const transcript = readJson(folder, "open-project/with_skill/outputs/transcript.json");
    const { id } = transcript.find((entry) => entry.tool_call?.name === "mcp__project-mgmt__list_issues").tool_call;
    expect(transcript.find((entry) => entry.tool_result?.call_id === id).tool_result.duration_ms).toBeGreaterThan(250);
  }
  expect((await skillUp(["audit", root])).exitCode).toBe(0);
});

describe("a run", () => {
  test("exits 1 on a failure, and shows what was expected and what came", async () => {
    const suite = shellSuite({ good: "echo ok", bad: "echo wrong", unchecked: { input: { prompt: "echo hi" } } });
    const { exitCode, stdout } = await suite.run();
    expect(exitCode).toBe(1);
    expect(statuses(suite.result())).toEqual({ bad: "FAIL", good: "PASS", unchecked: "PASS" });
    expect(stdout).toMatch(/expected.*ok[\s\S]*actual.*wrong/i);
    expect(stdout).toContain("no checks");
    expect(readFileSync(join(suite.folder(), "good/with_skill/outputs/response.md"), "utf8")).toBe("ok\n");
    expect(readJson(suite.folder(), "good/with_skill/grading.json").summary).toMatchObject({ passed: 1, total: 1 });
    expect(readJson(suite.folder(), "good/eval_metadata.json").assertions).toEqual(["expect.must_contain"]);
  });

  test("filters cases, and starts no agent for --dry-run or bad flags", async () => {
    const suite = shellSuite({ a1: "echo ok", a2: "echo ok", b: "echo ok" });
    expect((await suite.run("--dry-run", "--verbose=2")).stdout).toContain("a2");
    for (const flags of [
      ["--parallelism", "0"],
      ["--format", "pdf"],
      ["--confirm"],
      ["--shard", "3/2"],
      ["--resume"],
    ]) {
      expect((await suite.run(...flags)).exitCode, flags.join(" ")).toBe(2);
    }
    expect(suite.calls()).toEqual([]);
    await suite.run("--include-case-name", "a*", "--exclude-case-name", "a2", "--format", "markdown");
    expect(suite.calls()).toEqual(["a1"]);
    expect(readdirSync(suite.folder()).filter((name) => name.startsWith("report."))).toEqual(["report.md"]);
  });

  test("keeps the baseline out of the rate and the exit code", async () => {
    const suite = shellSuite({ lift: "test -f .agents/skills/demo/SKILL.md && echo ok || echo none" });
    expect((await suite.run("--baseline=true")).exitCode).toBe(0);
    expect(statuses(suite.result(), "without_skill")).toEqual({ lift: "FAIL" });
    expect(suite.result().summary).toMatchObject({ total: 1, pass_rate: 1 });
    expect(readJson(suite.folder(), "benchmark.json").run_summary.delta.pass_rate).toBe("+1.00");
  });

  test("retries only what the policy names, keeping each attempt", async () => {
    const flaky = 'if [ -f "$STATE/seen" ]; then echo ok; else touch "$STATE/seen"; exit 3; fi';
    const limit = timeLimit();
    const slow = shellCase(limit.hang, { constraints: { timeout_seconds: limit.seconds } });
    const settings = { cases: { parallelism: 3, retry_policy: { max_retries: 2, retry_on: ["error"] } } };
    const suite = shellSuite({ flaky, slow, wrong: "echo no" }, { settings, env: limit.env });
    await suite.run();
    expect(statuses(suite.result())).toEqual({ flaky: "PASS", slow: "timeout", wrong: "FAIL" });
    expect(suite.calls().sort()).toEqual(["flaky", "flaky", "slow", "wrong"]);
    expect(suite.result().case_results[0].attempts).toBe(2);
    expect(readJson(suite.folder(), "flaky/with_skill/attempt-1/trial.json").error_kind).toBe("engine");
  });

  test("gives set-up and the agent the whole time limit each", async () => {
    const limit = timeLimit();
    const mark = (stage) => `echo ${stage} >> ${limit.log}`;
    const spec = { setup_steps: [{ run: mark("set-up") }], constraints: { timeout_seconds: limit.seconds } };
    const suite = shellSuite({ one: shellCase(`${mark("agent")}; echo ok`, spec) }, { env: limit.env });
    expect((await suite.run()).exitCode).toBe(0);
    expect(readFileSync(limit.log, "utf8")).toMatch(/^limit\nset-up\nlimit\nagent\n/);
  });

  test("calls a deadline during set-up a setup error", async () => {
    const settings = {
      environment: { type: "none", setup_steps: [{ run: "sleep 600" }] },
      cases: { defaults: { timeout_seconds: 1 } },
    };
    const suite = shellSuite({ one: "echo ok" }, { settings });
    await suite.run();
    expect(statuses(suite.result())).toEqual({ one: "setup" });
  });

  test.each([
    ["SIGINT", 130],
    ["SIGTERM", 143],
  ])("still reports what finished after %s", async (signal, code) => {
    const suite = shellSuite({ a: "echo ok", b: "sleep 600", c: "echo ok" });
    const running = suite.run();
    await vi.waitFor(() => expect(suite.calls()).toContain("b"), WAIT);
    running.kill(signal);
    expect((await running).exitCode).toBe(code);
    expect(statuses(suite.result())).toEqual({ a: "PASS", b: "cancelled" });
    expect(suite.result()).toMatchObject({ partial: true, unfinished: [{ case_id: "c" }] });
    expect(existsSync(join(suite.folder(), "report.html"))).toBe(true);
  });

  test("skips a case with no reference in a scripted run, and fails if that is every case", async () => {
    const suite = shellSuite({ plain: "echo ok" });
    expect((await suite.run("--engine", "reference")).exitCode).toBe(1);
    suite.setCase("played", shellCase("go", { reference: [{ shell: "echo ok" }, { say: "{{result}}" }] }));
    expect((await suite.run("--engine", "reference")).exitCode).toBe(0);
    expect(statuses(suite.result(2))).toEqual({ plain: "SKIP", played: "PASS" });
  });

  test("appends iterations, and logs their events", async () => {
    const suite = shellSuite({ one: "echo ok" });
    const log = join(tempDir(), "events.jsonl");
    await suite.run();
    await suite.run("--iteration", "2", "--event-log", log, "--event-attribute", "ci.job=7");
    expect(readdirSync(`${suite.root}-workspace`)).toEqual([".gitignore", "iteration-1", "iteration-2", "iteration-3"]);
    const events = readFileSync(log, "utf8")
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line));
    expect(events.filter(({ event }) => event === "case_completed")).toHaveLength(2);
    expect(events.at(-1)).toMatchObject({
      event: "run_finished",
      last_event: true,
      payload: { status: "COMPLETED", passed: 2 },
    });
  });

  test("shares a --workspace between cases, and keeps it", async () => {
    const workspace = writeTree({ "mine.txt": "ok" }, tempDir());
    const suite = shellSuite({ a: "cp mine.txt copy.txt; echo ok", b: "cat copy.txt" });
    expect((await suite.run("--workspace", workspace, "--parallelism", "2")).exitCode).toBe(2);
    expect((await suite.run("--workspace", workspace)).exitCode).toBe(0);
    expect(readdirSync(workspace)).toEqual(expect.arrayContaining(["mine.txt", "copy.txt"]));
  });

  test("never installs an output folder that lies inside the skill", async () => {
    const suite = shellSuite({ look: "test -e .agents/skills/demo/out && echo leaked || echo ok" });
    await suite.run("--output-dir", join(suite.root, "out"));
    expect((await suite.run("--output-dir", join(suite.root, "out"))).exitCode).toBe(0);
  });

  test("takes a folder of skills, with one summary and one JUnit file", async () => {
    const [skills, out] = [tempDir(), tempDir()];
    const first = shellSuite({ a: "echo ok" }, { dir: join(skills, "first") });
    shellSuite({ b: "echo no" }, { dir: join(skills, "second") });
    const { exitCode, stdout } = await first.cli(["run", skills, "--output-dir", out]);
    expect(exitCode).toBe(1);
    expect(stdout).toContain("All 2 runs");
    expect(readFileSync(join(out, "report.xml"), "utf8").match(/<testcase /g)).toHaveLength(2);
    expect(statuses(readJson(out, "second/iteration-1/result.json"))).toEqual({ b: "FAIL" });
  });
});

describe("repeats", () => {
  const onCall = (name, branches) =>
    `echo x >> "$STATE/${name}"; case $(wc -l < "$STATE/${name}") in ${branches} *) echo ok;; esac`;

  test("count a timeout and a crash as failures", async () => {
    const limit = timeLimit();
    const suite = shellSuite(
      {
        crash: onCall("crash", "2) exit 1;;"),
        dead: "exit 1",
        lenient: shellCase(onCall("lenient", "1) echo no;;"), { min_pass_rate: 0.6 }),
        slow: shellCase(onCall("slow", `3) ${limit.hang};;`), { constraints: { timeout_seconds: limit.seconds } }),
      },
      { env: limit.env },
    );
    await suite.run("--repeat", "3");
    const [crash, dead, lenient, slow] = suite.result().case_results;
    expect(crash).toMatchObject({ status: "FAIL", trial_stats: { passes: 2, valid: 3, errors: 0 } });
    expect(dead.status).toBe("ERROR");
    expect(lenient).toMatchObject({ status: "PASS", trial_stats: { passes: 2, valid: 3, flaky: true } });
    expect(lenient.trial_stats.pass_hat_k[1]).toBeCloseTo(1 / 3);
    expect(slow).toMatchObject({ status: "FAIL", trial_stats: { passes: 2, valid: 3 } });
    expect(slow.trials.map(({ dir }) => dir)).toEqual([1, 2, 3].map((trial) => `slow/with_skill/trial-${trial}`));
    expect(readFileSync(join(suite.folder(), "report.xml"), "utf8").match(/<testcase /g)).toHaveLength(4);
  });
});
