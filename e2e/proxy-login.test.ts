import { once } from "node:events";
import { createServer as createTcpServer } from "node:net";
import { join } from "node:path";
import { createServer as createTlsServer } from "node:tls";
import { expect, test } from "vitest";
import { mockAuthority } from "../src/runtime/network/certificates.js";
import { writeTree } from "./support/cli.js";
import { canCloseNetwork } from "./support/closed-world.js";
import { plainSuite, RUNTIMES } from "./support/confined.js";
import { CONFORMING_ENGINES, runSuite, suiteOf } from "./support/engine-suite.js";
import { FAKE_KEY, startModel } from "./support/model.js";
import { LOGIN, listen, pipeTo, startProxy } from "./support/proxy.js";
import { shellCase } from "./support/shell-suite.js";

const COUNT_LOGINS = "env | grep -c 'made-up-prox[y]'";
const FETCH = "curl -s -d sent http://plain.test/a; curl -sp http://tunnel.test/b";

async function answer(script, env, environment = {}) {
  const suite = plainSuite(
    { a: shellCase(script, { expect: {} }) },
    { env, settings: { environment: { type: "none", ...environment } } },
  );
  const { all } = await suite.run("--trust");
  return suite.result().case_results[0].response ?? all;
}

test.for(RUNTIMES)("set-up, the agent and a judge use a proxy and never see its login: %s", async (runtime) => {
  const proxy = await startProxy();
  const script = `echo $(${COUNT_LOGINS}; ${FETCH})`;
  const seen = "0 plain.test/a sent tunnel.test/b";
  const judge = { type: "script", script_path: "evals/judge.sh" };
  const suite = plainSuite(
    { a: shellCase(`cat seen; ${script}`, { expect: {}, judge }) },
    {
      env: { http_proxy: proxy.url, HTTPS_PROXY: proxy.url, npm_config_proxy: proxy.url.replace("http://", "") },
      settings: { environment: { type: "none", setup_steps: [{ run: `${script} > seen` }] } },
      files: { "evals/judge.sh": `[ "$(${script})" = "${seen}" ]` },
    },
  );
  const { all } = await suite.run("--runtime", runtime);
  expect(suite.result().case_results[0], all).toMatchObject({ status: "PASS", response: `${seen}\n${seen}` });
  expect(proxy.log).toEqual(Array(3).fill(["POST http://plain.test/a", "CONNECT tunnel.test:80"]).flat());
});

test("a request without the forwarder's own login never reaches the proxy", async () => {
  const proxy = await startProxy();
  const tries = ["", "skill-up:wrong@"].flatMap((login) => [
    `curl -so /dev/null -w '%{http_code} ' -x "${login}\${http_proxy#*@}" http://plain.test`,
    `curl -spo /dev/null -w '%{http_connect} ' -x "${login}\${http_proxy#*@}" http://tunnel.test`,
  ]);
  expect(await answer(`echo $(${tries.join("; ")})`, { http_proxy: proxy.url })).toBe("407 407 407 407");
  expect(proxy.log).toEqual([]);
});

test("a program that waits to be asked for the login, as git does, gets through", async () => {
  const proxy = await startProxy();
  const script = `echo $(${FETCH.replaceAll("curl", "curl --proxy-anyauth")})`;
  expect(await answer(script, { http_proxy: proxy.url })).toBe("plain.test/a sent tunnel.test/b");
});

test("the proxy's refusal of a wrong login is passed back, and a proxy that is down gives no answer", async () => {
  const { url } = await startProxy();
  const script = `echo $(curl -sw '%{http_code} ' http://a.test; curl -spw '%{http_connect}' http://a.test)`;
  expect(await answer(script, { http_proxy: url.replace("ann", "bob") })).toBe("407 407");
  expect(await answer(script, { http_proxy: url.replace(/\d+$/, "9") })).toBe("000 000");
});

test("pass_env gives programs the proxy as it is", async () => {
  const { url } = await startProxy();
  expect(await answer(COUNT_LOGINS, { http_proxy: url }, { pass_env: ["http_proxy"] })).toBe("1");
});

