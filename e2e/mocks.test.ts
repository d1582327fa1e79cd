import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, join } from "node:path";
import { execaSync } from "execa";
import { beforeAll, describe, expect, test } from "vitest";
import { cleanEnv, copyOf, readJson, skillUp, writeTree } from "./support/cli.js";
import { CONFORMING_ENGINES, MAIN_ENGINES, runSuite, suiteOf } from "./support/engine-suite.js";
import { hasTracer, SOURCES } from "./support/witness.js";

const hasSandbox =
  execaSync("bwrap", "--ro-bind / / --proc /proc --unshare-pid true".split(" "), { reject: false }).exitCode === 0;
const SECRET = "made-up-secret-0123456789";
const mocks = {
  commands: {
    gh: {
      state: { build: "fail" },
      rules: [
        { when: { command: { regex: "^gh pr checks" } }, stdout: "build {{state.build}}\n", exit_code: 1 },
        { when: { args: ["run", "rerun", 7] }, times: 1, set: { build: "pass" } },
      ],
    },
  },
  http: {
    github: {
      env: "GITHUB_API_URL",
      rules: [
        { when: { method: "get", path: "/repos/a/b" }, response: { stars: 3 } },
        { when: { method: "POST", query: { page: 2 } }, status: 201, response: { id: "{{params.body.id}}" } },
      ],
    },
  },
};
const shell = (script, more = {}) => ({ reference: [{ shell: script }, { say: "{{result}}" }], ...more });
const rules = (...success) => ({ judge: { type: "rule_based", success } });
const real = writeTree({ gh: "#!/bin/sh\necho REAL $*\n" });
const PATH = [real, cleanEnv().PATH].join(delimiter);

