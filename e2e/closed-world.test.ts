import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { tempDir } from "./support/cli.js";
import { canCloseNetwork, startOutside } from "./support/closed-world.js";
import { shellCase, shellSuite } from "./support/shell-suite.js";

const [outside, declaredService, otherService] = await Promise.all([startOutside(), startOutside(), startOutside()]);
const KEY = "sk-made-up-key-in-a-file-0123456789";

const curl = (url, flags = "") => `curl -sS -m 60 ${flags} ${url}`;
const direct = (url) => curl(url, "--noproxy '*'");
const node = (url) => `node -e 'fetch("${url}").then((reply) => reply.text()).then(console.log)'`;
const python = (url) => `python3 -c 'import urllib.request as u; print(u.urlopen("${url}").read().decode())'`;

describe.skipIf(!canCloseNetwork)("a shell agent under allow_declared", () => {
  const host = tempDir();
  // Each has the script, and the hosts that it must be refused.
  const cases = {
    "by-proxy": [`${curl("http://api.allowed.test/a", "-d sent")} | grep 'outside api.allowed.test sent'`],
    "by-tunnel": [`${curl("http://api.allowed.test:8443/b", "-p")} | grep outside`],
    "by-name": [`${direct("http://API.allowed.test./c")} | grep outside`],
    node: [`${node("http://a.b.wild.test/d")} | grep outside`],
    python: [`${python("http://a.wild.test/e")} | grep outside`],
    "declared-port": [`${node("http://db.test:5432/f")} | grep outside`],
    large: [`head -c 8000000 /dev/zero | ${direct("http://a.wild.test/g")} --data-binary @- | wc -c | grep -x 8000020`],
    "other-port": [`! ${curl("https://db.test")} && ! ${node("http://db.test")}`, "db.test:443", "db.test:80"],
    undeclared: [
      [curl("https://a.test"), curl("http://b.test"), node("https://c.test"), python("http://d.test:81")]
        .map((command) => `! ${command}`)
        .join(" && "),
      ...["a.test", "b.test", "c.test", "d.test:81"],
    ],
    "look-alike": [
      ["wild.test", "notwild.test", "api.allowed.test.other.test"]
        .map((name) => `! ${direct(`http://${name}`)}`)
        .join(" && "),
      ...["wild.test", "notwild.test", "api.allowed.test.other.test"],
    ],
    down: [`! ${curl("https://down.wild.test")}`],
    "declared-service": [`${curl(`http://localhost:${declaredService.port}/h`)} | grep outside`],
    "other-service": [
      `! ${curl(`http://127.0.0.1:${otherService.port}`)} && ! ${curl(`http://127.0.0.1:${otherService.port}`, "--noproxy ''")}`,
      `127.0.0.1:${otherService.port}`,
    ],
    interfaces: ['test "$(grep -c : /proc/net/dev)" = 1'],
    variables: ['test -z "$RUNNER_ONLY$MADE_UP_API_KEY" && test "$OF_SUITE $LANG" = "given C.UTF-8"'],
    "key-file": [
      `test -f ${host}/demo/SKILL.md && ! grep -rs '[s]${KEY.slice(1)}' ${host}/demo . "$SKILL_UP_SKILL_DIR"`,
    ],
  };
  const server = `require("http").createServer((_, to) => to.end("own")).listen(8080, () => console.log("up"))`;
  const mocked = "https://api.example.test/owner?by=";
  const clients = {
    "clients/curl": curl(`${mocked}curl`),
    "clients/direct": direct(`${mocked}direct`),
    "clients/node": node(`${mocked}node`),
    "clients/python": python(`${mocked}python`),
    "clients/plain": node("http://api.example.test/owner?by=plain"),
    "clients/env": curl("$API_URL/owner?by=env"),
  };
  const withServer = (script, more) =>
    shellCase(script, {
      setup_steps: [{ run: `node -e '${server}' >log 2>&1 & until test -s log; do sleep 0.1; done` }],
      ...more,
    });
  const suite = shellSuite(
    {
      ...Object.fromEntries(Object.entries(cases).map(([id, [script]]) => [id, `${script} && echo ok`])),
      "own-server": withServer(`${curl("http://localhost:8080")} | grep own && echo ok`),
      judged: withServer("echo ok", { judge: { type: "script", script_path: "evals/judge.sh" } }),
      mocked: {
        ...shellCase(
          `for get in ${["curl", "direct", "node", "python", "plain", "env"].join(" ")}; do sh clients/$get | grep "ada $get" || exit; done; echo ok`,
          { context: { files: clients } },
        ),
        mocks: { http: { api: { host: "API.example.test", env: "API_URL", response: "ada {{params.query.by}}" } } },
        judge: { type: "rule_based", success: [{ http_called: { mock: "api", path: "/owner", times: 6 } }] },
      },
      passthrough: shellCase("echo ok", { mocks: { http: { api: { host: "api.example.test", passthrough: true } } } }),
      "real-server": shellCase("echo ok", {
        mcp: { servers: [{ name: "remote", mode: "real", transport: "http", endpoint: "https://mcp.test/mcp" }] },
      }),
      "set-up": shellCase("echo ok", { setup_steps: [{ run: curl("https://set-up.test") }] }),
    },
    {
      dir: join(host, "demo"),
      settings: {
        environment: {
          type: "sandbox",
          expose: [host],
          env: { OF_SUITE: "given", LEDGER: "/dev/null" },
          network_policy: "allow_declared",
          allowed_egress: ["api.allowed.test", "*.wild.test", "db.test:5432", `localhost:${declaredService.port}`],
        },
        cases: { parallelism: 6 },
        report: { formats: ["json", "html", "junit", "markdown"] },
      },
      files: {
        ".env": `MADE_UP_API_KEY=${KEY}\n`,
        "evals/judge.sh": `${curl("http://localhost:8080")} && ! ${curl("https://judge.test")}\n`,
      },
      env: { ...outside.env, RUNNER_ONLY: "private" },
    },
  );
  let printed = "";
  beforeAll(async () => {
    printed = (await suite.cli(["run", suite.root], { cwd: suite.root })).all;
  });
  const resultOf = (id) => suite.result().case_results.find(({ case_id }) => case_id === id);

  test.each([...Object.entries(cases), ["own-server", [""]], ["mocked", [""]], ["judged", ["", "judge.test"]]])(
    "%s",
    (id, [, ...refused]) => {
      const { status, error, refused_hosts = [] } = resultOf(id);
      expect({ status, refused_hosts }, error).toEqual({ status: "PASS", refused_hosts: refused });
    },
  );

  test("nothing but the declared hosts was reached", () => {
    expect([...new Set(outside.tunnels)].sort()).toEqual([
      "a.b.wild.test:80",
      "a.wild.test:80",
      "api.allowed.test:80",
      "api.allowed.test:8443",
      "db.test:5432",
      "down.wild.test:443",
    ]);
    expect(declaredService.requests).toEqual([`localhost:${declaredService.port}/h`]);
    expect(otherService.requests).toEqual([]);
  });

  test("set-up is under the policy, and a declared host that is down is no refusal", () => {
    expect(resultOf("set-up")).toMatchObject({ error_kind: "setup", refused_hosts: ["set-up.test"] });
    expect(resultOf("down").warnings.join()).toMatch(/down\.wild\.test:443 is in allowed_egress, but .* answered 502/);
  });

  test.each(["passthrough", "real-server"])("the runner does not reach an undeclared host for a %s", (id) => {
    expect(resultOf(id)).toMatchObject({
      error_kind: "setup",
      error: expect.stringContaining("network_policy refuses"),
    });
  });

  test("the terminal and the reports name refused hosts beside the status", () => {
    const mark = "refused: a.test, b.test, c.test";
    expect(printed).toMatch(new RegExp(`PASS.*undeclared.*${mark}`));
    for (const name of ["report.html", "report.xml", "report.md"])
      expect(readFileSync(join(suite.folder(), name), "utf8"), name).toContain(mark);
  });
});

describe("a policy that cannot be enforced stops the run", () => {
  const environment = { type: "sandbox", network_policy: "deny_all" };
  const refusal = async (settings, ...flags) => {
    const suite = shellSuite({ one: "echo ok" }, { settings: { environment, ...settings } });
    const { exitCode, all } = await suite.run(...flags);
    expect([exitCode, suite.calls()]).toEqual([2, []]);
    return all;
  };

  test("--runtime none", async () => {
    expect(await refusal({}, "--runtime", "none")).toContain('cannot be enforced under "none"');
  });

  test("a mocked host on an open network", async () => {
    const suite = shellSuite({ one: shellCase("echo ok", { mocks: { http: { api: { host: "api.example.test" } } } }) });
    expect((await suite.run()).all).toMatch(/one\.yaml:\d+.*"host" needs environment.type: sandbox/);
    expect(suite.calls()).toEqual([]);
  });

  test.skipIf(!canCloseNetwork)("an agent behind a URL", async () => {
    const engine = { name: "remote", custom: { transport: "http", http: { url: "http://127.0.0.1:9" } } };
    expect(await refusal({ engine })).toContain("outside the sandbox");
  });

  test.skipIf(!canCloseNetwork)("a CLI that has a login and no key", async () => {
    expect(await refusal({ engine: { name: "claude_code" } })).toMatch(/own login cannot go.*ANTHROPIC_API_KEY/s);
  });
});
