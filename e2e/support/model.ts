import { afterAll } from "vitest";
import { findCli } from "../../src/engines/built-in.js";
import { startEndpoint } from "../../src/model/endpoint.js";
import { toolResults } from "../../src/model/wires/index.js";
import { textOf } from "../../src/model/wires/wire.js";

export const FAKE_KEY = "sk-made-up-key-for-tests-0123456789";
/** What every answer claims to have used, unless its reply has a `usage`. */
export const USAGE = { input: 100, output: 10 };

const open = new Set();
afterAll(() => Promise.all([...open].map((model) => model.close())));

/**
 * A scripted model on loopback, for the real CLIs and for direct calls, on every protocol.
 *
 * `script` is a function from a request to a reply (it may be async), or a list of replies to go through in every
 * user turn, one per tool result. A reply is one of:
 *   "text" or { say }            the answer; `{{result}}` is the last tool's output
 *   { shell }, { skill }, { call: "server/tool", args }    in whichever form the calling CLI takes
 *   { tool, input, namespace }   any tool, by the CLI's own name
 *   { tool, script }             a free-form tool, such as Codex's `exec`
 *   { status, message, type, headers }                     an API error
 *   { say, end }                 an answer with the API's own fields for how it ended
 *   { hang: true }               no answer
 * A request has `wire`, `path`, `headers`, `body`, `text` (the body as JSON), `prompt` (the user's latest words),
 * `step` (how many tools have answered since then) and `result` (the last one's output).
 *
 * Returns `url` (add `/v1` for OpenAI clients), `env` (points every CLI here), `requests` and `close`.
 */
export async function startModel(script) {
  const requests = [];
  let calls = 0;
  const endpoint = await startEndpoint(async (raw) => {
    const request = describe(raw);
    requests.push(request);
    const reply = await (Array.isArray(script) ? (script[request.step] ?? "done") : script(request));
    return answer(typeof reply === "string" ? { say: reply } : reply, request, `call_test_${++calls}`);
  });
  const model = {
    url: endpoint.url,
    env: {
      ANTHROPIC_BASE_URL: endpoint.url,
      ANTHROPIC_API_KEY: FAKE_KEY,
      OPENAI_BASE_URL: `${endpoint.url}/v1`,
      OPENAI_API_KEY: FAKE_KEY,
      COPILOT_PROVIDER_BASE_URL: `${endpoint.url}/v1`,
      COPILOT_PROVIDER_API_KEY: FAKE_KEY,
      COPILOT_MODEL: "test-model",
      GOOGLE_GEMINI_BASE_URL: endpoint.url,
      GEMINI_API_KEY: FAKE_KEY,
      GEMINI_MODEL: "test-model",
      // It serves no tunnels, so a CLI that calls home gets nowhere.
      HTTPS_PROXY: endpoint.url,
      NO_PROXY: "127.0.0.1",
    },
    requests,
    close: async () => open.delete(model) && endpoint.close(),
  };
  open.add(model);
  return model;
}

function describe(raw) {
  const { wire, body } = raw;
  const key = { responses: "input", gemini: "contents" }[wire] ?? "messages";
  const listed = typeof body[key] === "string" ? [{ role: "user", content: body[key] }] : (body[key] ?? []);
  const items = listed.map((item) => ({ content: item.parts, ...item }));
  const latest = items.findLastIndex(isPrompt);
  const results = [...toolResults(wire, { [key]: items.slice(latest + 1) }).values()];
  const text = JSON.stringify(body);
  const { dialect } = findCli(engineOf(wire, text))?.offline ?? {};
  const result = results.length > 0 ? dialect.output(results.at(-1)).trimEnd() : "";
  return { ...raw, text, dialect, prompt: textOf(items[latest]?.content), step: results.length, result };
}

/** Tool results and the body of a loaded skill also come in the user's name. */
function isPrompt({ role, content }) {
  if (role !== "user" || (Array.isArray(content) && content.some(isResult))) return false;
  return !/^(Base directory for this skill|<skill-context)/.test(textOf(content));
}

function isResult({ type, functionResponse }) {
  return type === "tool_result" || functionResponse !== undefined;
}

function engineOf(wire, text) {
  if (wire === "gemini") return "gemini_cli";
  if (text.includes("You are the GitHub Copilot CLI")) return "copilot";
  if (wire === "chat") return text.includes("run_shell_command") ? "qwen_code" : "opencode";
  if (wire === "responses") return /You are OpenCode/i.test(text) ? "opencode" : "codex";
  return /You are opencode/i.test(text) ? "opencode" : "claude_code";
}

function answer(reply, request, id) {
  const { usage = USAGE, status, type = "api_error", message = `scripted ${status}`, headers } = reply;
  if (reply.hang) return new Promise(() => {});
  if (status) return { status, error: { type, message }, headers };
  return { reply: [writeBlock(reply, request, id)], usage, end: reply.end };
}

function writeBlock(reply, request, id) {
  if ("say" in reply) return { say: reply.say.replaceAll("{{result}}", () => request.result) };
  if (reply.tool) return { call: reply.tool, namespace: reply.namespace, id, input: reply.script ?? reply.input ?? {} };
  const { name, ...rest } = request.dialect.call(stepOf(reply), (skill) => `.codex/skills/${skill}/SKILL.md`);
  return { ...rest, call: name, id };
}

function stepOf({ shell, skill, call, args = {} }) {
  if (shell) return { type: "shell", command: shell };
  if (skill) return { type: "skill", name: skill };
  const [server, tool] = call.split("/");
  return { type: "call", server, tool, args };
}
