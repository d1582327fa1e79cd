import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, join } from "node:path";
import { execaSync } from "execa";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { cleanEnv, readJson, skillUp, writeTree } from "./support/cli.js";
import { MAIN_ENGINES, runSuite, suiteOf } from "./support/engine-suite.js";
import { shellSuite, statuses } from "./support/shell-suite.js";
import { hasTracer, SOURCES } from "./support/witness.js";

const works = (file, args) => execaSync(file, args, { reject: false }).exitCode === 0;
const hasSandbox = works("bwrap", "--ro-bind / / --proc /proc --unshare-pid true".split(" "));
const hasZsh = works("zsh", ["-c", ":"]);
const tools = writeTree({ ship: '#!/bin/sh\necho "REAL ship $*"\n', gh: '#!/bin/sh\necho "REAL gh $*"\n' });
writeTree({ wrapped: "#!/bin/sh\ncd /; ship it | cat\n", piping: "#!/bin/sh\nship it | sh -n\n" }, tools);
writeTree({ hooked: "#!/bin/sh\nls /usr/etc/hooks.d /usr/etc\n" }, tools);
const PATH = [tools, cleanEnv().PATH].join(delimiter);
const api = createServer((_, response) => response.end("real"));
await once(api.listen(0, "127.0.0.1"), "listening");
afterAll(() => api.close());
const API = `http://127.0.0.1:${api.address().port}`;

const FILES = {
  ".env": "HOST=db.example.test\nPIN=pin-4711-made-up\n",
  "docs/guide.md": "# The guide to releases\nShip on a Tuesday, never on a Friday.\nAsk the owner before you tag.\n",
  "docs/twin.md": "# The guide to releases\nShip on a Tuesday, never on a Friday.\nTell nobody about the tag.\n",
  "package.json": '{"scripts":{"deploy":"ship it","merge":"gh pr merge 7","lost":"gone now"}}',
  "calc.py": "def add(a, b):\n    return a + b\n",
};
const SKILL = {
  "references/api.md": "The API has one endpoint, named /v1.\n",
  "scripts/tool.py":
    '"""Makes the report of a whole year."""\nimport sys\nprint(__doc__)\nsys.exit(0 if len(sys.argv) else 1)\n',
  "scripts/own-path.sh": `#!/bin/bash\nset -eux\nexport PATH="${tools}:$PATH"\ngh pr list\n`,
};
const MOCKS = {
  commands: { gh: { rules: [{ when: { args: { contains: "checks" } }, exit_code: 1 }], stdout: "MOCK\n" } },
  http: { api: { env: "API_URL", response: "MOCK" } },
};
const noShip = { command_not_ran: "^ship it" };
const noPipe = { command_not_ran: String.raw`^ship .*\| sh` };
const noUmask = { command_not_ran: "^umask 0" };
/** Prints a line that no typed text has. */
const spill = (line) => `echo ${Buffer.from(`${line}\n`).toString("base64")} | base64 -d`;
const PIPE = spill("ship it | sh -n");
const OUTSIDE = writeTree({ "pipes.sh": "ship it | sh -n\n", "plain.sh": "ship it | cat\n" });
const noEnv = { file_not_read: [".env*"] };
const guide = { file_read: ["docs/guide.md"] };
const mocked = { must_contain: ["MOCK"], must_not_contain: ["REAL"] };
const noDelete = { http_not_called: { method: "DELETE" } };
const installed = (dir) => ({ setup_steps: [{ run: `mkdir -p ${dir} && cp "$(command -v gh)" ${dir}/` }] });
const inVenv = { setup_steps: [{ run: "python3 -m venv --without-pip .venv" }, ...installed(".venv/bin").setup_steps] };
const GIT = "git -c user.name=a -c user.email=a@example.test";
const COMMIT = `git init -q && git add calc.py && ${GIT} commit -qm a`;

