import { accessSync, chmodSync, constants, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { tryTo } from "../src/base/files/try-to.js";
import { AS_NEW_USER, cleanEnv, readJson, skillMd, skillUp, writeTree } from "./support/cli.js";
import { hasSandbox, makeOutsideHome, plainSuite } from "./support/confined.js";
import { shellCase, statuses } from "./support/shell-suite.js";

const isWritable = (folder) => tryTo(() => accessSync(folder, constants.W_OK) ?? true);
const OTHER_SUITE = {
  "team/other/SKILL.md": skillMd("other"),
  "team/other/evals/eval.yaml": "PRIVATE",
  "team/other-workspace/iteration-1/result.json": "PRIVATE",
};
const listAnswers = (suite) =>
  Object.fromEntries(suite.result().case_results.map(({ configuration, response }) => [configuration, response]));

describe.skipIf(!hasSandbox)("outside the home and the repository", () => {
  test("only the system shows, and a failure names the file that it missed", async () => {
    const top = writeTree({ ...OTHER_SUITE, "data/table.csv": "PRIVATE" }, makeOutsideHome());
    const cases = {
      search: `test -r /etc/passwd && ! grep -rs . ${top} && echo ok`,
      write: "! mkdir /new && ! touch /var/tmp/new && echo ok",
      missed: `cat ${top}/data/table.csv`,
    };
    const suite = plainSuite(cases, { dir: join(top, "demo") });
    const { all } = await suite.run();
    expect(
      Object.keys(cases).filter((id) => statuses(suite.result())[id] === "PASS"),
      all,
    ).toEqual(["search", "write"]);
    expect(all).toContain(`the sandbox hides ${top}/data/table.csv. To read it, add it to environment.expose`);
  });

  test("tools show, by PATH and by the user's variables, and nothing beside them", async () => {
    const reads = (path) => `#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/${path}"\n`;
    const top = writeTree(
      {
        "conda/bin/snake": reads("../lib/word"),
        "conda/lib/word": "a",
        "conda/notes": "PRIVATE",
        "brew/Cellar/beer/1/bin/beer": reads("../../../../opt/hops/word"),
        "brew/opt/hops/word": "b",
        "brew/bin/brew": "",
        "mini/condabin/conda": reads("../envs/one/word"),
        "mini/envs/one/word": "z",
        "mini/.condarc": "PRIVATE",
        "jdk/word": "c",
        "jdk/.env": "PRIVATE",
        "modules/word.js": "console.log('d')",
        "chrome/chrome": reads("word"),
        "chrome/word": "e",
        "demo/scripts/word": "f",
      },
      makeOutsideHome(),
    );
    symlinkSync("../Cellar/beer/1/bin/beer", join(top, "brew/bin/beer"));
    const script = `echo ok $(conda; snake; beer; cat $JAVA_HOME/word; node -e 'require("word")'; $CHROME_BIN; cat $PYTHONPATH/word; grep -rs PRIVATE ${top})`;
    const suite = plainSuite({ a: script }, { dir: join(top, "demo") });
    const env = {
      PATH: `${top}/mini/condabin:${top}/conda/bin:${top}/brew/bin:${cleanEnv().PATH}`,
      JAVA_HOME: `${top}/jdk`,
      NODE_PATH: `${top}/nowhere:${top}/modules`,
      CHROME_BIN: `${top}/chrome/chrome`,
      PYTHONPATH: `${top}/demo/scripts`,
    };
    const { all } = await suite.cli(["run", suite.root, "--baseline"], { env });
    expect(listAnswers(suite), all).toEqual({ with_skill: "ok zabcd ef", without_skill: "ok zabcd e" });
  });

  test.skipIf(!isWritable("/opt"))("a program in a system folder may lead out of the system", async () => {
    const files = { "bin/tool": '#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/../lib/word"\n', "lib/word": "ok" };
    const [install, folder] = [writeTree(files, makeOutsideHome()), makeOutsideHome("/opt")];
    symlinkSync(join(install, "bin/tool"), join(folder, "tool"));
    const { exitCode, all } = await plainSuite({ a: "tool" }, { env: { PATH: `${folder}:${cleanEnv().PATH}` } }).run();
    expect(exitCode, all).toBe(0);
  });

  test.for([
    ["on PYTHONPATH", "/var/tmp"],
    ["of the system", "/opt"],
  ])(
    "in a folder %s, other suites are hidden, and a baseline has only the declared files",
    async ([, parent], { skip }) => {
      skip(!isWritable(parent));
      const top = writeTree({ ...OTHER_SUITE, notes: "x" }, makeOutsideHome(parent));
      const script = `cd ${top}; echo ok $(find . -type f -size +0 ! -name SKILL.md | sort)`;
      const suite = plainSuite(
        { a: shellCase(script, { depends_on: ["data/table.csv"] }) },
        {
          dir: join(top, "mine/demo"),
          files: { "data/table.csv": "x", "data/tool.py": "x" },
          env: { PYTHONPATH: parent === "/opt" ? undefined : top },
        },
      );
      const { all } = await suite.run("--baseline");
      expect(listAnswers(suite), all).toEqual({
        with_skill: "ok ./mine/demo/data/table.csv ./mine/demo/data/tool.py ./notes",
        without_skill: "ok ./mine/demo/data/table.csv ./notes",
      });
    },
  );

  describe("a program", () => {
    const install = () => {
      const files = {
        ...OTHER_SUITE,
        "team/other/evals/judge.js": "PRIVATE",
        "team/package.json": '{"type":"module","dependencies":{"core":"*"}}',
        "team/dist/main.js": `#!/usr/bin/env node\nimport "./search.js"; import o from "dep"; import k from "core"; console.log(o + k)`,
        "team/dist/search.js": `import { spawnSync } from "node:child_process";
          process.stdout.write(spawnSync("grep", ["-rsl", "PRIVAT[E]", new URL("../..", import.meta.url).pathname]).stdout)`,
        "team/lib/.env": "PRIVATE",
        "team/tests/answer.js": "PRIVATE",
        "team/notes.txt": "PRIVATE",
        "team/mine.js": "PRIVATE",
        "node_modules/dep/index.js": "module.exports = 'o'",
        "core/index.js": "module.exports = 'k'",
        "py/agent.py": "from words import word; print(word)",
        "py/words/__init__.py": "word = open(__path__[0] + '/word.txt').read()",
        "py/words/word.txt": "ok",
        "venv/pyvenv.cfg": "",
        "venv/bin/activate": "",
        "unrelated/tool.js": "PRIVATE",
      };
      const top = writeTree(files, makeOutsideHome());
      writeTree({ "venv/lib/python3/site-packages/words.pth": `${top}/py\n` }, top);
      chmodSync(join(top, "team/mine.js"), 0o600);
      symlinkSync("../core", join(top, "node_modules/core"));
      symlinkSync("../../team/dist/main.js", join(top, "venv/bin/tool"));
      return top;
    };

    test.for([
      ["is the command", (top) => ({ command: `${top}/team/dist/main.js` })],
      ["is an argument", (top) => ({ command: "node", args: [`${top}/team/dist/main.js`] })],
      ["is in Python", (top) => ({ command: "python3", args: [`${top}/py/agent.py`] })],
      ["is linked on PATH", () => ({ command: "sh", args: ["-c", "tool"] }), true],
      ["is an editable install", (top) => ({ command: "sh", args: ["-c", `cat ${top}/py/words/word.txt`] }), true],
    ])("that %s gets its modules and nothing else, unasked", async ([, describeLocal, isOnPath]) => {
      const top = install();
      const env = isOnPath ? { PATH: `${top}/venv/bin:${cleanEnv().PATH}` } : {};
      const suite = plainSuite({ a: "Go." }, { custom: { local: describeLocal(top) }, env });
      const { exitCode, all } = await suite.run();
      expect(exitCode, all).toBe(0);
      expect(listAnswers(suite)).toEqual({ with_skill: "ok" });
    });

    test.for(["team/mine.js", "team/notes.txt", "team/other/evals/judge.js"])(
      "is given %s only by consent",
      async (file) => {
        const local = { command: "cat", args: [join(install(), file)] };
        const { exitCode, all } = await plainSuite({ a: "Go." }, { custom: { local } }).run();
        expect([exitCode, all]).toEqual([2, expect.stringContaining(file)]);
      },
    );

    test("that lacks a module is told of environment.expose", async () => {
      const { all } = await plainSuite({ a: `cd /; node -e 'require("dep")'` }).run();
      expect(all).toContain("the sandbox may hide the module");
    });
  });

  test("a command line that names a folder there needs consent, and exposing / shows the whole machine", async () => {
    const top = writeTree({ note: "ok" }, makeOutsideHome());
    const custom = { local: { command: "/bin/sh", args: ["-c", "${prompt}", top, "/dev/null", "/etc/passwd"] } };
    const asked = await plainSuite({ a: `cat ${top}/note` }, { custom }).run();
    expect([asked.exitCode, asked.all.match(/^ +- .*/gm)]).toEqual([2, [expect.stringContaining(top)]]);
    const settings = { environment: { type: "sandbox", expose: ["/"] } };
    const script = `test "$(cat /proc/1/comm)" = bwrap && ! touch ${top}/new && cat ${top}/note`;
    const { exitCode, all } = await plainSuite({ a: script }, { settings }).run("--trust");
    expect(exitCode, all).toBe(0);
  });
});

describe.skipIf(!hasSandbox)("a baseline that must have the skill's code in reach", () => {
  test("is undecided if it reads or runs that code, and not if it uses what the suite gives it", async () => {
    const help = Array.from({ length: 30 }, (_, index) => `--option-${index} sets a thing`).join("\n");
    const fill = "#!/bin/sh\n# Fills the form in, as only this skill knows how.\necho filled\n";
    const root = writeTree({
      "SKILL.md": skillMd("demo"),
      "bin/tool": `#!/bin/sh\ncat <<END\n${help}\nEND\n`,
      "scripts/fill.sh": fill,
      "evals/eval.yaml": {
        schema_version: "v1alpha1",
        engine: { name: "claude_code" },
        environment: { type: "sandbox", path: ["bin"] },
      },
    });
    const find = { shell: 'dirname "$(dirname "$(command -v tool)")" | tr -d "\\n"' };
    const cases = {
      help: [{ shell: "tool" }],
      "full-path": [find, { shell: "{{result}}/bin/tool; ls {{result}}" }],
      hidden: [find, { shell: "cat {{result}}/SKILL.md || true" }],
      fixture: [{ shell: "cat scripts/fill.sh" }],
      declared: [find, { shell: "{{result}}/scripts/fill.sh" }],
      "reads-program": [{ shell: 'cat "$(command -v tool)"' }],
      "reads-all": [find, { shell: "cat {{result}}/scripts/*" }],
      runs: [find, { shell: "cd {{result}}/scripts && sh fill.sh" }],
    };
    for (const [id, steps] of Object.entries(cases)) {
      const spec = shellCase("Go.", {
        context: { files: { "scripts/fill.sh": fill } },
        depends_on: id === "declared" ? ["scripts/fill.sh"] : [],
        reference: [...steps, { say: "ok" }],
      });
      writeTree({ [`evals/cases/${id}.yaml`]: spec }, root);
    }
    const { all } = await skillUp(["run", root, "--engine", "reference", "--baseline"], { env: AS_NEW_USER });
    expect(all).toContain("contaminated");
    const result = readJson(`${root}-workspace/iteration-1/result.json`);
    expect(new Set(Object.values(statuses(result))), all).toEqual(new Set(["PASS"]));
    expect(statuses(result, "without_skill"), all).toEqual({
      help: "PASS",
      "full-path": "PASS",
      hidden: "PASS",
      fixture: "PASS",
      declared: "PASS",
      "reads-program": "contaminated",
      "reads-all": "contaminated",
      runs: "contaminated",
    });
    expect(JSON.stringify(result)).toMatch(
      /this baseline read or ran the skill's code.*Move that program out of the skill/,
    );
  });
});
