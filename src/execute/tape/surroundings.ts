import { isUtf8 } from "node:buffer";
import { realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname } from "node:path";
import { confine } from "../../files/confine.js";
import { createPlaces, type Places } from "../../model/recording/places.js";
import type { Surroundings } from "../../model/recording/requests.js";
import type { Job } from "../../plan/job.js";
import type { FileChange } from "../../results/types.js";
import type { Case } from "../../suite/types.js";
import type { Workspace } from "../../workspace/types.js";
import { readRegularFile } from "../../workspace/walk.js";

const MAX_COMPARED_FILE_BYTES = 2 ** 20;

export function surroundingsOf(job: Job, testCase: Case, workspace: Workspace, clocks: number[]): Surroundings {
  const { suite, inputs, redactor, settings } = job;
  const temporary = realpathSync.native(tmpdir());
  // A suite's made-up tokens are secrets too, and a replayed command needs them back.
  const secrets = Object.entries({ ...suite.environment.env, ...testCase.env }).filter(([, value]) =>
    redactor.secrets.includes(value),
  );
  const named = {
    workspace: workspace.dir,
    // Claude Code names its folders after the workspace in this way.
    workspace_name: workspace.dir.replace(/[^A-Za-z0-9]/g, "-"),
    workspace_parent: workspace.existing ? undefined : dirname(workspace.dir),
    scratch: workspace.scratch,
    suite_copy: inputs.freezer.inMirror(suite.root),
    suite: suite.root,
    home: settings.env.HOME ?? settings.env.USERPROFILE,
    tmp: temporary === "/tmp" ? undefined : temporary,
    ...Object.fromEntries(secrets.map(([name, value]) => [`env.${name}`, value])),
  };
  const patterns = (testCase.replayIgnore ?? []).map(({ source }) => source);
  return { places: createPlaces(named, redactor), noise: { patterns, clocks } };
}

/** As a judge's materials show them: one that is not text only by its name. Sorted by path. */
export function changedTexts(
  workspace: Workspace,
  files: FileChange[],
  places: Places,
): { of: string; text: string }[] {
  const textOf = ({ path, change }: FileChange): string => {
    if (change === "deleted") return "(deleted)";
    const file = confine(workspace.dir, path);
    const bytes = file ? readRegularFile(file, MAX_COMPARED_FILE_BYTES) : undefined;
    return bytes && isUtf8(bytes) && !bytes.includes(0) ? bytes.toString().trimEnd() : "(not shown as text)";
  };
  // Python leaves these or not, and names them, by its version.
  return files
    .filter(({ path }) => !path.includes("__pycache__/"))
    .map((file) => places.marked({ of: file.path, text: textOf(file) }))
    .sort((a, b) => (a.of < b.of ? -1 : 1));
}
