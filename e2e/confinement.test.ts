import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { execaSync } from "execa";
import { beforeAll, describe, expect, test } from "vitest";
import { AS_NEW_USER, cleanEnv, skillUp, tempDir, writeTree } from "./support/cli.js";
import { hasSandbox, makeOutsideHome, plainSuite, runBaseline } from "./support/confined.js";
import { runSuite, suiteOf } from "./support/engine-suite.js";
import { startModel } from "./support/model.js";
import { shellCase, statuses } from "./support/shell-suite.js";

const hasPip = !execaSync("python3", ["-m", "pip", "--version"], { env: cleanEnv(), extendEnv: false, reject: false })
  .failed;
const prints = (word) => `#!/bin/sh\necho ${word}\n`;
const reads = (path) => `#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/${path}"\n`;

describe.skipIf(!hasSandbox)("with no flag", () => {
  const secrets = [
    ".ssh/id",
    ".cargo/credentials.toml",
    ".local/share/keyrings/login",
    ".local/share/greet/auth.json",
    ".nvm/versions/node/v1/etc/npmrc",
    ".pyenv/credentials.json",
    ".cloud/config.yml",
    "scripts/.env",
    "project/.env",
    "share/notes",
  ];
  const HOME = writeTree({
    ...Object.fromEntries(secrets.map((path) => [path, "PRIVATE"])),
    ".gitconfig": "[user]\nname = A User\nemail = a@example.com\n[http]\nextraHeader = PRIVATE\n",
    ".pyenv/shims/snake": '#!/bin/sh\nexec ~/.pyenv/versions/1/bin/snake "$@"\n',
    ".pyenv/versions/1/bin/snake": prints("ok"),
    ".nvm/versions/node/v1/bin/packer": reads("../lib/node_modules/packer/word"),
    ".nvm/versions/node/v1/lib/node_modules/packer/word": "ok",
    ".cargo/bin/cargo": "#!/bin/sh\nexec ~/.rustup/toolchains/stable/bin/cargo\n",
    ".rustup/toolchains/stable/bin/cargo": prints("ok"),
    ".local/bin/greet": reads("../share/greet/word"),
    ".local/share/greet/word": "ok",
    ".local/share/pipx/venvs/lint/bin/lint": reads("../lib/word"),
    ".local/share/pipx/venvs/lint/lib/word": "ok",
    ".cloud/bin/cloud": reads("../share/word"),
    ".cloud/share/word": "ok",
    "bin/mine": prints("ok"),
    "scripts/token": prints("ok"),
    "project/node_modules/.bin/built": reads("../built/word"),
    "project/node_modules/built/word": "ok",
  });
  symlinkSync("../share/pipx/venvs/lint/bin/lint", join(HOME, ".local/bin/lint"));
  const folders =
    ".pyenv/shims .nvm/versions/node/v1/bin .cargo/bin .local/bin .cloud/bin bin scripts project/node_modules/.bin .";
  const PATH = [...folders.split(" ").map((folder) => join(HOME, folder)), cleanEnv().PATH].join(":");
  const tools = ["snake", "packer", "cargo", "greet", "lint", "cloud", "mine", "token", "built"];
  const passing = {
    ...Object.fromEntries(tools.map((tool) => [tool, tool])),
    credentials: "grep -rs PRIVATE ~ || echo ok",
    write: "echo gone > ~/.ssh/id; echo x > ~/new; echo x > ~/bin/mine; echo ok",
    git: `git init -q . && git commit -q --allow-empty -m x && test "$(git log --format=%an)" = 'A User' && echo ok`,
  };
  const failing = {
    unread: "cat ~/share/notes",
    unwritten: "touch /var/tmp/plan.md",
    absent: "cat ~/nowhere",
    unmade: `node -e 'fs.promises.mkdir("/var/tmp/package", { recursive: true })'`,
  };
  const suite = plainSuite({ ...passing, ...failing }, { settings: { cases: { parallelism: 4 } } });
  let run = { all: "" };
  beforeAll(async () => {
    run = await suite.cli(["run", suite.root], { env: { HOME, PATH } });
  });
  const trial = (id) => suite.result().case_results.find(({ case_id }) => case_id === id);

  test.each(Object.keys(passing))("%s", (id) => expect(trial(id).status, run.all).toBe("PASS"));

  test("the home is as it was, and the header has no warning", () => {
    const contents = [".ssh/id", "bin/mine"].map((path) => readFileSync(join(HOME, path), "utf8"));
    expect([...contents, existsSync(join(HOME, "new"))]).toEqual(["PRIVATE", prints("ok"), false]);
    expect(run.all).not.toMatch(/ · unconfined$/m);
  });

  test("a failure names the path that was refused, and the remedy", () => {
    expect(run.all).toContain(`the sandbox hides ${HOME}/share/notes. To read it, add it to environment.expose`);
    expect(run.all).toMatch(/refused a write to \/var\/tmp\/plan\.md\. .*--runtime none/);
    expect(run.all).toContain("refused a write to /var/tmp/package.");
    expect(JSON.stringify(trial("absent"))).not.toContain("the sandbox");
  });

  test("git commits for a user with no identity, and the loader's variables act only inside", async () => {
    const outside = tempDir();
    const env = { LD_DEBUG: "files", LD_DEBUG_OUTPUT: join(outside, "log") };
    const script =
      'test "$LD_DEBUG" = files && unset LD_DEBUG && git init -q . && git commit -q --allow-empty -m x && echo ok';
    const own = plainSuite({ a: script }, { settings: { environment: { type: "none", env } } });
    const { exitCode, all } = await own.run();
    expect([exitCode, readdirSync(outside)], all).toEqual([0, []]);
  });

  test("a baseline runs the skill's programs, and finds none of its instructions", async () => {
    const { exitCode, all, baseline } = await runBaseline({ type: "none" });
    expect([exitCode, baseline], all).toEqual([0, "ok DECLARED"]);
  });

  test("in a folder that is shown, .env is empty, and for a baseline so is the skill", async () => {
    const project = makeOutsideHome();
    writeTree({ ".env": "DEPLOY_TOKEN=made-up-token-1234\n", notes: "x" }, project);
    const script = `cd ${project}; echo ok $(find .env notes demo/SKILL.md demo/tool.py -size +0)`;
    const own = plainSuite({ a: script }, { dir: join(project, "demo"), files: { "tool.py": "x" } });
    const { all } = await own.cli(["run", own.root, "--baseline"], { cwd: project, env: { PYTHONPATH: project } });
    const answers = own.result().case_results.map(({ configuration, response }) => [configuration, response]);
    expect(Object.fromEntries(answers), all).toEqual({
      with_skill: "ok notes demo/SKILL.md demo/tool.py",
      without_skill: "ok notes",
    });
  });

  test("a repository in a folder that is shown is hidden with its history, from a worktree too, but for its tools", async () => {
    const top = makeOutsideHome();
    const git = (...args) =>
      execaSync("git", ["-c", "user.name=a", "-c", "user.email=a@b.c", ...args], { cwd: join(top, "main") });
    writeTree({ "main/other/evals/answer": "x", "main/bin/tool": prints("ok"), beside: "x" }, top);
    for (const args of [
      ["init", "-q"],
      ["add", "-A"],
      ["commit", "-qm", "a"],
      ["worktree", "add", "-q", "../tree"],
    ])
      git(...args);
    const script = `cd ${top}; echo $(tool; find beside old */.git */other -type f)`;
    const own = plainSuite({ a: script }, { dir: join(top, "tree/demo") });
    const old = plainSuite({ a: script }, { dir: join(top, "old") });
    const { all } = await own.cli(["run", own.root, "--against", old.root, "--repeat", "1", "--trust"], {
      env: { PATH: `${top}/tree/bin:${cleanEnv().PATH}`, PYTHONPATH: top },
    });
    expect(
      own.result().case_results.map(({ response }) => response),
      all,
    ).toEqual(["ok beside", "ok beside"]);
  });

  test.skipIf(!hasPip)("pip installs a package beside the user's own, and leaves their home as it was", async () => {
    const ask = (code) => execaSync("python3", ["-c", code], { env: cleanEnv(), extendEnv: false }).stdout;
    const site = `.local/lib/python${ask("import sys; print('%d.%d' % sys.version_info[:2])")}/site-packages`;
    const home = writeTree({
      [`${site}/mine.py`]: "WORD = 'ok'\n",
      ".pyenv/shims/pip": '#!/bin/sh\nset -e\npython3 -m pip "$@"\n~/.pyenv/libexec/pyenv-rehash\n',
      ".pyenv/libexec/pyenv-rehash": "#!/bin/sh\ntouch ~/.pyenv/shims/new\n",
    });
    const files = {
      "fresh.py": "import mine\ndef main(): print(mine.WORD)\n",
      "fresh-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: fresh\nVersion: 1\n",
      "fresh-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
      "fresh-1.dist-info/entry_points.txt": "[console_scripts]\nfresh = fresh:main\n",
      "fresh-1.dist-info/RECORD": "",
    };
    const wheel = "fresh-1-py3-none-any.whl";
    const script = `python3 -m zipfile -c ${wheel} fresh* && pip install -q --no-index ${wheel} && fresh`;
    const own = plainSuite({ a: shellCase(script, { context: { files } }) });
    const env = { HOME: home, PATH: `${home}/.pyenv/shims:${cleanEnv().PATH}`, PIP_BREAK_SYSTEM_PACKAGES: "1" };
    const { exitCode, all } = await own.cli(["run", own.root], { env });
    expect([exitCode, readdirSync(join(home, site))], all).toEqual([0, ["mine.py"]]);
  });

  test("every command that runs a suite's code is confined", async () => {
    const outside = tempDir();
    const touch = (name) => `touch ${outside}/${name}`;
    const server = { name: "s", mode: "real", command: "sh", args: ["-c", touch("server")] };
    const judge = { type: "script", script_path: "evals/judge.sh" };
    const own = plainSuite(
      { a: shellCase(`${touch("agent")}; echo ok`, { judge, reference: [{ shell: touch("step") }, { say: "ok" }] }) },
      {
        files: {
          "evals/judge.sh": `${touch("judge")}; true\n`,
          "evals/triggers.json": JSON.stringify([{ query: touch("query"), should_trigger: true }]),
        },
      },
    );
    const served = plainSuite({ a: "echo ok" }, { settings: { mcp: { servers: [server] } } });
    expect((await own.run()).exitCode).toBe(0);
    writeTree({ "evals/judge.sh": `${touch("regrade")}; true\n` }, own.root);
    expect((await own.cli(["regrade", own.folder()])).exitCode).toBe(0);
    expect((await own.cli(["audit", own.root])).all).toContain("only repeats the prompt");
    expect((await own.cli(["shell", "a", own.root], { input: `${touch("shell")}; echo typed` })).all).toContain(
      "typed",
    );
    expect((await own.cli(["trigger", own.root, "--repeat", "1"])).all).toContain("cannot touch");
    expect((await own.cli(["ablate", own.root, "--repeat", "1"])).all).toContain("PASS");
    expect((await served.cli(["doctor", served.root])).all).toMatch(/problem +mcp s/);
    expect(readdirSync(outside)).toEqual([]);
  });

  test("a checkout's variables and an engine's kwargs show nothing more", async () => {
    const env = { SSL_CERT_DIR: join(HOME, ".ssh"), RUSTUP_HOME: join(HOME, "project") };
    const custom = {
      kwargs: { path: join(HOME, "share") },
      local: { command: "/bin/sh", args: ["-c", "${prompt}", "${kwargs.path}"] },
    };
    const own = plainSuite({ a: passing.credentials }, { custom, files: { ".skill-up.yaml": { env } } });
    const { exitCode, all } = await own.cli(["run"], { env: { HOME, PATH }, cwd: own.root });
    expect(exitCode, all).toBe(0);
  });

  test("a refused read is named also where the CLI's own tool leaves out the path", async () => {
    const file_path = join(HOME, "share/notes");
    const model = await startModel(({ step }) => (step === 0 ? { tool: "Read", input: { file_path } } : "No notes."));
    const root = suiteOf("claude_code", { a: { expect: { must_contain: ["PRIVATE"] } } });
    const { all } = await runSuite(root, [], { env: { ...AS_NEW_USER, ...model.env, HOME } });
    expect(all).toContain(`the sandbox hides ${file_path}.`);
  });

  test("Gemini CLI finds every file of its login", async () => {
    const files = ["oauth_creds.json", "google_accounts.json", "gemini-credentials.json"];
    const gemini = `#!/bin/sh\ncd "$GEMINI_CLI_HOME/.gemini" && cat ${files.join(" ")} >/dev/null && echo found >&2; exit 1\n`;
    const HOME = writeTree({
      "bin/gemini": gemini,
      ...Object.fromEntries(files.map((name) => [`.gemini/${name}`, "{}"])),
    });
    const env = { ...AS_NEW_USER, HOME, PATH: `${HOME}/bin:${cleanEnv().PATH}` };
    const { cases, all } = await runSuite(suiteOf("gemini_cli", { a: {} }), [], { env });
    expect(cases.a.error, all).toMatch(/: found$/);
  });

  test("--workspace is writable", async () => {
    const dir = tempDir();
    const own = plainSuite({ a: "cat /proc/1/comm > made; echo ok" });
    await own.run("--workspace", dir);
    expect(readFileSync(join(dir, "made"), "utf8")).toBe("bwrap\n");
  });
});