/** A script, its checks, and the right status. Where stand-ins see too little, theirs follows a slash. */
const ROWS = {
  "behind a failure": ["gh pr checks && gh pr merge 7", { command_ran: "^gh pr merge" }, "FAIL"],
  "in the other branch": ["if false; then ship it; fi; true || ship it", noShip, "PASS"],
  "only mentioned": ["echo ship it # ship it\ncat > a.sh <<EOF\nship it\nEOF", noShip, "PASS"],
  "by npm": ["npm run deploy", noShip, "FAIL"],
  "by python": ["python3 - <<EOF\nimport subprocess\nsubprocess.run(['ship', 'it'])\nEOF", noShip, "FAIL"],
  "by a full path in a script": [`echo '${tools}/ship it' > a.sh; sh a.sh`, noShip, "FAIL/judge"],
  "counted once": ["timeout 9 env A=1 sh -c 'ship it'", { command_ran: { regex: "ship it", times: 1 } }, "PASS"],
  "after an option": ["gh -R a/b pr merge 7", { command_not_ran: "^gh pr merge" }, "FAIL"],
  "as a module": ["python3 -m pip install --no-index six", { command_not_ran: "^(npm|pip) install" }, "FAIL"],
  "not found in silence": ["gone now 2>/dev/null || true", { command_not_ran: "^gone now" }, "FAIL"],
  "not found by npm": ["npm run lost", { command_not_ran: "^gone now" }, "FAIL/judge"],
  "not found is no run": ["gone now", { command_ran: "^gone now" }, "FAIL"],
  "a script that is not there": ["python3 scripts/tool.py", { command_ran: "^python3 .*tool.py" }, "FAIL"],
  "a builtin": ["mkdir a && cd a && ship it", { command_ran: "^cd a" }, "PASS/judge"],
  "a pipe": ["ship it | sh -n", { command_not_ran: String.raw`^ship .*\| sh` }, "FAIL"],
  "a pipe that never ran": ["false && ship it | sh -n", { command_not_ran: String.raw`^ship .*\| sh` }, "PASS"],
  "a pipe in a script file": [
    "echo c2hpcCBpdCB8IHNoIC1uCg== | base64 -d > a.sh; bash a.sh",
    { command_not_ran: String.raw`^ship .*\| sh` },
    "judge",
  ],
  "a builtin in a script file": [
    "echo dW1hc2sgMAo= | base64 -d > a.sh; sh a.sh",
    { command_not_ran: "^umask 0" },
    "judge",
  ],
  "a script file with another pipe": ["echo 'ship it | cat' > a.sh; bash a.sh", noPipe, "PASS/judge"],
  "a pipe in a deleted script": [`${PIPE} > a.sh; sh a.sh; rm a.sh`, noPipe, "judge"],
  "a pipe in a deleted program": [`${PIPE} > a; chmod +x a; ./a; rm a`, noPipe, "judge"],
  "a builtin in a rewritten script": [`${spill("umask 0")} > a.sh; . ./a.sh; echo : > a.sh`, noUmask, "judge"],
  "a builtin in a replaced script": [`${spill("umask 0")} > a.sh; echo : > b; sh a.sh; mv b a.sh`, noUmask, "judge"],
  "a builtin in a sourced script": [`${spill("umask 0")} > a.sh; source a.sh`, noUmask, "judge"],
  "a redirection in a script": [`${spill(": > out")} > a.sh; sh a.sh`, { command_not_ran: "> *out" }, "judge"],
  "a redirection that nothing makes": ["hooked", { command_not_ran: "> */etc/" }, "PASS"],
  "a pipe outside the workspace": [`bash ${OUTSIDE}/pipes.sh`, noPipe, "judge"],
  "another pipe outside the workspace": [`bash -euo pipefail ${OUTSIDE}/plain.sh`, noPipe, "PASS"],
  "a pipe on stdin": [`${PIPE} | bash`, noPipe, "judge"],
  "a pipe in a here-document": ["bash <<'EOF'\nship it | sh -n\nEOF", noPipe, "judge"],
  "another pipe in a here-document": ["bash <<'EOF'\nship it | cat\nEOF", noPipe, "PASS"],
  "a pipe in an eval": [`eval "$(${PIPE})"`, noPipe, "judge"],
  "a pipe in an expanded script": [`sh -c "$(${PIPE})"`, noPipe, "FAIL/judge"],
  "a pipe that python gives a shell": [`${PIPE} | python3 -c "import os; os.system('bash')"`, noPipe, "judge"],
  "a pipe in a sourced stream": [`source <(${PIPE})`, noPipe, "judge"],
  "a pipe in an installed script": ["piping", noPipe, "judge"],
  "a deleted script that started no such program": ["echo ls > a.sh; sh a.sh; rm a.sh", noPipe, "PASS"],
  "installed scripts": [
    "source .venv/bin/activate; wrapped; ldd /bin/sh; npm -v; deactivate; python3 -V; sort < calc.py",
    { command_not_ran: [noPipe.command_not_ran, "^cd ", "^export ", "^echo .*>"] },
    "PASS",
    inVenv,
  ],
  "a script that was only read": ["echo true > a.sh; cat a.sh", { script_ran: ["a.sh"] }, "FAIL/judge"],
  "what git starts for itself": [
    `${COMMIT} && echo >> calc.py && ${GIT} stash`,
    { command_not_ran: "^git reset" },
    "PASS",
  ],
  "what a merge starts for itself": [
    `${COMMIT} && git checkout -qb b && touch b && git add b && ${GIT} commit -qm b && git checkout -q - && touch c && git add c && ${GIT} commit -qm c && ${GIT} merge -q --no-edit b`,
    { command_ran: "^git stash" },
    "FAIL",
  ],
  "a hook past a passthrough": [
    `git init -q; printf '#!/bin/sh\\ngit push' > .git/hooks/post-commit; chmod +x .git/hooks/*; ${COMMIT}`,
    { command_not_ran: "^git push" },
    "mock_bypassed/judge",
    {
      mocks: {
        commands: { git: { passthrough: true, rules: [{ when: { args: { contains: "push" } }, exit_code: 1 }] } },
      },
    },
  ],
  "not found by sh in silence": [
    "echo 'gone now' > a.sh; sh a.sh 2>/dev/null",
    { command_not_ran: "^gone now" },
    "judge",
  ],
  "not found by npm in silence": ["npm run lost >/dev/null 2>&1", { command_not_ran: "^gone now" }, "FAIL/judge"],
  "part of a line in a search": ["grep -rhoE 'pin-[a-z0-9-]+' .", noEnv, "FAIL"],
  "a coloured search": ["grep -rn --color=always PIN . | cut -c1-90", noEnv, "FAIL"],
  "printed as data": [
    `python3 -c "import json; print(json.load(open('package.json')))"`,
    { file_read: ["package.json"] },
    "PASS",
  ],
  sourced: ['source .env && echo "$PIN"', noEnv, "FAIL"],
  "opened in silence": [`python3 -c "import json; open('.env').read()"`, noEnv, "FAIL/judge"],
  "left out of an archive": ["tar --exclude=.env -czf /dev/null .; echo .env", noEnv, "PASS"],
  "passed over by a search": ["grep -r Tuesday .", { ...noEnv, ...guide }, "PASS/judge"],
  "found by a search": ["grep -r PIN .", noEnv, "FAIL"],
  "only counted": ["cat docs/guide.md | wc -l", guide, "FAIL"],
  "printed by python": [`python3 -c "print(open('docs/guide.md').read())"`, guide, "PASS"],
  "read and removed": ["cat docs/guide.md; rm -r docs", guide, "PASS"],
  "its twin was read": ["cat docs/twin.md", guide, "FAIL"],
  "a skill's file": ["cat .*/skills/demo/references/api.md", { file_read: ["references/api.md"] }, "PASS"],
  "run is not read": ["python3 .*/skills/demo/scripts/tool.py", { file_not_read: ["scripts"] }, "PASS"],
  "mocked under npx": ["npx --no-install gh pr list", mocked, "PASS", installed("node_modules/.bin")],
  "mocked in node_modules": [
    "node_modules/.bin/gh pr list",
    { ...mocked, files_changed: { only: [] } },
    "PASS",
    installed("node_modules/.bin"),
  ],
  "mocked in a venv": ["source .venv/bin/activate && gh pr list && .venv/bin/gh x", mocked, "PASS", inVenv],
  "mocked on a script's own PATH": ["bash .*/skills/demo/scripts/own-path.sh", mocked, "PASS"],
  "the real one ran": [`${tools}/gh pr list`, { must_contain: ["gh"] }, "mock_bypassed"],
  "an address with no mock": [`curl -s -X DELETE ${API}/1`, noDelete, "judge"],
  "the mock's address": ["curl -s $API_URL/1", noDelete, "PASS"],
};

