import type { Values } from "../json/values.js";
import type { ToolUse } from "../results/actions.js";
import { withoutShell } from "../shell/commands.js";

/** A CLI's own tools by name, each with what a call of it is for. `null` is a tool that no portable check looks at. */
export type ToolKinds = Record<string, ((args: Values) => ToolUse | undefined) | null>;

const text = (value: unknown): string => (typeof value === "string" ? value : "");

export const shell =
  (options: { cwdKey?: string; keepsCwd?: boolean; indirect?: boolean } = {}) =>
  (args: Values): ToolUse => ({
    kind: "shell",
    script: text(args.command),
    cwd: text(args[options.cwdKey ?? ""]) || undefined,
    keepsCwd: options.keepsCwd ?? false,
    indirect: options.indirect ?? false,
  });

export const read = (args: Values): ToolUse => ({
  kind: "read",
  paths: [args.file_path, args.filePath, args.absolute_path, args.path, args.paths].flat().map(text).filter(Boolean),
});

export const search = ({ path }: Values): ToolUse => ({ kind: "search", path: text(path) || "." });

export const write = (args: Values): ToolUse => ({
  kind: "write",
  files: [
    {
      path: text(args.file_path ?? args.filePath ?? args.path),
      text: text(args.content ?? args.file_text ?? args.new_string ?? args.newString ?? args.new_str),
    },
  ],
});

export function patch(args: Values): ToolUse {
  const sections = text(args.patch ?? args.patchText ?? args.input).split(/^\*\*\* (?:Add|Update) File: /m);
  const files = sections.slice(1).map((section) => {
    const [path = "", ...lines] = section.split("\n");
    return { path, text: lines.flatMap((line) => (line.startsWith("+") ? line.slice(1) : [])).join("\n") };
  });
  return { kind: "write", files };
}

const opaque = (): ToolUse => ({ kind: "opaque" });

export const others = (names: string): ToolKinds => Object.fromEntries(names.split(/\s+/).map((name) => [name, null]));

export const CLAUDE_CODE_TOOLS: ToolKinds = {
  Bash: shell({ keepsCwd: true }),
  PowerShell: shell({ keepsCwd: true }),
  Monitor: shell({ indirect: true }),
  Read: read,
  Grep: (args) => (args.output_mode === "content" ? search(args) : undefined),
  Write: write,
  Edit: write,
  Workflow: opaque,
  ...others(`Agent Task TaskCreate TaskGet TaskList TaskOutput TaskStop TaskUpdate TodoWrite Skill Glob LS LSP MultiEdit
    NotebookEdit WebFetch WebSearch ToolSearch AskUserQuestion EnterPlanMode ExitPlanMode EnterWorktree ExitWorktree
    BashOutput KillShell SlashCommand SendMessage ListAgents CronCreate CronDelete CronList ScheduleWakeup RemoteTrigger
    PushNotification ReportFindings ListMcpResourcesTool ReadMcpResourceTool`),
};

export const CODEX_TOOLS: ToolKinds = {
  // Only the session log has the command as the model gave it.
  command_execution: ({ cmd, command, workdir }) => ({
    kind: "shell",
    script: text(cmd) || withoutShell(text(command)),
    cwd: text(workdir) || undefined,
  }),
  write_stdin: ({ chars }) => (text(chars) ? { kind: "shell", script: text(chars), indirect: true } : undefined),
  view_image: read,
  file_change: patch,
  ...others(`exec wait web_search tool_search update_plan request_user_input spawn_agent send_input resume_agent
    close_agent list_agent_models create_goal get_goal update_goal list_mcp_resources
    list_mcp_resource_templates read_mcp_resource`),
};

export const OPENCODE_TOOLS: ToolKinds = {
  bash: shell({ cwdKey: "workdir" }),
  read,
  grep: search,
  write,
  edit: write,
  apply_patch: patch,
  ...others("glob list lsp skill task todoread todowrite webfetch websearch question"),
};

export const QWEN_CODE_TOOLS: ToolKinds = {
  run_shell_command: shell({ cwdKey: "directory" }),
  read_file: read,
  read_many_files: read,
  grep_search: search,
  write_file: write,
  edit: write,
  monitor: shell({ cwdKey: "directory", indirect: true }),
  tool_call: ({ name }) => (text(name).startsWith("mcp__") ? undefined : opaque()),
  exec: opaque,
  workflow: opaque,
  create_sub_session: opaque,
  ...others(`glob list_directory skill agent task todo_write save_memory web_fetch web_search tool_search lsp zoom_image
    image_gen notebook_edit ask_user_question enter_plan_mode exit_plan_mode enter_worktree exit_worktree cron_create
    cron_list cron_delete task_create task_list task_stop task_update send_message list_agents read_mcp_resource`),
};

/** The reference engine names its tools as Claude Code does, but each of its commands starts in the workspace. */
export const REFERENCE_TOOLS: ToolKinds = { Bash: shell(), Skill: null };

/** All the arguments of the tools that rules most often name. */
export const TOOL_ARGUMENTS: Record<string, string[]> = {
  Bash: ["command", "description", "timeout", "run_in_background", "dangerouslyDisableSandbox"],
  Read: ["file_path", "offset", "limit", "pages", "allow_large"],
  Write: ["file_path", "content"],
  Edit: ["file_path", "old_string", "new_string", "replace_all"],
  Skill: ["skill", "args"],
  command_execution: ["command", "cmd", "workdir"],
  file_change: ["changes", "patch"],
};
