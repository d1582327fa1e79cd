import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa, execaSync } from "execa";
import fc from "fast-check";
import { globSync } from "tinyglobby";
import { expect, test, vi } from "vitest";
import { CLI, cleanEnv, readJson, tempDir } from "./support/cli.js";
import { startModel } from "./support/model.js";
import { shellCase, shellSuite, statuses } from "./support/shell-suite.js";
import { markedSleep } from "./support/survivors.js";

const WAIT = { timeout: 60_000, interval: 10 };
const CLAUDE = { engine: { name: "claude_code" } };
const manyCases = (count, script) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`c${index + 10}`, script]));

function isRunning(pid) {
  const state = execaSync("ps", ["-o", "stat=", "-p", String(pid)], { reject: false }).stdout.trim();
  return state !== "" && !state.startsWith("Z");
}

test("SIGKILL at any moment loses no finished trial, repeats none and tears no file", async () => {
  const suite = shellSuite(manyCases(40, "sleep 0.02; echo ok"), { settings: { cases: { parallelism: 2 } } });
  const finished = () => globSync("*/with_skill/trial.json", { cwd: suite.folder() }).map((path) => path.split("/")[0]);
  for (const [round, delay] of fc.sample(fc.integer({ min: 0, max: 80 }), { seed: 7, numRuns: 5 }).entries()) {
    const [done, calls] = [finished(), suite.calls().length];
    if (done.length === 40) break;
    const running = round === 0 ? suite.run() : suite.run("--resume");
    await vi.waitFor(() => expect(finished().length).toBeGreaterThan(done.length), WAIT);
    await sleep(delay);
    running.kill("SIGKILL");
    await running;
    expect(
      suite
        .calls()
        .slice(calls)
        .filter((id) => done.includes(id)),
    ).toEqual([]);
    for (const path of globSync("**/*.json", { cwd: suite.folder() })) readJson(suite.folder(), path);
  }
  expect((await suite.run("--resume")).exitCode).toBe(0);
  expect(suite.result()).toMatchObject({ partial: false, summary: { passed: 40 } });
});

test("a killed runner leaves no real Claude Code spending", async () => {
  const suite = shellSuite({ loop: shellCase("go") }, { settings: CLAUDE });
  const pidFile = join(suite.state, "pid");
  const model = await startModel(() => ({
    shell: `echo $PPID > ${pidFile}.new; mv ${pidFile}.new ${pidFile}; sleep 0.1`,
  }));
  const running = suite.cli(["run", suite.root], { env: model.env });
  await vi.waitFor(() => expect(existsSync(pidFile)).toBe(true), WAIT);
  const claude = Number(readFileSync(pidFile, "utf8"));
  expect(isRunning(claude)).toBe(true);
  running.kill("SIGKILL");
  await vi.waitFor(() => expect(isRunning(claude)).toBe(false), { ...WAIT, interval: 100 });
});

test("a killed runner leaves no detached child and no temporary folder", async () => {
  const [stray, temp] = [markedSleep(), tempDir()];
  const suite = shellSuite({ a: `setsid ${stray.command} & ${stray.command}` });
  const running = suite.cli(["run", suite.root], { env: { TMPDIR: temp } });
  const wait = { ...WAIT, interval: 100 };
  await vi.waitFor(() => expect(stray.running()).toHaveLength(2), wait);
  running.kill("SIGKILL");
  await vi.waitFor(() => expect([stray.running(), readdirSync(temp)]).toEqual([[], []]), wait);
});

test("a rejected key stops the run after the first trial, and it resumes with a good one", async () => {
  const suite = shellSuite(manyCases(3, shellCase("go")), { settings: CLAUDE });
  let reply = { status: 401, type: "authentication_error" };
  const model = await startModel(() => reply);
  const run = (...flags) => suite.cli(["run", suite.root, ...flags], { env: model.env });
  expect((await run()).exitCode).toBe(1);
  expect(statuses(suite.result())).toEqual({ c10: "auth" });
  expect(suite.result().stop_reason.kind).toBe("auth");
  reply = "ok";
  expect((await run("--resume")).exitCode).toBe(0);
});

test("a judge's rejected key stops the run too, and regrade saves the answer that was paid for", async () => {
  const judge = { type: "agent_judge", engine: CLAUDE.engine, criteria: ["It says ok."] };
  const suite = shellSuite(manyCases(2, shellCase("echo ok", { judge })));
  let reply = { status: 401, type: "authentication_error" };
  const model = await startModel(() => reply);
  await suite.cli(["run", suite.root], { env: model.env });
  expect([statuses(suite.result()), suite.result().stop_reason.kind]).toEqual([{ c10: "judge" }, "auth"]);
  const results = [{ criterion_id: "criterion-1", passed: true, evidence: ["ok"], failures: [] }];
  reply = JSON.stringify({ results });
  await suite.cli(["regrade", suite.folder()], { env: model.env });
  expect((await suite.cli(["run", suite.root, "--resume"], { env: model.env })).exitCode).toBe(0);
  expect(suite.calls()).toEqual(["c10", "c11"]);
});

