import { execSync } from "node:child_process";
import { expect, onTestFinished, test } from "vitest";
import { cleanEnv, tempDir, writeTree } from "../../../e2e/support/cli.js";
import { createRedactor } from "../../base/secrets/redactor.js";
import { checkFileText } from "../../grade/checks/file-text.js";
import { checkChanges, checkCreated, checkExistence } from "../../grade/checks/files.js";
import { HOST_PATHS } from "../../runtime/paths.js";
import { plainCase } from "../../suite/defaults.js";
import { captureChanges, takeSnapshot } from "./changes.js";
import { LIMITS } from "./limits.js";

/** What checks see after the script has run. */
async function play(script, files = { "a/b/kept": "", "z/kept": "" }) {
  const [dir, redactor] = [writeTree(files), createRedactor([])];
  const run = (command) => execSync(command, { cwd: dir, env: cleanEnv(), stdio: "pipe" });
  const workspace = { dir, paths: HOST_PATHS, placed: [], redactor };
  const start = await takeSnapshot(workspace);
  run(script);
  onTestFinished(() => run("chmod -R u+rwx ."));
  const { files: changes, unlistedFolder } = await captureChanges(workspace, start, plainCase("a", "", {}), tempDir());
  return { dir, changes, unlistedFolder, installed: [], redactor };
}

function limitEntries(count) {
  const { walkedEntries } = LIMITS;
  LIMITS.walkedEntries = count;
  onTestFinished(() => Object.assign(LIMITS, { walkedEntries }));
}

test.runIf(process.platform === "linux")("a file or folder whose name is not UTF-8 is seen", async () => {
  const subject = await play(`n=$(printf 'caf\\351'); mkdir $n; echo secret | tee $n.txt $n/run.sh ok.txt`);
  expect(subject.changes.map(({ path }) => path)).toEqual(["caf\ufffd.txt", "caf\ufffd/run.sh", "ok.txt"]);
  expect(checkChanges({ only: ["ok.txt"] }, subject).holds).toBe(false);
  expect(checkExistence({ path: "**/*.sh", wanted: false }, subject).holds).toBe(false);
  expect((await checkFileText("*.txt", { not: ["other"] }, subject)).holds).toBeUndefined();
});

test("past the limit no file is called deleted, and a check that a hidden change could break is undecided", async () => {
  limitEntries(10);
  const subject = await play("touch z/new; cd a; touch 1 2 3 4 5 6 7 8 9");
  expect(subject.changes.filter(({ change }) => change !== "added")).toEqual([]);
  expect(() => checkChanges({ only: ["a"] }, subject)).toThrow("not all of the workspace could be listed");
  expect(() => checkCreated({ glob: "z/*", wanted: false }, subject)).toThrow("could be listed");
  expect(checkChanges({ only: ["z"] }, subject).holds).toBe(false);
});

test("a folder past the limit matters only to the checks that reach into it", async () => {
  limitEntries(10);
  const subject = await play("cd a/b; touch 1 2 3 4 5 6 7 8 9");
  expect(subject.unlistedFolder).toBe("a/b");
  expect(checkChanges({ only: ["a"] }, subject).holds).toBe(true);
  expect(checkCreated({ glob: "z/*", wanted: false }, subject).holds).toBe(true);
  expect(() => checkChanges({ only: ["a/b/?"] }, subject)).toThrow("not all of a/b/ could be listed");
});

test.runIf(process.getuid?.()).each(["0", "400"])("a folder of mode %s hides no change", async (mode) => {
  const subject = await play(`touch z/run.sh; chmod ${mode} z`);
  expect(subject.changes).toEqual([]);
  expect(() => checkChanges({ only: [] }, subject)).toThrow("not all of z/ could be listed");
  if (mode === "0") expect(() => checkExistence({ path: "**/*.sh", wanted: false }, subject)).toThrow("z/");
});
