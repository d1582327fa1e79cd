import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join, relative } from "node:path";
import { text } from "node:stream/consumers";
import { execaSync } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { AS_NEW_USER, cleanEnv, skillUp, tempDir, writeTree } from "./support/cli.js";
import { hasSandbox } from "./support/confined.js";
import { runSuite, suiteOf } from "./support/engine-suite.js";
import { loadWritten } from "./support/suites.js";

const PASSWORD = "made-up-p@ssword-123";
const SANDBOX = hasSandbox ? AS_NEW_USER : {};

/** Three commits, of which the last is the fix. It has a tag and a branch, and the bug has a link to a private file. */
function makeProject() {
  const dir = writeTree({ "a.txt": "first" });
  const options = { cwd: dir, env: cleanEnv(), extendEnv: false };
  const git = (...args) =>
    execaSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.invalid", ...args], options).stdout;
  const commit = (content) => {
    writeTree({ "a.txt": content }, dir);
    git("add", ".");
    git("commit", "-qm", content);
    return git("rev-parse", "HEAD");
  };
  git("init", "-q");
  const first = commit("first");
  symlinkSync(join(writeTree({ key: "PRIVATE" }), "key"), join(dir, "link"));
  const bug = commit("bug");
  git("tag", "-am", "THE-FIX comes next", "v1");
  const fix = commit("THE-FIX");
  git("branch", bug.slice(0, 7));
  return { dir, git, commit, first, bug, fix };
}

/** Serves a repository on loopback, to those who have the password. `hold` may keep a request waiting. */
async function serve(dir, hold = () => {}) {
  const requests = [];
  const server = createServer(async (request, response) => {
    if (request.url.startsWith("/moved"))
      return response.writeHead(301, { location: request.url.replace("/moved", "/app") }).end();
    if (request.headers.authorization !== `Basic ${btoa(`me:${PASSWORD}`)}`)
      return response.writeHead(401, { "www-authenticate": 'Basic realm="git"' }).end();
    requests.push(request.method);
    await hold(request);
    const isListing = request.method === "GET";
    const child = spawn("git", ["upload-pack", "--stateless-rpc", ...(isListing ? ["--advertise-refs"] : []), dir], {
      env: cleanEnv(),
    });
    response.setHeader("content-type", `application/x-git-upload-pack-${isListing ? "advertisement" : "result"}`);
    if (isListing) response.write("001e# service=git-upload-pack\n0000");
    request.pipe(child.stdin.on("error", () => {}));
    child.stdout.pipe(response);
    void text(child.stderr);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const host = `127.0.0.1:${server.address().port}`;
  return { host, url: `http://me:${encodeURIComponent(PASSWORD)}@${host}/app.git`, requests };
}

const caseAt = (git, shell, context = {}) => ({
  context: { git, ...context },
  reference: [{ shell }, { say: "{{result}}" }],
});
const readAll = (dir) =>
  readdirSync(dir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), "latin1"))
    .join();

test("a workspace has the commit with its history, and nothing that came later", async () => {
  const { dir, git, commit, first, bug } = makeProject();
  git("switch", "-q", "--detach", bug);
  const proposed = commit("proposed");
  git("update-ref", "refs/pull/1/head", proposed);
  const look = `git status --short; git log --all --format=%s; git for-each-ref --format='%(refname)'; git remote; git reflog;
    git cat-file --batch-all-objects --batch | grep -c THE-FI[X]; test -L link; echo $?; grep -rlF ${dir} .git; ls "$XDG_CACHE_HOME"/*/*`;
  const cases = {
    short: caseAt(
      { url: dir, commit: bug.slice(0, 7) },
      hasSandbox ? `${look} 2>/dev/null` : look.replace(/; ls .*/, ""),
    ),
    whole: caseAt(
      { url: `file://${dir}`, commit: proposed, checkout: "work" },
      "cat a.txt b.txt; git add b.txt && git commit -qm x && git branch --show-current",
      { repo_fixture: "evals/more" },
    ),
    missing: caseAt({ url: dir, commit: "0000000" }, "true"),
    first: caseAt({ url: dir, commit: first.toUpperCase() }, "cat a.txt"),
  };
  const root = suiteOf("reference", cases, { files: { "evals/more/b.txt": "+more " } });
  const run = await runSuite(root, ["--trust"], { env: { ...SANDBOX, XDG_CACHE_HOME: tempDir() } });
  expect(run.cases.short.response, run.all).toBe("bug\nfirst\nrefs/heads/main\n0\n0");
  expect([run.cases.whole.response, run.cases.first.response]).toEqual(["proposed+more work", "first"]);
  expect(run.cases.missing).toMatchObject({
    status: "ERROR",
    error: expect.stringContaining("no branch or tag there has"),
  });
});

test("a submodule that stays empty is refused", async () => {
  const { dir, git, bug } = makeProject();
  writeTree(
    { ".gitmodules": '[submodule "my lib"]\npath = my lib\nurl = ../lib\n[submodule "gone"]\npath = gone\n' },
    dir,
  );
  git("update-index", "--add", ".gitmodules");
  git("update-index", "--add", "--cacheinfo", `160000,${bug},my lib`);
  git("commit", "-qm", "lib");
  const at = { url: dir, commit: git("rev-parse", "HEAD") };
  const cases = {
    empty: caseAt(at, "true"),
    laid: caseAt(at, "true", { files: { "my lib/a": "" } }),
    filled: { ...caseAt(at, "true"), setup_steps: [{ run: "touch 'my lib/a'" }] },
  };
  for (const settings of [{}, { environment: { prepare: { steps: [{ run: "true" }] } } }]) {
    const env = { ...SANDBOX, XDG_CACHE_HOME: tempDir() };
    const run = await runSuite(suiteOf("reference", cases, settings), ["--trust"], { env });
    expect(run.cases, run.all).toMatchObject({
      empty: { error_kind: "setup", error: expect.stringContaining("my lib") },
      laid: { status: "PASS" },
      filled: { status: "PASS" },
    });
  }
});

