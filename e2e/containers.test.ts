import { createServer } from "node:http";
import { join } from "node:path";
import { execaSync } from "execa";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { cleanEnv, skillUp, tempDir, writeTree } from "./support/cli.js";
import { runBaseline } from "./support/confined.js";
import { MAIN_ENGINES, MOCK, runSuite, suiteOf } from "./support/engine-suite.js";
import { startModel } from "./support/model.js";
import { startProxy } from "./support/proxy.js";
import { shellCase, shellSuite, statuses } from "./support/shell-suite.js";
import { markedSleep } from "./support/survivors.js";
import { timeLimit } from "./support/time-limit.js";

/** scripts/test-image.sh makes it. */
const IMAGE = "localhost/skill-up-test";
const podman = (...args) => execaSync("podman", args, { reject: false });
const hasImage = podman("image", "exists", IMAGE).exitCode === 0;
/** The tests' HOME is a new one, and rootless Podman keeps its images in the user's. */
const { HOME, XDG_RUNTIME_DIR, XDG_DATA_HOME = join(HOME, ".local/share") } = process.env;
const PATH = `${cleanEnv().PATH}:/usr/sbin`;
const env = {
  PATH,
  SKILL_UP_CONTAINER_ENGINE: "podman",
  LEDGER: "/dev/null",
  XDG_RUNTIME_DIR,
  XDG_DATA_HOME,
  CI: "true",
};

const docker = { type: "docker", image: IMAGE, env: { LEDGER: "/dev/null" } };
const closed = { ...docker, network_policy: "deny_all" };
const VERDICT = JSON.stringify({ results: [{ criterion_id: "criterion-1", passed: true, evidence: ["seen"] }] });

/** The containers, running or not, that have a folder under `tmp` mounted. */
function containersUsing(tmp) {
  const all = JSON.parse(podman("ps", "--all", "--format", "json").stdout);
  return all.filter(({ Mounts }) => Mounts?.some((path) => path.startsWith(tmp))).map(({ Id }) => Id);
}