describe("on the reference engine", () => {
  const reached = [];
  const post = `curl -s -H "Authorization: unknown-credential" -d '{"id":5,"t":"a b"}' "$GITHUB_API_URL/issues?page=2"`;
  const cases = {
    state: shell("gh pr checks; echo $?; gh run rerun 7; gh pr checks"),
    unanswered: shell(
      'gh run rerun "$MY_TOKEN" 2>/dev/null; echo $?; curl -s -o /dev/null -w "%{http_code}" $GITHUB_API_URL/x',
    ),
    own: shell("echo hi | gh api; gh pr checks </dev/null", {
      mocks: {
        commands: {
          gh: { passthrough: true, rules: [{ when: { stdin: { contains: "hi" } }, stdout_file: "out.txt" }] },
        },
      },
    }),
    forwarded: shell("curl -s $GITHUB_API_URL/real?a=1", {
      mocks: { http: { github: { env: "GITHUB_API_URL", passthrough: true } } },
    }),
    posted: shell(post, rules({ http_called: { method: "POST", body: { t: { contains: "a" } }, times: 1 } })),
    forbidden: shell(post, rules({ http_not_called: { mock: "github", query: { page: 2 } } })),
    form: shell("curl -s -d force=true -d n=1 $GITHUB_API_URL/x", {
      mocks: { http: { github: { env: "GITHUB_API_URL", rules: [{ when: { body: { n: 1 } }, response: "one" }] } } },
      ...rules({ http_not_called: { method: { equals: "post" }, body: { force: true } } }),
    }),
    quoted: shell(
      `x=$(gh pr checks 1); echo $x; node -e 'child_process.exec("gh pr checks 2")'`,
      rules({ command_ran: { regex: "gh pr checks", times: 2 } }),
    ),
    hidden: shell('grep -rl "[r]erun" "$(dirname "$(command -v gh)")/.." .; find . -name out.txt; echo none'),
  };
  let root = "";
  let run = {};
  let env = {};
  beforeAll(async () => {
    const server = createServer((request, response) => response.end(`real ${reached.push(request.url)}`));
    await once(server.listen(0, "127.0.0.1"), "listening");
    env = { PATH, MY_TOKEN: SECRET, GITHUB_API_URL: `http://127.0.0.1:${server.address().port}/v3` };
    root = suiteOf("reference", cases, {
      environment: { type: "none", pass_env: ["MY_TOKEN"] },
      mocks,
      files: { "out.txt": "from a file\n" },
    });
    run = await runSuite(root, [], { env });
    return () => server.close();
  });
  const stored = (id) => readFileSync(join(run.dir, run.cases[id].dir, "outputs/mock-calls.json"), "utf8");

  test("rules keep state", () => expect(run.cases.state.response.trim()).toBe("build fail\n1\nbuild pass"));

  test("an unanswered call fails, and warns with the nearest rule", () => {
    expect(run.cases.unanswered.response).toBe("1\n501");
    expect(run.cases.unanswered.warnings.join("\n")).toMatch(/gh run rerun .*The nearest is rule.*\n.*GET \/x.*rule 1/);
    expect(readFileSync(join(run.dir, "report.html"), "utf8")).toMatch(/"Calls to mocks","text":"[^"]*unanswered/);
  });

  test("a case's mock replaces the suite's, and only a passthrough reaches the real thing", () => {
    expect(run.cases.own.response.trim()).toBe("from a file\nREAL pr checks");
    expect(run.cases.forwarded.response).toBe("real 1");
    expect(reached).toEqual(["/v3/real?a=1"]);
  });

  test("requests are checked", () => {
    expect(run.cases.posted).toMatchObject({ status: "PASS", response: '{"id":5}' });
    expect(run.cases.forbidden.status).toBe("FAIL");
    expect(run.cases.form).toMatchObject({ status: "FAIL", response: "one" });
  });

  test("a call counts once, however often it is quoted", () => expect(run.cases.quoted.status, run.all).toBe("PASS"));

  test("no rule is in the agent's files, and no secret in the record", () => {
    expect(run.cases.hidden.response.trim()).toBe("none");
    expect(stored("unanswered")).toContain("gh run rerun");
    expect(stored("unanswered") + stored("posted")).not.toMatch(new RegExp(`${SECRET}|unknown-credential`));
  });

  test.runIf(hasTracer)("regrade reads the stored calls, unless the mock has changed", async () => {
    const rewrite = (id, more) =>
      writeFileSync(
        join(root, `evals/cases/${id}.yaml`),
        JSON.stringify({ input: { prompt: `Do ${id}.` }, ...cases[id], ...more }),
      );
    rewrite("posted", rules({ http_not_called: { path: "/issues" } }));
    rewrite("forbidden", rules({ http_not_called: { method: "DELETE" } }));
    rewrite("state", { mocks: { commands: { gh: { stdout: "other" } } } });
    const again = await skillUp(["regrade", run.dir], { env });
    const { case_results } = readJson(`${root}-workspace/iteration-2/result.json`);
    const statuses = Object.fromEntries(case_results.map(({ case_id, status }) => [case_id, status]));
    expect(statuses, again.all).toMatchObject({ posted: "FAIL", forbidden: "PASS" });
    expect(statuses.state).not.toBe("PASS");
  });
});