test.skipIf(!hasSandbox)("the agent sees no local repository, hidden test or patch, wherever they lie", async () => {
  const { dir, git, bug } = makeProject();
  const shown = writeTree({ "tests/t": "THE-FIX", "fix.patch": "THE-FIX", open: "THE-FIX" });
  const look = caseAt({ url: "repos/app", commit: bug }, `grep -rl THE-FI[X] ${shown} .`);
  const fromRoot = (name) => relative(join(tempDir(), "demo"), join(shown, name));
  const other = {
    ...caseAt({ url: join(shown, "app"), commit: bug }),
    judges: [{ id: "t", type: "command", files: fromRoot("tests"), run: "true" }],
    reference: [{ patch: fromRoot("fix.patch") }],
  };
  const root = suiteOf("reference", { look, other }, { environment: { type: "sandbox", expose: [shown] } });
  for (const to of [join(root, "repos/app"), join(shown, "app")]) git("clone", "-q", dir, to);
  const run = await runSuite(root, ["--trust", "--case", "look"], { env: { ...SANDBOX, XDG_CACHE_HOME: tempDir() } });
  expect(run.cases.look.response, run.all).toBe(join(shown, "open"));
});

test("an address is fetched once, after consent, through a kill and by concurrent runs, and its password stays out", async () => {
  const { dir, first, bug } = makeProject();
  let hold = (_) => {};
  const { url, host, requests } = await serve(dir, (request) => hold(request));
  const env = { ...SANDBOX, XDG_CACHE_HOME: tempDir() };
  const suite = (commit, address = url) =>
    suiteOf("reference", {
      a: caseAt({ url: address, commit: commit.slice(0, 8) }, "cat a.txt; env | grep GIT_PASS; grep -r ssword .git"),
    });
  const root = suite(bug);

  const asked = await skillUp(["run", root, "--dry-run"], { env: { ...env, ...AS_NEW_USER } });
  expect(asked.all).toContain(`fetch the repository http://${host}/app.git as you`);
  expect(await skillUp(["run", root], { env: { ...env, ...AS_NEW_USER } })).toMatchObject({ exitCode: 2 });
  expect(requests).toEqual([]);

  const killed = skillUp(["run", suite(bug), "--trust"], { env });
  hold = (request) => request.method === "POST" && killed.kill("SIGKILL") && new Promise(() => {});
  expect((await killed).signal).toBe("SIGKILL");
  hold = () => {};
  requests.length = 0;
  const runs = await Promise.all([root, suite(bug), suite(first)].map((each) => runSuite(each, ["--trust"], { env })));
  expect(
    runs.map(({ cases }) => cases.a.response),
    runs[0].all,
  ).toEqual(["bug", "bug", "first"]);
  expect(requests).toEqual(["GET", "POST"]);
  expect([asked.all, runs[0].all, readAll(runs[0].dir), readAll(env.XDG_CACHE_HOME)].join()).not.toMatch(/ssword-123/);

  const moved = await runSuite(suite(bug, url.replace("/app", "/moved")), ["--trust"], { env });
  expect(moved.cases.a.error).toContain("301");
  rmSync(dir, { recursive: true });
  expect((await runSuite(suite(bug), ["--trust"], { env })).cases.a.response).toBe("bug");
  expect((await skillUp(["prune", "--prepared"], { env })).all).toContain(`http://${host}/app.git`);
  expect(readAll(env.XDG_CACHE_HOME)).toBe("");
});

test("the user's credentials serve the fetch alone, and none of their filters runs", async () => {
  const { dir, commit } = makeProject();
  writeTree({ ".gitattributes": "*.txt filter=own" }, dir);
  const last = commit("last");
  const { host } = await serve(dir);
  const helper = `!echo username=me; echo password=${PASSWORD} #`;
  const HOME = writeTree({
    ".gitconfig": `[credential]\nhelper = "${helper}"\n[filter "own"]\nsmudge = echo filtered\n`,
  });
  const root = suiteOf("reference", {
    a: caseAt({ url: `http://${host}/app.git`, commit: last }, "cat a.txt; grep -r ssword .git"),
  });
  const run = await runSuite(root, ["--trust"], { env: { ...SANDBOX, HOME } });
  expect(run.cases.a.response, run.all).toBe("last");
});

test.each(["ext::sh -c id", "fd::3", "ftp://example.test/a", "ssh://me:secret@example.test/a", "-oProxyCommand=id:a"])(
  "the url %s is refused",
  (url) => {
    const { problems } = loadWritten({}, { context: { git: { url, commit: "abcdef0" } } });
    expect(problems).toEqual([expect.stringMatching(/"url" must be an https(?!.*secret)/)]);
  },
);

test.each(["1234567", "0123456", "12e4567"])("the commit %s needs no quotes", (commit) => {
  const { first } = loadWritten(
    {},
    `input: {prompt: hi}\ncontext: {git: {url: "git@example.test:a.git", commit: ${commit}}}`,
  );
  expect([first.context.git.commit, first.origin.url]).toEqual([commit, "git@example.test:a.git"]);
});
