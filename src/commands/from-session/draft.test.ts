import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { parse } from "yaml";
import { draftCase } from "./draft.js";
import { findSession } from "./find.js";

const base = mkdtempSync(join(tmpdir(), "su-session-"));
afterAll(() => rmSync(base, { recursive: true, force: true }));
const PROJECT = "/Users/ann/my app";
let count = 0;

const user = (content, more) => ({ type: "user", message: { content }, ...more });
const say = (text) => ({ type: "assistant", message: { content: [{ type: "text", text }] } });
function call(name, input, content = "", toolUseResult = undefined, is_error = false) {
  const id = `call-${++count}`;
  return [
    { type: "assistant", message: { content: [{ type: "tool_use", id, name, input }] } },
    user([{ type: "tool_result", tool_use_id: id, content, is_error }], { toolUseResult }),
  ];
}
const bash = (command, output) => call("Bash", { command }, output);
const read = (filePath, content, totalLines = 1) =>
  call("Read", { file_path: filePath }, content, {
    file: { filePath, content, startLine: 1, numLines: 1, totalLines },
  });

function writeLog(rows, cwd = PROJECT, encode = (text) => text) {
  const file = join(base, `${++count}.jsonl`);
  const lines = rows.flat().map((row, index) =>
    JSON.stringify({
      uuid: `u${index}`,
      parentUuid: `u${index - 1}`,
      cwd,
      timestamp: "2020-01-01T00:00:00Z",
      ...row,
    }),
  );
  writeFileSync(file, encode(`${lines.join("\n")}\n{"cut sho`));
  return file;
}

function draft(...given) {
  const { render, files, notes } = draftCase(findSession(writeLog(...given), {}), {
    root: "/srv/demo",
    skillNames: ["demo"],
    env: { MY_TOKEN: "from-my-own-shell" },
  });
  const text = render("fixture");
  return {
    text,
    notes,
    written: parse(text),
    files: Object.fromEntries([...files].map(([path, { content }]) => [path, String(content)])),
  };
}

