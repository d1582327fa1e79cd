import { existsSync } from "node:fs";
import { join } from "node:path";
import { execaSync } from "execa";
import { expect, test, vi } from "vitest";
import { cleanEnv, tempDir, writeTree } from "../../e2e/support/cli.js";
import { claimRunDir } from "./claim.js";
import { ignoreResultsInGit } from "./git-ignore.js";

const run = (outputDir) => writeTree({ "run.json": "{}" }, claimRunDir(outputDir).dir);

test("git sees no results, and all of the user's files", () => {
  const mine = ["beside/notes.txt", "docs/report.md", "ruled/.gitignore", "build/later.txt"];
  const repo = writeTree({ [mine[0]]: "", [mine[1]]: "", [mine[2]]: "*.log", "old/iteration-1/run.json": "{}" });
  for (const dir of [".", "beside", "docs", "ruled", "old", "build/new", "top/a", "top/b/codex"]) run(join(repo, dir));
  const summary = JSON.stringify({ format_version: 1, passed: true, runs: [], untested: [] });
  writeTree({ "top/summary.json": summary, "top/report.html": "", [mine[3]]: "" }, repo);
  ignoreResultsInGit(join(repo, "top"));
  const git = (...args) => execaSync("git", args, { cwd: repo, env: cleanEnv(), extendEnv: false }).stdout;
  git("init");
  expect(git("ls-files", "--others", "--exclude-standard").split("\n")).toEqual(mine.toSorted());
});

test("an empty working directory gets no .gitignore", () => {
  const dir = tempDir();
  const cwd = vi.spyOn(process, "cwd").mockReturnValue(dir);
  run(dir);
  cwd.mockRestore();
  expect([".gitignore", "iteration-1/.gitignore"].map((path) => existsSync(join(dir, path)))).toEqual([false, true]);
});

test("an emptied .gitignore lets the results be committed", () => {
  const dir = writeTree({ ".gitignore": "" });
  expect(existsSync(join(run(dir), ".gitignore"))).toBe(false);
});