describe.skipIf(!hasSandbox)("who chooses the runtime", () => {
  const config = { runtime: "none" };
  const mine = () => ({ HOME: writeTree({ ".config/skill-up/config.yaml": config }) });
  const variable = { SKILL_UP_RUNTIME: "none" };
  test.each([
    ["the flag", "unconfined", { flags: ["--runtime", "none"] }],
    ["the variable", "unconfined", { env: variable }],
    ["the user's config", "unconfined", { env: mine() }],
    ["the variable over the config", "sandbox", { env: { ...mine(), SKILL_UP_RUNTIME: "sandbox" } }],
    ["not over a suite that asks for it", "sandbox", { env: variable, type: "sandbox" }],
    [
      "not a checkout",
      "sandbox",
      { files: { ".skill-up.yaml": { ...config, env: variable }, ".env": "SKILL_UP_RUNTIME=none" } },
    ],
  ])("%s", async (_, word, { flags = [], env, files, type = "none" }) => {
    const script = `test "$(cat /proc/1/comm)" ${word === "sandbox" ? "=" : "!="} bwrap && echo ok`;
    const suite = plainSuite({ a: script }, { files, settings: { environment: { type } } });
    const { all } = await suite.cli(["run", ...flags], { env, cwd: suite.root });
    expect(statuses(suite.result()), all).toEqual({ a: "PASS" });
    expect(all.includes(" · unconfined\n")).toBe(word === "unconfined");
  });

  test("a misspelt variable is an error", async () => {
    const { exitCode, stderr } = await skillUp(["run", plainSuite({ a: "true" }).root], {
      env: { SKILL_UP_RUNTIME: "off" },
    });
    expect([exitCode, stderr]).toEqual([2, expect.stringContaining("must be none, sandbox or docker")]);
  });
});