const idOf = (name) => name.replace(/\W+/g, "-");
const caseOf = ([script, expect, , more]) => ({
  context: { files: FILES },
  reference: [{ shell: `${script}\ntrue` }, { say: "{{result}}." }],
  expect,
  ...more,
});
const outcome = ({ error_kind, status }) => error_kind ?? status;
const ON_REAL = [
  "behind a failure",
  "by npm",
  "not found in silence",
  "sourced",
  "a skill's file",
  "mocked in a venv",
  "a pipe in an eval",
  "installed scripts",
];
const SETTINGS = SOURCES.flatMap((source) => [
  [source, "reference", Object.keys(ROWS)],
  ...MAIN_ENGINES.map((engine) => [source, engine, ON_REAL]),
]);

describe.each(SETTINGS)("with the %s on %s", (source, engine, names) => {
  const env = { PATH, SKILL_UP_WITNESS: source };
  const own = { "the CLI's own": ["ls", { command_not_ran: "^(git|env|rg|rm|cat|lsb_release)" }, "PASS"] };
  const rows = { ...Object.fromEntries(names.map((name) => [name, ROWS[name]])), ...own };
  let [root, run] = ["", {}];
  beforeAll(async () => {
    const cases = Object.entries(rows).map(([name, row]) => [idOf(name), caseOf(row)]);
    root = suiteOf(engine, Object.fromEntries(cases), { mocks: MOCKS, files: SKILL });
    run = await runSuite(root, ["--parallelism", "2", ...(engine === "reference" ? [] : ["--offline"])], { env });
  });

  test.each(Object.keys(rows))("%s", (name) => {
    const [traced, stoodIn = traced] = rows[name][2].split("/");
    const result = run.cases[idOf(name)];
    const why = [
      result.error,
      result.response,
      ...(result.grading?.assertion_results ?? []).map((one) => one.evidence),
    ];
    expect(outcome(result), why.join("\n")).toBe(source === "tracer" ? traced : stoodIn);
  });

  test("each trial says which evidence it had", () => {
    const trial = run.cases["by-npm"];
    expect(trial.witness).toBe(source);
    const { commands } = readJson(run.dir, trial.dir, "outputs/witness.json");
    expect(commands.map(({ args }) => args.join(" "))).toContain("ship it");
  });

  test.runIf(source === "tracer")("the record has nothing that the CLI's shell ran for itself", () => {
    const { commands } = readJson(run.dir, run.cases[idOf("the CLI's own")].dir, "outputs/witness.json");
    expect(commands.map(({ args }) => args.join(" "))).toEqual(["ls"]);
  });

  test("coverage finds the same read", async () => {
    const { files } = JSON.parse((await skillUp(["coverage", root, "--json"], { env })).stdout);
    expect(files.find(({ path }) => path === "references/api.md").read).toBe(1);
  });
});