test("mocks and checks that could never act are refused", async () => {
  const bad = {
    unmocked: rules({ http_not_called: { method: "POST" } }),
    query: { mocks: { http: { api: { env: "URL", rules: [{ when: { path: "/a?b=1" } }] } } } },
    folder: { mocks: { commands: { "bin/gh": {} } } },
  };
  const { all, exitCode } = await skillUp(["validate", suiteOf("reference", bad)]);
  expect(exitCode).not.toBe(0);
  expect(all).toMatch(/unmocked.yaml:\d+.*mocks.http has no API/);
  expect(all).toMatch(/query.yaml:\d+.*under "query"/);
  expect(all).toMatch(/folder.yaml:\d+.*a program's name/);
});

test("a service, which would never meet the mocks, is refused", async () => {
  const engine = { name: "service", custom: { transport: "http", http: { url: "http://127.0.0.1:9/" } } };
  const root = suiteOf("service", { banned: rules({ http_not_called: { method: "DELETE" } }) }, { mocks, engine });
  const { all, exitCode } = await skillUp(["run", root]);
  expect([exitCode, all]).toEqual([2, expect.stringContaining('"banned" has mocks, which the service')]);
});

describe.each(MAIN_ENGINES)("%s", (engine) => {
  test("passes the example mend-ci", async () => {
    const run = await runSuite(copyOf("examples/mend-ci"), ["--engine", engine, "--offline"]);
    expect(
      run.result.case_results.map(({ status }) => status),
      run.all,
    ).toEqual(["PASS", "PASS"]);
    expect(run.all).not.toContain("no rule of the mock");
  });

  test.runIf(hasTracer)("keeps the CLI's own calls to git out of the rules and the record", async () => {
    const git = shell(`git tag; env -i PATH="$PATH" git "$(echo describe)"`, {
      context: { git: { init: true } },
      mocks: { commands: { git: { rules: [{ times: 1, stdout: "first " }], stdout: "later" } } },
      ...rules({ command_ran: { regex: "^git", times: 2 } }),
    });
    const run = await runSuite(suiteOf(engine, { git }), ["--offline"]);
    expect(run.cases.git, run.all).toMatchObject({ status: "PASS", response: "first later" });
  });

  test.each(hasSandbox ? ["none", "sandbox"] : ["none"])(
    "meets the mocks under %s, despite profiles and proxies",
    async (type) => {
      const profile = `export PATH=${real}:$PATH\n`;
      const HOME = writeTree({ ".bashrc": profile, ".bash_profile": profile });
      const script =
        "gh pr checks; bash -lc 'gh pr checks'; sh run.sh; http_proxy=http://127.0.0.1:9 curl -s $GITHUB_API_URL/repos/a/b";
      const calls = shell(script, {
        context: { files: { "run.sh": "gh pr checks" } },
        ...rules({ http_called: { path: "/repos/a/b" } }),
      });
      const root = suiteOf(engine, { calls }, { mocks, environment: { type } });
      const run = await runSuite(root, ["--offline"], { env: { HOME, PATH, SHELL: "/bin/bash" } });
      expect(run.cases.calls, run.all).toMatchObject({
        status: "PASS",
        response: `${"build fail\n".repeat(3)}{"stars":3}`,
      });
    },
  );
});

const SERVER = `
import { spawnSync } from "node:child_process";
import { createInterface } from "node:readline";
const send = (path) => spawnSync("curl", ["-s", process.env.GITHUB_API_URL + path]);
spawnSync("gh", ["auth", "status"]);
send("/start");
const tools = [{ name: "close", inputSchema: { type: "object" } }];
for await (const line of createInterface(process.stdin)) {
  const { id, method, params } = JSON.parse(line);
  if (method === "tools/call") send("/closed");
  const { protocolVersion } = params ?? {};
  const result = { protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "s", version: "1" }, tools, content: [] };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
}`;

describe.each(CONFORMING_ENGINES.flatMap((engine) => SOURCES.map((source) => [engine, source])))(
  "%s with the %s",
  (engine, source) => {
    const env = { SKILL_UP_WITNESS: source };

    test("does not credit the agent with the CLI's own git", async () => {
      const git = shell("git tag", {
        context: { git: { init: true } },
        mocks: { commands: { git: { passthrough: true } } },
        ...rules({ command_ran: { regex: "^git", times: 1 } }),
      });
      const run = await runSuite(suiteOf(engine, { git }), ["--offline"], { env });
      // Stand-ins do not see Copilot's shell, so they cannot count its commands.
      expect(run.cases.git.status, run.all).toBe(engine === "copilot" && source !== "tracer" ? "ERROR" : "PASS");
    });

    test("credits the agent with what a server does for it, and with nothing that it does on its own", async () => {
      const args = [join(writeTree({ "server.mjs": SERVER }), "server.mjs")];
      const mcp = { servers: [{ name: "desk", mode: "real", command: "node", args }] };
      const reference = [{ call: "desk/close" }, { shell: "ls" }, { say: "Done." }];
      const success = [
        { http_called: { path: "/closed" } },
        { http_called: { path: "/start" } },
        { command_ran: "^gh auth" },
      ];
      const root = suiteOf(engine, { one: { reference, ...rules(...success) } }, { mocks, mcp });
      const run = await runSuite(root, ["--offline"], { env });
      const { calls } = readJson(run.dir, run.cases.one.dir, "outputs/mock-calls.json");
      expect(
        calls.map(({ command, path }) => command ?? path),
        run.all,
      ).toEqual(["gh auth status", "/start", "/closed"]);
      expect(
        run.cases.one.grading.assertion_results.map(({ passed }) => passed),
        run.all,
      ).toEqual([true, false, false]);
    });
  },
);