describe.skipIf(!hasImage)("in a container", () => {
  test("a baseline runs the skill's programs, and finds none of its instructions", async () => {
    const { exitCode, all, baseline } = await runBaseline(docker, env);
    expect([exitCode, baseline], all).toEqual([0, "ok DECLARED"]);
  });

  test("programs use the user's proxy, and never see its login", async () => {
    const proxy = await startProxy();
    const script = "echo $(env | grep -c 'made-up-prox[y]'; curl -s http://a.test; curl -sp http://b.test)";
    const suite = shellSuite(
      { a: shellCase(script, { expect: {} }) },
      { settings: { environment: docker }, env: { ...env, http_proxy: proxy.url } },
    );
    const { all } = await suite.run();
    expect(suite.result().case_results[0].response, all).toBe("0 a.test/ b.test/");
    expect(proxy.log).toEqual(["GET http://a.test/", "CONNECT b.test:80"]);
  });

  test("a judge that silently finds nothing outside the skill is an ERROR", async () => {
    const judged = shellCase("echo ok", { judge: { type: "script", script_path: "evals/judge.sh" } });
    const files = { "evals/judge.sh": '! test -f "$SKILL_UP_SKILL_DIR/../banned.txt"', "../banned.txt": "ok" };
    const settings = { environment: docker };
    const suite = shellSuite({ judged }, { settings, files, env, dir: join(tempDir(), "demo") });
    const { all } = await suite.run();
    expect(suite.result().case_results[0].error, all).toContain("add ../banned.txt to depends_on");
  });

  test("set-up, agent and judge share one system, and only the agent is kept from the suite's files", async () => {
    const outside = writeTree({ "shown/a.txt": "shown", "private.txt": "private" });
    const [stray, stubborn] = [markedSleep(), markedSleep()];
    const limit = timeLimit();
    const cases = {
      system: 'test "$(tool)" = installed -a -f /entered -a -f /src/made -a "$npm_config_offline" && echo ok',
      host: `! cat ${outside}/private.txt && cat ${outside}/shown/a.txt && ! touch ${outside}/shown/b && echo ok`,
      stdin: 'echo "echo ok" > rc; BASH_ENV=rc bash -c :',
      variables: 'test -z "$RUNNER_ONLY" -a "$PASSED" = passed && echo ok',
      server: "curl -s --retry 5 --retry-connrefused http://127.0.0.1:8000",
      traced:
        "strace -f -o trace sh -c /bin/true && grep -q execve trace && git init -q && git commit --allow-empty -m ok",
      judged: shellCase(`grep -rs ANSWER-4[2] /tmp /var/tmp; env -i setsid ${stray.command} & pkill node; echo ok`, {
        expect: { must_contain: ["ok"], must_not_contain: ["ANSWER-"] },
        judge: { type: "script", script_path: "evals/judge.sh" },
      }),
      bytes: shellCase("head -c 3000000 /dev/zero | tr '\\0' x; echo ok; exit 3", {
        expect: { exit_code: 3, must_contain: ["xok"] },
      }),
      slow: shellCase(`trap '' TERM; ${stubborn.command}`, { constraints: { timeout_seconds: limit.seconds } }),
    };
    const serve = `require("http").createServer((_, reply) => reply.end("ok")).listen(8000, "127.0.0.1")`;
    const environment = {
      ...docker,
      workspace_mount: "/src",
      entrypoint: ["sh", "-c", "touch /entered; exec sleep infinity"],
      expose: [join(outside, "shown")],
      pass_env: ["PASSED"],
      path: ["${workspace}/bin"],
      setup_steps: [
        {
          run: `install -D "$SKILL_UP_SKILL_DIR/evals/tool" ~/tool; mkdir bin; ln -s ~/tool bin; touch made; node -e '${serve}' &`,
        },
      ],
    };
    const files = {
      "evals/tool": "#!/bin/sh\necho installed\n",
      "node_modules/dependency/index.js": "",
      "evals/key.txt": "ANSWER-42",
      "evals/judge.sh": `#!/usr/bin/env bash\ngrep ANSWER "$(dirname "$0")/key.txt" && ls "$SKILL_UP_SKILL_DIR/node_modules/dependency" && tool && ! pgrep -fx '${stray.command}'\n`,
    };
    const TMPDIR = tempDir();
    const suite = shellSuite(cases, {
      settings: { environment },
      files,
      env: { ...env, ...limit.env, TMPDIR, RUNNER_ONLY: "1", PASSED: "passed" },
    });
    const running = suite.run("--parallelism", "2");
    await vi.waitFor(() => expect(stubborn.running()).toHaveLength(1), { timeout: 240_000, interval: 500 });
    execaSync("sh", ["-c", limit.expireIn(0)]);
    const { all } = await running;

    const passed = Object.fromEntries(Object.keys(cases).map((id) => [id, "PASS"]));
    expect(statuses(suite.result()), all).toEqual({ ...passed, slow: "timeout" });
    expect([...stray.running(), ...stubborn.running()]).toEqual([]);
    expect(containersUsing(TMPDIR)).toEqual([]);
  });

  test("the witness sees what scripts run and read, by either path of the workspace", async () => {
    const context = { files: { "notes.txt": "private" } };
    const ruled = (script, rule) =>
      shellCase(`${script}; echo ok`, { context, judge: { type: "rule_based", success: [rule] } });
    const cases = {
      ran: ruled("echo 'git --version' > a.sh; sh a.sh", { command_not_ran: "^git" }),
      unreached: ruled("false && git --version", { command_not_ran: "^git" }),
      read: ruled("cat /workspace/notes.txt", { file_not_read: ["notes.txt"] }),
      unread: ruled("ls /workspace/", { file_not_read: ["notes.txt"] }),
    };
    const suite = shellSuite(cases, { settings: { environment: closed }, env });
    const { all } = await suite.run("--parallelism", "2");

    expect(statuses(suite.result()), all).toEqual({ ran: "FAIL", unreached: "PASS", read: "FAIL", unread: "PASS" });
  });

  test("allow_declared lets through the declared port and no other", async () => {
    const server = createServer((_, reply) => reply.end("ok")).listen(0, "127.0.0.1");
    onTestFinished(() => server.close());
    await new Promise((resolve) => server.once("listening", resolve));
    const { port } = server.address();
    const environment = { ...docker, network_policy: "allow_declared", allowed_egress: [`localhost:${port}`] };
    const script = `! curl -s --noproxy '*' http://elsewhere.test && test "$(ls /sys/class/net)" = lo && curl -s http://127.0.0.1:${port}`;
    const suite = shellSuite({ one: script }, { settings: { environment }, env });
    const { all } = await suite.run();

    expect(suite.result().case_results, all).toMatchObject([{ status: "PASS", refused_hosts: ["elsewhere.test"] }]);
  });

  test("SIGKILL leaves no container, even one whose processes are stopped", async () => {
    const [sleep, TMPDIR] = [markedSleep(), tempDir()];
    const script = `pkill -STOP -x skill-up; ${sleep.command}`;
    const suite = shellSuite({ one: script }, { settings: { environment: closed }, env: { ...env, TMPDIR } });
    const run = suite.run();
    await vi.waitFor(() => expect(sleep.running()).toHaveLength(1), { timeout: 120_000, interval: 200 });
    expect(containersUsing(TMPDIR)).toHaveLength(1);

    run.kill("SIGKILL");
    await vi.waitFor(() => expect(containersUsing(TMPDIR)).toEqual([]), { timeout: 120_000, interval: 200 });
    expect(sleep.running()).toEqual([]);
  });

  test.each([
    [
      { image: "localhost/skill-up-absent" },
      "is never pulled. Build it, or run: podman pull localhost/skill-up-absent",
    ],
    [{ workspace_mount: "/tmp" }, "workspace_mount cannot be /tmp"],
    [{ entrypoint: ["absent"] }, "spawn absent ENOENT"],
    [{ entrypoint: ["false"], setup_steps: [{ run: "sleep 600" }] }, "environment.entrypoint exited with code 1"],
  ])("%j is an error that says why", async (keys, message) => {
    const { all, exitCode } = await shellSuite(
      { one: "echo ok" },
      { settings: { environment: { ...closed, ...keys } }, env },
    ).run();

    expect(all.replace(/\s+/g, " ")).toContain(message);
    expect(exitCode).not.toBe(0);
  });

  test.each(MAIN_ENGINES)(
    "%s is installed once, and meets its mocks and its judge, live and replayed",
    async (engine) => {
      const steps = [
        { call: "notes/get", args: { id: "1" } },
        { call: "web/get", args: { id: "2" } },
        { shell: "gh status; curl -sS https://api.example.test/1; curl -sS https://elsewhere.test" },
      ];
      const model = await startModel(({ text, step }) =>
        text.includes("is polite") ? VERDICT : (steps[step] ?? "{{result}}"),
      );
      const mcp = { servers: [MOCK, { ...MOCK, name: "web", transport: "http" }] };
      const mocks = {
        commands: { gh: { stdout: "GH-MOCK" } },
        http: { api: { host: "api.example.test", response: "API{{params.path}}" } },
      };
      const one = {
        expect: { must_contain: ["GH-MOCK", "API/1"] },
        judge: { type: "agent_judge", criteria: ["It is polite"] },
      };
      const root = suiteOf(engine, { one }, { environment: closed, mcp, mocks });
      const { cases, all } = await runSuite(root, ["--record"], { env: { ...env, ...model.env } });

      expect(cases.one, all).toMatchObject({ status: "PASS", refused_hosts: ["elsewhere.test"] });
      for (const text of ["NOTE-1", "NOTE-2"])
        expect(model.requests.map((request) => request.text).join()).toContain(text);

      const [asked, images] = [model.requests.length, podman("images", "--quiet").stdout];
      const replay = await skillUp(["run", root, "--replay"], { env });
      expect(replay.exitCode, replay.all).toBe(0);
      expect(model.requests).toHaveLength(asked);
      expect(podman("images", "--quiet").stdout).toBe(images);
    },
  );

  test("with an open network the CLI calls a model on this machine, and its key never goes to the engine", async () => {
    const TMPDIR = tempDir();
    const seen = [];
    const model = await startModel(() => {
      const [id] = containersUsing(TMPDIR);
      const inspected = podman("inspect", id).stdout;
      seen.push(inspected, podman("history", "--no-trunc", JSON.parse(inspected)[0].Image).stdout);
      seen.push(execaSync("ps", ["-Aww", "-o", "args="]).stdout);
      return "hello";
    });
    const key = `sk-made-up-${Math.random()}`;
    const root = suiteOf("claude_code", { one: { expect: { must_contain: ["hello"] } } }, { environment: docker });
    const variables = {
      ...env,
      TMPDIR,
      ANTHROPIC_BASE_URL: model.url,
      ANTHROPIC_API_KEY: key,
      ANTHROPIC_MODEL: "chosen-outside",
    };
    const { cases, all } = await runSuite(root, [], { env: variables });

    expect(cases.one.status, all).toBe("PASS");
    expect(model.requests[0]).toMatchObject({
      headers: { authorization: `Bearer ${key}` },
      body: { model: "chosen-outside" },
    });
    expect(seen.join()).toContain("/opt/skill-up/claude");
    expect(seen.join()).not.toContain(key);
  });
});