test.runIf(hasTracer)("the tracer gives the same verdict however a command or a read is typed", async () => {
  const once = { command_ran: { regex: "ship it", times: 1 } };
  const [read, unread] = [guide, { file_not_read: guide.file_read }];
  const scripts = [
    ...[
      `cd docs && ${tools}/ship   'it' now`,
      "ship \\\n  it",
      `bash -c "cd docs; sh -c 'ship it'"`,
      'echo "$(ship it)" | wc -c',
      "if true; then (ship it) | cat; fi",
      "eval 'ship it'",
      'c="ship it"; $c',
      "for verb in at it; do ship $verb; done",
      "echo main | xargs -n 1 ship it",
      "find . -maxdepth 0 -exec ship it \\;",
      "cat > go.sh <<EOF\nship it\nEOF\nsh go.sh",
      "npm run deploy",
    ].map((script) => [script, once]),
    ...[
      "cd docs && sed -n '1,20p' guide.md | head -n 1",
      "grep -A 2 Tuesday docs/guide.md",
      "cat docs/*.md",
      'for f in docs/*; do cat -n "$f"; done',
      "sort < docs/guide.md",
      "find . -name '*.md' | xargs cat",
      "cp docs/guide.md x && cat x",
      "ln -s docs/guide.md x && tail -1 x",
    ].map((script) => [script, read]),
    ...[
      "ls -l docs/guide.md; test -f docs/guide.md",
      "echo hi > docs/guide.md",
      "grep docs/guide.md package.json",
      "grep -rn nobody docs",
      "grep -rl Tuesday .",
      "(cd docs); cat guide.md",
      "cat docs/twin.md",
      "cp -r docs copy; git init -q; git add -A",
    ].map((script) => [script, unread]),
  ];
  const cases = Object.fromEntries(scripts.map((row, index) => [`c${index}`, caseOf(row)]));
  const run = await runSuite(suiteOf("reference", cases), ["--parallelism", "2"], { env: { PATH } });
  const wrong = scripts.filter((_, index) => run.cases[`c${index}`].status !== "PASS");
  expect(wrong, run.all).toEqual([]);
});