const turnOn = (text) => parse(text.slice(text.indexOf("\nreference:")).replace(/^ {2}# /gm, "  ")).reference;

test("only what the user typed, and did not take back, is a turn", () => {
  const { written } = draft([
    user("<local-command-caveat>x</local-command-caveat>", { isMeta: true }),
    user("<command-name>/model</command-name>"),
    user("<local-command-stdout>Set</local-command-stdout>"),
    user("<command-name>/review</command-name><command-args>7</command-args>"),
    user("Review {{pr}} 7", { isMeta: true }),
    say("one"),
    user("taken back"),
    say("lost"),
    user("<ide_selection>x</ide_selection>again", { parentUuid: "u5" }),
    user("[Request interrupted by user]"),
    user("summary", { isCompactSummary: true }),
    user("done", { origin: { kind: "task-notification" } }),
    { type: "attachment", attachment: { type: "queued_command", commandMode: "prompt", prompt: "and this" } },
    say("two"),
  ]);
  expect(written.input.turns.map(({ content }) => content)).toEqual(["Review {{ pr }} 7", "again", "and this"]);
  expect(written.reference).toEqual([{ say: "one" }, { say: "" }, { say: "two" }]);
});

test.each([
  ["PGPASSWORD=hunter2 psql", "hunter2"],
  ["curl -H 'Authorization: Bearer abcdefghijkl' x", "abcdefghijkl"],
  ["curl -u ann:sesame x", "sesame"],
  ["tool --password sesame", "sesame"],
  ['{"api_key": "a1b2c3d4e5"} is a1b2c3d4e5', "a1b2c3d4e5"],
  ["postgres://ann:s3cretpass@db/x", "s3cretpass"],
  ["from-my-own-shell", "from-my-own-shell"],
  ["/Users/ann/x /home/ann C:\\Users\\ann\\x file:///Users/ann -Users-ann-app", "ann"],
])("%s is in no part of the case", (text, secret) => {
  const made = draft([
    user(text),
    bash(`gh x "${text}"`, text),
    read(`${PROJECT}/a.txt`, text),
    call("mcp__s__t", { text }, text),
    say(text),
  ]);
  expect(made.text + made.files["a.txt"]).not.toMatch(new RegExp(`\\b${secret}\\b`));
  expect(made.files).toHaveProperty(["a.txt"]);
});

test("code that only names secrets stays as it is", () => {
  const code =
    'token = readToken()\nkey: "PROJ-1234"\npassword: string;\nAPI_KEY=$KEY\nmax_tokens=4096\nsrc/home/index.ts';
  expect(draft([user("x"), read(`${PROJECT}/a.ts`, code)]).files).toEqual({ "a.ts": code });
});

test("the context has no file of the agent's own, from outside the project or with keys", () => {
  const { files, notes } = draft([
    user("x"),
    bash("python3 make.py > made.txt"),
    call("Write", { file_path: `${PROJECT}/new.txt` }, "", {
      type: "create",
      filePath: `${PROJECT}/new.txt`,
      content: "n",
    }),
    ...["made.txt", "new.txt", "../other.txt", ".npmrc", "given.txt"].map((name) => read(`${PROJECT}/${name}`, "text")),
    read(`${PROJECT}/long.txt`, "start", 900),
  ]);
  expect(files).toEqual({ "given.txt": "text", "long.txt": "start" });
  expect(notes.join("\n")).toMatch(/outside.*~\/other.txt\n.*keys.*\.npmrc\n.*part.*long.txt/);
});

test("a file on disk is taken only if it is older than the session", () => {
  const project = join(base, "project");
  mkdirSync(project);
  for (const name of ["old.pdf", "new.pdf"]) writeFileSync(join(project, name), "%PDF\0");
  utimesSync(join(project, "old.pdf"), 1, 1);
  expect(draft([user("x"), bash("python3 convert.py old.pdf new.pdf")], project).files).toEqual({
    "old.pdf": "%PDF\0",
  });
});

test("a file that a command changed before the agent read it comes from the commit, or is named", () => {
  const project = join(base, "repository");
  mkdirSync(project);
  const write = (names, text) => {
    for (const name of names) writeFileSync(join(project, name), text);
  };
  const git = (date, ...args) =>
    execFileSync("git", ["-c", "user.name=A", "-c", "user.email=a@example.com", ...args], {
      cwd: project,
      env: { PATH: process.env.PATH, GIT_COMMITTER_DATE: `${date}T00:00:00Z` },
    });
  const tracked = ["sed.md", "sent.md", "script.md", "formatted.md"];
  write([...tracked, "from.md"], "before\n");
  for (const args of [
    ["init", "-qb", "main"],
    ["add", "."],
    ["commit", "-qm", "mine"],
  ])
    git("2019-01-01", ...args);
  write([...tracked, "to.md", "untracked.md"], "after\n");
  rmSync(join(project, "from.md"));
  utimesSync(join(project, "to.md"), 1, 1);
  git("2021-01-01", "commit", "-qam", "the agent's");
  const { files, notes } = draft(
    [
      user("x"),
      bash("sed -i s/before/after/ sed.md untracked.md && mv from.md to.md && echo after > sent.md"),
      bash("python3 - <<'END'\nopen('script.md', 'w').write('after')\nEND"),
      bash("npm run format"),
      ...["script.md", "formatted.md", "to.md"].map((name) => bash(`cat ${name}`, "after")),
    ],
    project,
  );
  expect(files).toEqual(Object.fromEntries([...tracked, "from.md"].map((name) => [name, "before\n"])));
  expect(notes).toContainEqual(expect.stringMatching(/^not copied.*untracked.md/));
});

test.each([
  "sh scripts/sync.sh",
  "npm run go",
  "rm -f /srv/data/a",
  "python3 - <<'END'\nif 1:\n\n  print(1)\nEND",
  "echo a\r- shell: echo b",
])("%j is played only once its comment is turned on", (shell) => {
  const { text, written, notes } = draft([user("x"), bash(shell)]);
  expect(written.reference).toEqual([{ say: "" }]);
  expect(notes).toContainEqual(expect.stringContaining("comments in the reference"));
  expect(turnOn(text)).toEqual([{ shell }, { say: "" }]);
});

test("a push whose output is not known, and a program in a shell's argument, are mocked too", () => {
  const { git, gh } = draft([user("x"), bash("git commit -m x && git push url main; sh -c 'gh pr merge'")]).written
    .mocks.commands;
  const commands = ["git push url main", "git -C sub push", "git stash push", "git commit -m push"];
  expect(commands.filter((command) => new RegExp(git.rules[0].when.command.regex).test(command))).toEqual(
    commands.slice(0, 2),
  );
  expect(gh).toEqual({});
});

test("a mock answers only with an output that was its own", () => {
  const { written, notes } = draft([
    user("x"),
    bash("gh pr checks", "red"),
    bash("cd sub && gh pr checks 2>&1 | tail -5", "green"),
    bash("acme fmt && acme lint", "{{state.x}}"),
    bash("jira list | jq .id; ls", "7"),
    call("Bash", { command: "git push" }, "Exit code 1\nrejected", undefined, true),
    bash("git add . && git commit -m x", "committed"),
  ]);
  const checks = { args: ["pr", "checks"] };
  expect(written.mocks.commands).toEqual({
    gh: {
      rules: [
        { when: checks, times: 1, stdout: "red\n" },
        { when: checks, stdout: "green\n" },
      ],
    },
    acme: {
      rules: [
        { when: { args: ["fmt"] }, stdout: "" },
        { when: { args: ["lint"] }, stdout: "{{state.x}}\n", literal: true },
      ],
    },
    jira: {},
    git: {
      passthrough: true,
      rules: [{ when: { args: ["push"] }, stdout: "", stderr: "rejected\n", exit_code: 1 }, expect.anything()],
    },
  });
  expect(notes).toContainEqual(expect.stringMatching(/need a rule: jira list$/));
});

test("the reference has no step that the user turned down", () => {
  const { text } = draft([
    user("x"),
    call("Bash", { command: "rm -r src" }, "The user doesn't want to proceed", undefined, true),
    bash("ls /Users/ann/my\\ app/src"),
  ]);
  expect(turnOn(text)).toEqual([{ shell: "ls ./src" }, { say: "" }]);
});

test.each([
  ["a BOM and CRLF", (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`],
  ["UTF-16", (text) => Buffer.from(`\ufeff${text}`, "utf16le")],
])("a log with %s gives the same case", (_, encode) => {
  const rows = [user("héllo"), say("hi")];
  expect(draft(rows, PROJECT, encode).text).toBe(draft(rows).text);
});

test("what is not a session is refused", () => {
  expect(() => findSession(writeLog([{ type: "user", message: { content: 7 } }]), {})).toThrow(
    "has no prompt and reply",
  );
  expect(() => findSession(base, {})).toThrow("is not a file");
  expect(() => findSession("last", { HOME: base })).toThrow("There is no session of yours");
});

test.each([
  ["ls 2>/dev/null", true],
  ["echo plan > plan.txt", false],
  ["npm run format", false],
])("after `%s`, the changed files are known: %s", (command, isKnown) => {
  const { text } = draft([user("Plan."), bash(command, ""), say("Done.")]);
  expect(text.includes("files_changed")).toBe(isKnown);
  expect(text.includes("The session did these things")).toBe(isKnown);
});
