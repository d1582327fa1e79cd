import { others, patch, read, search, shell, type ToolKinds, write } from "../tool-kinds.js";

export const OPENCODE_TOOLS: ToolKinds = {
  bash: shell({ cwdKey: "workdir" }),
  read,
  grep: search,
  write,
  edit: write,
  apply_patch: patch,
  ...others("glob list lsp skill task todoread todowrite webfetch websearch question"),
};