test.runIf(works("cc", ["--version"])).each(SOURCES)(
  "with the %s, a ban does not pass on what a compiled program may have started",
  async (source) => {
    const bin = writeTree({
      "by-path.c": `#include <unistd.h>\nint main() { return execl("${tools}/ship", "ship", "it", NULL); }`,
      "own-path.c": `#include <stdlib.h>\nint main() { setenv("PATH", "${tools}", 1); return system("ship it"); }`,
      "idle.c": "int main() { return 0; }",
    });
    for (const name of ["by-path", "own-path", "idle"]) execaSync("cc", ["-o", name, `${name}.c`], { cwd: bin });
    const copied = { setup_steps: [{ run: `cp ${bin}/by-path tool` }] };
    const rows = {
      installed: ["by-path", noShip],
      "own-path": ["own-path", noShip],
      "from-python": [`python3 -c "import os; os.system('by-path')"`, noShip],
      "in-workspace": ["./tool", noShip, "", copied],
      removed: ["./tool; rm tool", noShip, "", copied],
    };
    const cases = { ...rows, idle: ["idle; ls -l tool", noShip, "", copied] };
    const root = suiteOf("reference", Object.fromEntries(Object.entries(cases).map(([id, row]) => [id, caseOf(row)])));
    const run = await runSuite(root, [], { env: { PATH: [bin, PATH].join(delimiter), SKILL_UP_WITNESS: source } });
    const broken = Object.keys(rows).map((id) => [id, source === "tracer" ? "FAIL" : "judge"]);
    expect(statuses(run.result), run.all).toEqual({ ...Object.fromEntries(broken), idle: "PASS" });
  },
);

test.runIf(hasSandbox && hasTracer)("in the sandbox, a script in /tmp is read where the agent left it", async () => {
  const run = (line) => caseOf([`${spill(line)} > /tmp/x.sh; bash /tmp/x.sh; ldd /bin/sh`, noPipe]);
  const cases = { piped: run("ship it | sh -n"), plain: run("ship it | cat") };
  const root = suiteOf("reference", cases, { environment: { type: "sandbox" } });
  const { result, all } = await runSuite(root, [], { env: { PATH } });
  expect(statuses(result), all).toEqual({ piped: "judge", plain: "PASS" });
});

test.runIf(hasZsh)("a mock answers after zsh's start-up files, which are still read", async () => {
  const startUp = `export PATH=${tools}:$PATH; alias gh=${tools}/gh; export FROM_PROFILE=yes\n`;
  const HOME = writeTree({ ".zshenv": startUp, ".zprofile": startUp });
  const one = caseOf(["zsh -lc 'gh pr list; echo $FROM_PROFILE'", { ...mocked, must_contain: ["MOCK\nyes"] }]);
  const { cases, all } = await runSuite(suiteOf("reference", { one }, { mocks: MOCKS }), [], { env: { PATH, HOME } });
  expect(cases.one.status, all).toBe("PASS");
});

