import { mkdtempSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, sep } from "node:path";
import { readPathKind } from "../../base/files/text-file.js";
import { clip, formatList } from "../../base/text/printable.js";
import { removeTree } from "../../play/workspace/place.js";
import { TEMP_PREFIX } from "../../play/workspace/process/watchdog.js";
import { trialPath } from "../../store/paths.js";
import type { CommandJudge } from "../../suite/types.js";
import { freshFolder } from "../fresh-folder.js";
import { type Judgement, undecided } from "../grading.js";
import type { GradeInput } from "../types.js";
import { findTestFiles } from "./added-tests.js";
import { attributeTests, holdToGivenTests } from "./given-tests.js";
import { Overlay } from "./overlay.js";
import { restoreRunnerFiles } from "./restore.js";
import { runCommand } from "./run.js";
import { decideCommand } from "./verdict.js";

/** Runs the judge's command with its files in the workspace, and then takes them out again. */
export async function judgeByCommand(judge: CommandJudge, input: GradeInput): Promise<Judgement> {
  const { workspace, changes, redactor } = input;
  // Not in the scratch folder, where the agent's code could change what the runner copies back.
  const aside = mkdtempSync(join(realpathSync.native(tmpdir()), TEMP_PREFIX));
  const overlay = new Overlay(
    workspace.dir,
    aside,
    changes.files.map(({ path }) => path),
  );
  try {
    const { restored, lost, others } = await restoreRunnerFiles(overlay, workspace.dir, changes, judge.restore);
    if (lost.length > 0) {
      const remedy = `Put it in the judge's "files", and exempt it with "!" in "restore"`;
      return undecided(
        `the agent changed ${redactor.text(lost[0] ?? "")}, which cannot be put back: it is too large, or no plain file. ${remedy}`,
      );
    }
    if (judge.files) await overlay.copy(judge.files);
    const logs = freshFolder(trialPath(input.trialDir, "judges", judge.id));
    const run = await runCommand(judge, input, overlay, join(logs, sep));
    if ("missing" in run)
      return undecided(
        `the judge's command needs ${run.missing}, which was not found. Install it and run skill-up regrade`,
      );
    const kept = others.filter(({ path }) => !judge.files || !readPathKind(join(judge.files, path)));
    const rerun = { overlay, kept, testFiles: findTestFiles(workspace.dir, kept, run.report?.tests ?? []), logs };
    const { doubt, unedited } = await holdToGivenTests(judge, input, run, rerun);
    if (doubt) return undecided(redactor.text(doubt));
    const attributed = await attributeTests(judge, input, run, rerun, unedited);
    const note = restored.length > 0 ? `(ran without the agent's changes to ${clip(formatList(restored), 300)})` : "";
    const output = [redactor.text(note), run.output].filter(Boolean).join("\n");
    return { ...decideCommand(judge, { ...run, ...attributed, output }), extras: {} };
  } finally {
    await overlay.undo().finally(() => removeTree(aside));
  }
}