test.skipIf(!canCloseNetwork)("a closed network gets no forwarder", async () => {
  const proxy = await startProxy();
  const environment = { type: "sandbox", network_policy: "deny_all" };
  const script = `${FETCH}; env | grep -c skill-up:.*@`;
  expect(await answer(`echo $(${script})`, { http_proxy: proxy.url, ALL_PROXY: proxy.url }, environment)).toBe("0");
  expect(proxy.log).toEqual([]);
});

test("a proxy behind TLS is trusted by the user's own certificates", async () => {
  const proxy = await startProxy();
  const authority = await mockAuthority();
  const port = await listen(createTlsServer(authority.issue("localhost"), (client) => pipeTo(client, proxy.port)));
  const http_proxy = `https://${LOGIN}@localhost:${port}`;
  const SSL_CERT_FILE = join(writeTree({ "ca.pem": authority.certificate }), "ca.pem");
  const script = `echo $(${COUNT_LOGINS}; ${FETCH})`;
  expect(await answer(script, { http_proxy })).toBe("0");
  expect(await answer(script, { http_proxy, SSL_CERT_FILE })).toBe("0 plain.test/a sent tunnel.test/b");
});

test("a SOCKS proxy gets its login, and programs do not", async () => {
  const { site } = await startProxy();
  const logins = [];
  const socks = createTcpServer(async (client) => {
    const reply = async (...bytes) => {
      const [received] = await once(client, "data");
      client.write(Buffer.of(...bytes));
      return received.toString();
    };
    await reply(5, 2);
    logins.push(await reply(1, 0));
    await reply(5, 0, 0, 1, 0, 0, 0, 0, 0, 0);
    pipeTo(client, site);
  });
  const ALL_PROXY = `socks5h://${LOGIN}@127.0.0.1:${await listen(socks)}`;
  const refused = ["", "skill-up:wrong@"].map(
    (login) => `curl -sx "socks5h://${login}\${ALL_PROXY#*@}" http://no.test`,
  );
  const script = `echo $(${COUNT_LOGINS}; ${refused.join("; ")}; curl -s http://socks.test/a)`;
  expect(await answer(script, { ALL_PROXY })).toBe("0 socks.test/a");
  expect(logins).toEqual(["\x01\x03ann\x0fmade-up-proxy@1"]);
});

test.for(CONFORMING_ENGINES)("%s reaches its model through a proxy whose login its commands lack", async (name) => {
  const model = await startModel([{ shell: `echo $(${COUNT_LOGINS})` }, "{{result}}"]);
  const proxy = await startProxy(new URL(model.url).port);
  const far = Object.entries(model.env).map(([key, value]) => [key, value.replace(model.url, "http://model.test")]);
  const env = { ...Object.fromEntries(far), HTTP_PROXY: proxy.url, HTTPS_PROXY: proxy.url };
  const args = ["opencode", "qwen_code"].includes(name) ? ["--model", "openai/test-model"] : [];
  const { cases, all } = await runSuite(suiteOf(name, { a: {} }), args, { env });
  expect(cases.a.response, all).toBe("0");
  expect(proxy.log.join()).toContain("model.test");
  expect(JSON.stringify(model.requests.at(-1).headers)).toContain(FAKE_KEY);
});

test("a proxy in Claude Code's own settings keeps its login too", async () => {
  const model = await startModel([{ shell: `echo $(${COUNT_LOGINS})` }, "{{result}}"]);
  const proxy = await startProxy(new URL(model.url).port);
  const stored = { HTTP_PROXY: proxy.url, HTTPS_PROXY: proxy.url };
  const HOME = writeTree({ ".claude/settings.json": JSON.stringify({ env: stored }) });
  const env = { HOME, ANTHROPIC_BASE_URL: "http://model.test", ANTHROPIC_API_KEY: FAKE_KEY };
  const { cases, all } = await runSuite(suiteOf("claude_code", { a: {} }), [], { env });
  expect(cases.a.response, all).toBe("0");
  expect(proxy.log.join()).toContain("model.test");
});