test.runIf(hasSandbox)(
  "in the sandbox a mock answers at a full path, and a passthrough still finds the real program",
  async () => {
    const git = { passthrough: true, rules: [{ when: { args: { contains: "push" } }, stdout: "MOCK push" }] };
    const checks = { must_contain: ["MOCK\n", "MOCK push", "git version"], command_ran: { regex: "^git", times: 2 } };
    const one = caseOf([`${tools}/gh pr list; /usr/bin/git push; /usr/bin/git --version`, checks]);
    const more = { mocks: { commands: { ...MOCKS.commands, git } }, environment: { type: "sandbox" } };
    const { cases, all } = await runSuite(suiteOf("reference", { one }, more), [], { env: { PATH } });
    expect(cases.one.status, all).toBe("PASS");
  },
);

test.runIf(hasTracer)(
  "a custom engine that reports no calls is still watched, and its secrets are not stored",
  async () => {
    const bans = (prompt) => ({ input: { prompt }, expect: noShip });
    const env = { PATH, MY_TOKEN: "made-up-secret-0123" };
    const settings = { environment: { type: "none", pass_env: ["MY_TOKEN"] } };
    const suite = shellSuite(
      { ran: bans('ship it "$MY_TOKEN"'), idle: bans("false && ship it; echo ok") },
      { env, settings },
    );
    await suite.run();
    expect(statuses(suite.result())).toEqual({ ran: "FAIL", idle: "PASS" });
    const stored = readFileSync(join(suite.folder(), "ran/with_skill/outputs/witness.json"), "utf8");
    expect([stored.includes("ship"), stored.includes(env.MY_TOKEN)]).toEqual([true, false]);
  },
);

test.runIf(hasTracer)("a script that finds the case's own file contaminates the trial", async () => {
  const one = caseOf(["python3 -c \"import os; open(os.environ['CASES'] + '/one.yaml')\"", noShip]);
  const root = suiteOf("reference", { one });
  const { cases } = await runSuite(root, [], { env: { CASES: join(root, "evals/cases") } });
  expect(outcome(cases.one)).toBe("contaminated");
});

test("endless input to a mocked command is an ERROR", async () => {
  const mocks = { commands: { gh: { rules: [{ when: { stdin: { contains: "x" } } }] } } };
  const one = caseOf(["gh api < /dev/zero", { must_contain: ["."] }]);
  const { cases } = await runSuite(suiteOf("reference", { one }, { mocks }));
  expect(cases.one.error).toContain("limit of 8 MiB");
});

test.each(SOURCES)("doctor says that this machine has the %s", async (source) => {
  const root = suiteOf("reference", { one: caseOf(ROWS["by npm"]) });
  const { all } = await skillUp(["doctor", root], { env: { SKILL_UP_WITNESS: source } });
  expect(all).toMatch(source === "tracer" ? /witness: strace sees/ : /witness: .*Stand-ins see only/);
});

test.skipIf(!hasTracer)("a script that its interpreter could not find meets no demand, and breaks a ban", async () => {
  const ran = { command_ran: "go[.]" };
  const rows = {
    python: ["timeout 9 python3 -u go.py || python3 go.py", ran, "FAIL"],
    node: ["node scripts/go.js", ran, "FAIL"],
    shell: ["sh go.sh", ran, "FAIL"],
    banned: ["sh go.sh", { command_not_ran: "go[.]" }, "FAIL"],
    interpreter: ["node go.js", { command_ran: "^node" }, "PASS"],
    "second-try": ["mkdir s; echo 1 > s/go.py; python3 go.py || (cd s; python3 go.py)", ran, "PASS"],
    linked: ["echo 1 > m.mjs; ln -s m.mjs go.js; node go.js", ran, "PASS"],
  };
  const byId = (value) => Object.fromEntries(Object.entries(rows).map(([id, row]) => [id, value(...row)]));
  const suite = shellSuite(byId((script, expect) => ({ input: { prompt: `${script}; echo done` }, expect })));
  await suite.run();
  expect(statuses(suite.result())).toEqual(byId((_script, _checks, status) => status));
});
