import { FAKE_KEY } from "../support/model.js";

/**
 * The engines under the oracle. One entry adds another.
 *
 * `wire` names its API in wires.ts, and `env` leads it to the endpoint. `seeds` are those of a usual test run.
 * `tools` makes a block of a reply for each kind of call, with `expects`: the calls that the transcript must then hold.
 * `delegate` gives the blocks, one for each reply, that start a subagent and wait for it.
 * `report` makes the block with which a subagent ends, where plain text does not end it.
 * `keepsLog` says that the session's own log is among the raw files.
 * `joint` is what stands between the pieces of a final reply. `failsOn` is an end of a reply that fails the turn.
 */
export const ENGINES = {
  claude_code: {
    wire: "messages",
    env: (url) => ({ ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: FAKE_KEY }),
    seeds: [16, 43],
    keepsLog: true,
    joint: "",
    tools: {
      shell: (command) => call("Bash", { command }),
      mcp: (args) => call("mcp__notes__get", args),
      unknown: (mark) => call("NoSuchTool", { mark }),
      others: [
        (mark) => call("Bash", { wrong: mark }),
        (mark) => call("Read", { file_path: `/none/${mark}` }),
        (mark) => call("Write", { file_path: `.claude/${mark}`, content: "x" }),
      ],
    },
    delegate: (prompt) => [call("Agent", { description: "Help", prompt, subagent_type: "general-purpose" })],
  },
  codex: {
    wire: "responses",
    env: openAiEnv,
    seeds: [10, 18, 32, 43],
    keepsLog: true,
    joint: "\n\n",
    failsOn: "length",
    tools: {
      shell: (cmd) => call("exec_command", { cmd }, { name: "command_execution" }),
      mcp: (args) => call("get", args, { name: "mcp__notes__get" }, "mcp__notes"),
      unknown: (mark) => call("no_such_tool", { mark }),
      others: [
        (mark) => call("view_image", { path: `${mark}.png` }),
        (mark) => patch(`*** Begin Patch\n*** Add File: ${mark}.txt\n+x\n*** End Patch`),
        (mark) => patch(`no patch ${mark}`),
        (query) => ({
          item: { type: "web_search_call", id: `ws_${query}`, status: "completed", action: { type: "search", query } },
          expects: [{ name: "web_search", arguments: { query } }],
        }),
      ],
    },
    /** Half of the seeds take code mode. */
    wrap: (blocks, random, seed) => (seed % 2 ? blocks : inScript(blocks, random)),
    delegate: (message, random) => [
      call(
        "spawn_agent",
        { task_name: "helper", message, fork_turns: random.pick(["none", "all"]) },
        {},
        "collaboration",
      ),
      call("wait_agent", { timeout_ms: 300_000 }, { name: "wait" }, "collaboration"),
    ],
  },
  opencode: {
    wire: "chat",
    env: (url) => ({ ...openAiEnv(url), npm_config_offline: "true", OPENCODE_DISABLE_MODELS_FETCH: "1" }),
    seeds: [16, 30],
    model: "openai/oracle",
    joint: "",
    tools: {
      shell: (command) => call("bash", { command, description: "Run" }),
      mcp: (args) => call("notes_get", args, { name: "mcp__notes__get" }),
      // OpenCode keeps no arguments of such a call.
      unknown: (mark) => call("no_such_tool", { mark }, { arguments: {} }),
      others: [(mark) => call("bash", { wrong: mark }), (mark) => call("read", { filePath: `none/${mark}` })],
    },
    delegate: (prompt) => [call("task", { description: "Help", prompt, subagent_type: "general" })],
  },
  qwen_code: {
    wire: "chat",
    env: openAiEnv,
    seeds: [13, 30],
    // It drops the calls of a reply whose stream broke, and asks the model to go on from its text.
    continuesBroken: true,
    model: "oracle",
    needsNode22: true,
    keepsLog: true,
    joint: "",
    tools: {
      shell: (command) => call("run_shell_command", { command, is_background: false }),
      mcp: (args) => call("mcp__notes__get", args),
      unknown: (mark) => call("no_such_tool", { mark }),
      others: [
        (mark) => call("run_shell_command", { wrong: mark }),
        (mark) => call("read_file", { file_path: `/none/${mark}` }),
      ],
    },
    delegate: (prompt) => [
      call("agent", { description: "Help", prompt, subagent_type: "general-purpose", run_in_background: false }),
    ],
  },
  copilot: {
    wire: "chat",
    env: (url) => ({ COPILOT_PROVIDER_BASE_URL: `${url}/v1`, COPILOT_PROVIDER_API_KEY: FAKE_KEY }),
    seeds: [16, 30],
    model: "oracle",
    keepsLog: true,
    joint: "",
    tools: {
      shell: (command) => call("bash", { command, description: "Run" }),
      mcp: (args) => call("notes-get", args, { name: "mcp__notes__get" }),
      unknown: (mark) => call("no_such_tool", { mark }),
      others: [(mark) => call("bash", { wrong: mark }), (mark) => call("view", { path: `/none/${mark}` })],
    },
    delegate: (prompt) => [
      call("task", { description: "Help", name: "helper", prompt, agent_type: "general-purpose", mode: "sync" }),
    ],
  },
  gemini_cli: {
    wire: "gemini",
    env: (url) => ({ GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: FAKE_KEY }),
    seeds: [16, 30],
    model: "oracle",
    keepsLog: true,
    joint: "",
    tools: {
      shell: (command) => call("run_shell_command", { command }),
      mcp: (args) => call("mcp_notes_get", args, { name: "mcp__notes__get" }),
      unknown: (mark) => call("no_such_tool", { mark }),
      others: [
        (mark) => call("run_shell_command", { wrong: mark }),
        (mark) => call("read_file", { file_path: `none/${mark}` }),
      ],
    },
    delegate: (prompt) => [call("invoke_agent", { agent_name: "generalist", prompt })],
    report: ({ text }) => call("complete_task", { result: { response: text } }),
  },
};

function openAiEnv(url) {
  return { OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: FAKE_KEY };
}

function call(name, input, shown = {}, namespace = undefined) {
  return { call: { name, input, namespace }, expects: [{ name, arguments: input, ...shown }] };
}

function patch(text) {
  return call("apply_patch", text, { name: "file_change", arguments: { patch: text } });
}

/** Moves the calls into one script, which builds their arguments as it runs, and may keep quiet about the results. */
function inScript(blocks, random) {
  const inner = blocks.filter((block) => block.call && block.call.name !== "no_such_tool");
  if (inner.length === 0) return blocks;
  const invocations = inner.map(({ call: { namespace, name, input } }) => {
    const encoded = JSON.stringify(encodeURIComponent(JSON.stringify(input)));
    return `tools.${namespace ? `${namespace}__` : ""}${name}(JSON.parse(decodeURIComponent(${encoded})))`;
  });
  const input = random.pick([
    `await Promise.allSettled([${invocations}]);`,
    invocations.map((one) => `try { text(await ${one}); } catch {}`).join("\n"),
  ]);
  const expects = [{ name: "exec", arguments: { input } }, ...inner.flatMap((block) => block.expects)];
  return [...blocks.filter((block) => !inner.includes(block)), { call: { name: "exec", input }, expects }];
}
