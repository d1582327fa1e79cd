import { readFileSync } from "node:fs";
import { restoreOutside } from "../../play/workspace/outside.js";
import { hasResidents } from "../../play/workspace/process/marked.js";
import type { Workspace } from "../../play/workspace/types.js";
import { readOutside } from "../../store/workspace-state.js";
import { hasOpenJudge } from "../../suite/case-rules.js";
import type { Case, Judge } from "../../suite/types.js";

const HOME_OR_TMP =
  /(?<![\w.])(~\/|\/(var\/)?tmp\b)|\$\{?(HOME|TMPDIR)\b|env\w*\W+(get\W+)?(HOME|TMPDIR)\b|\b(homedir|home|expanduser|tmpdir|gettempdir)\(|config --global/;
const THIS_MACHINE = /\blocalhost\b|\b127\.0\.0\.1\b/;

/**
 * Makes the surroundings of a rebuilt workspace as the agent left them. Gives the reason why a judge's verdict there
 * cannot be trusted, or else a function that gives one after the judges have run.
 */
export async function rebuildOutside(
  workspace: Workspace,
  testCase: Case,
  trialDir: string,
): Promise<string | (() => string | undefined)> {
  if (!hasOpenJudge(testCase)) return () => undefined;
  if (testCase.mcpServers.some(({ mode }) => mode === "real"))
    return "its judge may ask a real MCP server, whose state was not stored";
  if (await hasResidents(workspace.env))
    return "its judge may ask a server that set-up starts, whose state was not stored";
  const outside = readOutside(trialDir);
  if (outside?.whole === false)
    return "its judge may read what the agent left in its home or /tmp, which was not stored";
  const text = testCase.judges.members.map(readJudge).join("\n");
  if (THIS_MACHINE.test(text)) return "its judge may ask a server on this machine, whose state was not stored";
  // Nothing shows what the agent did to folders that it shared, so only the judge's own words can tell.
  if (!outside || workspace.privateDir === undefined)
    return HOME_OR_TMP.test(text)
      ? "its judge looks in the home or temporary folder, which only a run in the sandbox stores"
      : () => undefined;
  const findRead = await restoreOutside(workspace.privateDir, outside);
  return () => {
    const path = findRead();
    return path && `its judge reads ${path}, which the agent left outside the workspace`;
  };
}

function readJudge(judge: Judge): string {
  if (judge.type === "script") return readFileSync(judge.script, "latin1").replace(/^\s*(#|\/\/).*/gm, "");
  if (judge.type === "command") return judge.run;
  return judge.type === "agent_judge" ? judge.criteria.join("\n") : "";
}