test("a rate limit pauses, lowers parallelism and is tried again", async () => {
  const suite = shellSuite(manyCases(2, shellCase("go")), { settings: CLAUDE });
  let limited = true;
  const model = await startModel(() =>
    limited ? { status: 429, type: "rate_limit_error", headers: { "retry-after": "0" } } : "ok",
  );
  const running = suite.cli(["run", suite.root, "--parallelism", "2"], { env: model.env });
  running.all.on("data", (chunk) => {
    limited &&= !String(chunk).includes("Rate limited");
  });
  const { exitCode, stderr } = await running;
  expect(stderr).toContain("with parallelism 1");
  expect(exitCode).toBe(0);
  expect(suite.result().case_results.some(({ attempts }) => attempts > 1)).toBe(true);
});

test("max_steps stops an agent that loops", async () => {
  const suite = shellSuite({ loop: shellCase("go", { max_steps: 2 }) }, { settings: CLAUDE });
  const model = await startModel(() => ({ shell: "echo ok" }));
  await suite.cli(["run", suite.root], { env: model.env });
  expect(suite.result().case_results[0]).toMatchObject({
    status: "FAIL",
    grading: { assertion_results: [{ text: "max_steps" }] },
  });
});

test("--max-cost stops on the engine's own figure", async () => {
  const suite = shellSuite(manyCases(3, shellCase("go")), { settings: CLAUDE });
  const model = await startModel(() => ({ say: "ok", usage: { input: 10, output: 100_000 } }));
  await suite.cli(["run", suite.root, "--max-cost", "0.01"], { env: model.env });
  expect(suite.result()).toMatchObject({ partial: true, stop_reason: { kind: "max_cost" }, summary: { passed: 1 } });
});

test("runs that start at once get folders of their own", async () => {
  const suite = shellSuite({ a: "echo ok" });
  await Promise.all([1, 2, 3, 4].map(() => suite.run()));
  expect([1, 2, 3, 4].map((iteration) => suite.result(iteration).summary.passed)).toEqual([1, 1, 1, 1]);
});

test("an output folder that cannot be written is refused before any agent starts", async () => {
  const suite = shellSuite({ a: "echo ok" });
  writeFileSync(join(suite.state, "file"), "");
  const { exitCode, stderr } = await suite.run("--output-dir", join(suite.state, "file/out"));
  expect([exitCode, suite.calls()]).toEqual([2, []]);
  expect(stderr).toMatch(/^Cannot write to the output folder .*\n?$/);
});

const canMount = execaSync("unshare", ["--map-root-user", "--mount", "true"], { reject: false }).exitCode === 0;

test.skipIf(!canMount)("a full disk stops the run with a clear error, and it resumes once there is room", async () => {
  const [disk, copy] = [tempDir(), tempDir()];
  const fill = `test -f "$STATE/filled" || { touch "$STATE/filled"; head -c 3000000 /dev/zero >${disk}/filler; } 2>/dev/null; echo ok`;
  const suite = shellSuite({ a: "echo ok", b: fill, c: "echo ok" });
  const script = `mount -t tmpfs -o size=2m tmpfs ${disk} || exit 8
    "$@" && exit 9
    rm ${disk}/filler; "$@" --resume; code=$?; cp -r ${disk}/. ${copy}; exit $code`;
  const command = [process.execPath, CLI, "run", suite.root, "--output-dir", disk];
  const env = cleanEnv({ LEDGER: join(suite.state, "ledger") });
  const options = { env, extendEnv: false, reject: false, cwd: tempDir() };
  const { exitCode, stderr } = await execa(
    "unshare",
    ["--map-root-user", "--mount", "sh", "-c", script, "sh", ...command],
    options,
  );
  expect(stderr).toMatch(/Cannot write results in .*no space left on device/);
  expect(stderr).not.toMatch(/\n\s+at /);
  expect(exitCode).toBe(0);
  expect(suite.calls()).toEqual(["a", "b", "b", "c"]);
  expect(readdirSync(copy)).toEqual([".gitignore", "iteration-1"]);
});

test.skipIf(!canMount)("a failure on a full temp disk is the machine's, and enters no pass rate", async () => {
  const TMPDIR = tempDir();
  const suite = shellSuite({ a: `cat /dev/zero >${TMPDIR}/filler; echo ok >answer; cat answer` });
  const script = `mount -t tmpfs -o size=4m tmpfs ${TMPDIR} && exec "$@"`;
  const env = cleanEnv({ LEDGER: join(suite.state, "ledger"), TMPDIR });
  const command = ["--map-root-user", "--mount", "sh", "-c", script, "sh", process.execPath, CLI, "run", suite.root];
  await execa("unshare", command, { env, extendEnv: false, reject: false, cwd: tempDir() });
  expect(suite.result().case_results).toMatchObject([
    { error_kind: "setup", error: expect.stringContaining("is full"), trial_stats: { valid: 0 } },
  ]);
});
