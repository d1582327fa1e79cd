import { join } from "node:path";
import { execaSync } from "execa";
import { cleanEnv, tempDir } from "./cli.js";
import { shellSuite } from "./shell-suite.js";

export const answer = (name) => `cat .agents/skills/demo/${name}.txt`;

export function git(cwd, ...args) {
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
  return execaSync("git", [...identity, ...args], { cwd, env: cleanEnv(), extendEnv: false }).stdout;
}

/** A committed skill in a subfolder of its repository. Each case answers with the skill's file of its name. */
export function committedSuite(ids) {
  const repo = tempDir();
  const files = Object.fromEntries(ids.map((id) => [`${id}.txt`, "ok"]));
  const cases = Object.fromEntries(ids.map((id) => [id, answer(id)]));
  const suite = shellSuite(cases, { files, dir: join(repo, "skills/demo"), settings: { cases: { parallelism: 2 } } });
  git(repo, "init", "--quiet", "--initial-branch=main");
  git(repo, "add", ".");
  git(repo, "commit", "--quiet", "--message=first");
  return { ...suite, repo };
}
