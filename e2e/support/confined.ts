import { mkdtempSync, rmSync } from "node:fs";
import { execaSync } from "execa";
import { onTestFinished } from "vitest";
import { AS_NEW_USER } from "./cli.js";
import { shellCase, shellSuite } from "./shell-suite.js";

const PROBE = "--ro-bind / / --proc /proc --unshare-pid true".split(" ");
export const hasSandbox = execaSync("bwrap", PROBE, { reject: false }).exitCode === 0;
/** The runtimes of this machine that need no image. */
export const RUNTIMES = hasSandbox ? ["none", "sandbox"] : ["none"];

/** A folder for one test that lies in no home and not in /tmp, which a sandbox hides on their own account. */
export function makeOutsideHome(parent = "/var/tmp") {
  const folder = mkdtempSync(`${parent}/skill-up-test-`);
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** A shell suite that shares no file with its test, run by a user who has chosen no runtime. */
export function plainSuite(cases, { env, custom, settings, ...options } = {}) {
  const local = { command: "/bin/sh", args: ["-c", "${prompt}"] };
  return shellSuite(cases, {
    ...options,
    settings: { environment: undefined, ...settings },
    custom: { local, ...custom },
    env: { ...AS_NEW_USER, ...env },
  });
}

/** Runs a skill whose `bin` is on PATH. `baseline` is what its program says there, and each word that a search finds. */
export async function runBaseline(environment, env = {}) {
  const search = 'grep -RhoE "GUIDE|DECLARED" "$(dirname "$(command -v tool)")/.." | sort -u';
  const steps = [{ run: 'grep -q GUIDE "$SKILL_UP_SKILL_DIR/references/a.txt"' }];
  const suite = plainSuite(
    { a: shellCase(`echo $(tool; ${search})`, { depends_on: ["data/table.md"], setup_steps: steps }) },
    {
      env,
      settings: { environment: { ...environment, path: ["bin"] } },
      files: {
        "SKILL.md": "---\nname: demo\ndescription: A demo.\n---\nGUIDE\n",
        "references/a.txt": "GUIDE",
        "lib/notes.md": "GUIDE",
        "data/table.md": "DECLARED",
        "bin/tool": '#!/bin/sh\ncd "$(dirname "$0")/.." && cat lib/word node_modules/end\n',
        "lib/word": "o",
        "node_modules/end": "k\n",
      },
    },
  );
  const run = await suite.run("--baseline");
  const baseline = suite.result().case_results.find(({ configuration }) => configuration === "without_skill");
  return { ...run, baseline: baseline.response?.trim() };
}
