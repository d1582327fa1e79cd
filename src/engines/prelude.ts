import { join } from "node:path";
import { singleQuoted } from "../base/shell/quote.js";
import type { SessionRecipe, SessionSetup } from "./description.js";
import { isNamedByServer, listHiddenNames } from "./overrides.js";

/**
 * For a CLI with no setting that keeps its key from commands. `variable` names a file that its shells run first, and
 * that file unsets the key.
 */
export function addPrelude(recipe: SessionRecipe, setup: SessionSetup, variable: string): SessionRecipe {
  const { mcp, workspace } = setup.context;
  const added = Object.assign({}, recipe.env, ...recipe.overrides.map(({ env }) => env));
  const hidden = listHiddenNames(setup, added).filter((name) => !isNamedByServer(name, mcp));
  if (hidden.length === 0) return recipe;
  const file = join(setup.dir, "prelude.sh");
  const earlier = workspace.env[variable] && singleQuoted(workspace.env[variable]);
  const lines = [
    // Only for a command, since the CLI's own launcher may be a script. A shell that the command starts is left alone.
    'if [ -n "$BASH_EXECUTION_STRING$ZSH_EXECUTION_STRING" ]; then',
    `unset ${[...hidden, variable].join(" ")}`,
    ...(earlier ? [`export ${variable}=${earlier}`] : []),
    "fi",
    ...(earlier ? [`if [ -r ${earlier} ]; then . ${earlier}; fi`] : []),
  ];
  const reason = "it names a file that keeps the model's key from commands, and then runs yours";
  return {
    ...recipe,
    files: { ...recipe.files, [file]: `${lines.join("\n")}\n` },
    overrides: [...recipe.overrides, { env: { [variable]: file }, reason }],
  };
}
