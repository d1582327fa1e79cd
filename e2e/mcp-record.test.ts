import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { skillMd, skillUp, tempDir, writeTree } from "./support/cli.js";
import { runSuite, suiteOf } from "./support/engine-suite.js";
import { EVERYTHING, filesystemServer, QUIRKY } from "./support/servers.js";

const SAY = { say: "{{result}}" };
const env = { VAULT_PHRASE: "made-up-phrase-1234" };
const real = (name, server) => ({ name, mode: "real", ...server });
const resultsOf = (transcript) => transcript.flatMap((entry) => entry.tool_result ?? []);

/** Records a suite, then runs it again with each server's recording in its place. */
async function recordAndReplay(cases, servers, { files = {}, fixtureOf = (name) => `${name}.yaml` } = {}) {
  const root = suiteOf("reference", cases, { files, mcp: { servers } });
  const dir = join(root, "recorded");
  const live = await runSuite(root, ["--record-mcp", dir], { env });
  const mocks = servers.map(({ name }) => ({ name, mode: "mocked", config_ref: `recorded/${fixtureOf(name)}` }));
  const written = Object.fromEntries(readdirSync(dir).map((name) => [name, readFileSync(join(dir, name), "utf8")]));
  const copies = Object.fromEntries(Object.entries(written).map(([name, text]) => [`recorded/${name}`, text]));
  const replay = await runSuite(suiteOf("reference", cases, { files: copies, mcp: { servers: mocks } }), [], { env });
  return { live, replay, written };
}

test("server-everything and server-filesystem replay to the same verdicts, with no secret", async () => {
  const file = (tool, args) => ({ call: `files/${tool}`, args });
  const inWorkspace = (tail) => [{ shell: 'printf %s "$PWD"' }, file("list_directory", { path: `{{result}}${tail}` })];
  const cases = {
    passes: {
      context: { files: { "sub/a.txt": "old" } },
      reference: [
        { call: "everything/get-env" },
        { call: "everything/echo", args: { message: "{{params.message}} <<state.x>>" } },
        { call: "everything/echo", args: { message: `with ${env.VAULT_PHRASE}` } },
        { call: "everything/get-sum", args: { a: "one" } },
        { call: "everything/get-tiny-image" },
        { call: "everything/get-structured-content", args: { location: "Chicago" } },
        ...inWorkspace(""),
        ...inWorkspace("/sub"),
        file("list_directory", { path: "sub" }),
        file("read_text_file", { path: "sub/a.txt" }),
        file("write_file", { path: "sub/a.txt", content: "one\ntwo" }),
        file("read_text_file", { path: "sub/a.txt", head: 1 }),
        file("read_text_file", { path: "sub/a.txt" }),
        SAY,
      ],
      expect: { must_contain: ["one\ntwo"] },
    },
    fails: { reference: [{ call: "everything/get-sum", args: { a: 1, b: 2 } }, SAY], expect: { must_contain: ["4"] } },
  };
  const { live, replay, written } = await recordAndReplay(cases, [
    real("everything", { ...EVERYTHING, required_env: ["VAULT_PHRASE"] }),
    real("files", filesystemServer(".")),
  ]);
  const answers = (run) =>
    resultsOf(run.transcript("passes"))
      .filter(({ content }) => !content.endsWith("/workspace"))
      .map(({ content, status }) => [content, status]);
  for (const run of [live, replay])
    expect(run.cases, run.all).toMatchObject({ passes: { status: "PASS" }, fails: { status: "FAIL" } });
  expect(answers(live)).toHaveLength(13);
  expect(answers(replay)).toEqual(answers(live));
  expect(Object.keys(written)).toEqual(["everything.yaml", "files.yaml"]);
  expect(written["everything.yaml"]).toContain("VAULT_PHRASE");
  expect(written["everything.yaml"]).not.toContain(env.VAULT_PHRASE);
  expect(parse(written["files.yaml"]).tools.read_text_file.rules).toMatchObject([
    { when: { head: 1, path: "sub/a.txt" }, response: "one" },
    { when: { path: "sub/a.txt" }, times: 1, response: "old" },
    { when: { path: "sub/a.txt" }, response: "one\ntwo" },
  ]);
});

test("errors are recorded, a case with other answers gets its own file, and no one's file is replaced", async () => {
  const count = { call: "q/count" };
  const region = { call: "q/env", args: { name: "REGION" } };
  const cases = {
    a: { reference: [region, count, { call: "q/fault", args: { code: -32050 } }, SAY] },
    b: { reference: [count, count, count, SAY] },
    dies: { reference: [{ call: "q/die" }, SAY] },
    c: { reference: [region, SAY], mcp: { servers: [real("q", { ...QUIRKY, env: { REGION: "north" } })] } },
  };
  const { live, replay, written } = await recordAndReplay(cases, [real("q", QUIRKY)], {
    files: { "recorded/q.yaml": "mine" },
    fixtureOf: () => "q.recorded.yaml",
  });
  expect(Object.keys(written)).toEqual(["q.c.yaml", "q.recorded.yaml", "q.yaml"]);
  expect(live.cases.dies.warnings).toContainEqual(expect.stringMatching(/exited with code 3.*fatal: the database/s));
  expect(written["q.yaml"]).toBe("mine");
  expect(written["q.c.yaml"]).toContain("response: north");
  for (const run of [live, replay])
    expect(run.cases).toMatchObject({
      a: { response: "MCP error -32050: a fault of the server's own" },
      b: { response: "3" },
    });
});

test("a folder that cannot be written is refused before any agent starts", async () => {
  const root = suiteOf("reference", { a: { reference: [SAY] } }, { mcp: { servers: [real("q", QUIRKY)] } });
  writeTree({ taken: "" }, root);
  const run = await skillUp(["run", root, "--record-mcp", join(root, "taken/sub")]);
  expect(run).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("--record-mcp cannot write to") });
});

test("suites that record into one folder keep each other's files, in one command or in several", async () => {
  const cases = { a: { reference: [{ call: "q/env", args: { name: "REGION" } }, SAY] } };
  const [north, south] = ["north", "south"].map((name) =>
    suiteOf("reference", cases, {
      files: { "SKILL.md": skillMd(name) },
      mcp: { servers: [real("q", { ...QUIRKY, env: { REGION: name } })] },
    }),
  );
  const dir = tempDir();
  for (const roots of [[north, south], [north], [south], [north]])
    expect(await skillUp(["run", ...roots, "--record-mcp", dir])).toMatchObject({ exitCode: 0 });
  const files = readdirSync(dir, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".yaml"));
  const regionIn = (name) => parse(readFileSync(join(dir, name), "utf8")).tools.env.rules[0].response;
  expect(Object.fromEntries(files.map((name) => [name, regionIn(name)]))).toEqual({
    [join("demo", "q.yaml")]: "north",
    [join("demo-2", "q.yaml")]: "south",
    "q.yaml": "north",
    "q.recorded.yaml": "south",
  });
});
