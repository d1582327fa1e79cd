// Runs the example suite on a real model through real agent CLIs, and holds each trial against the server's log.
import { cpSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { execa } from "execa";
import { parseDocument } from "yaml";
import { CASE_IDS, disagreements, statusOf } from "./oracle.mjs";
import { modelArguments, startServer } from "./server.mjs";
import { readServerLog } from "./server-log.mjs";

const REPO = resolve(import.meta.dirname, "../..");
const KEY = "made-up-key-for-a-local-model";

const OPTIONS = {
  model: { type: "string", default: "HuggingFaceTB/SmolLM2-135M-Instruct" },
  engine: { type: "string", default: "claude_code,codex,opencode" },
  "llama-server": { type: "string", default: "llama-server" },
  cache: { type: "string", default: join(REPO, ".cache/live") },
  timeout: { type: "string", default: "600" },
  "fetch-only": { type: "boolean" },
};

/** The provider that an engine is given, and where the server speaks that one's protocol. */
const ANTHROPIC = { provider: "anthropic", path: "" };
const OPENAI = { provider: "openai", path: "/v1" };
const ENGINES = { claude_code: ANTHROPIC, codex: OPENAI, opencode: OPENAI, qwen_code: OPENAI };

const readJson = (...path) => JSON.parse(readFileSync(join(...path), "utf8"));

/** Built from nothing, so that no key, login or proxy of this machine reaches the agent. */
function agentEnv(dir) {
  const node = process.env.SKILL_UP_TEST_NODE22 ?? process.execPath;
  const folders = { HOME: join(dir, "home"), TMPDIR: join(dir, "tmp") };
  for (const folder of Object.values(folders)) mkdirSync(folder);
  return {
    ...folders,
    PATH: [join(REPO, "e2e/node_modules/.bin"), dirname(node), "/usr/local/bin", "/usr/bin", "/bin"].join(delimiter),
    LANG: "C.UTF-8",
    DO_NOT_TRACK: "1",
    DISABLE_TELEMETRY: "1",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    // Otherwise Claude Code hides MCP tools until the model searches for them.
    ENABLE_TOOL_SEARCH: "false",
    OPENCODE_DISABLE_MODELS_FETCH: "1",
    npm_config_offline: "true",
  };
}

/** Runs a copy of the example, one trial at a time, and returns its run folder. */
async function runExample(engine, url, seconds, dir) {
  const root = join(dir, "release-planner");
  cpSync(join(REPO, "examples/release-planner"), root, { recursive: true });
  const evalFile = join(root, "evals/eval.yaml");
  const suite = parseDocument(readFileSync(evalFile, "utf8"));
  const { provider, path } = ENGINES[engine];
  suite.set("engine", { name: engine, model: { provider, name: "local", base_url: url + path } });
  suite.setIn(["cases", "defaults", "timeout_seconds"], seconds);
  writeFileSync(evalFile, String(suite));
  const args = ["run", root, "--api-key", KEY, "--parallelism", "1", "--no-delete"];
  const options = { cwd: dir, env: agentEnv(dir), extendEnv: false, reject: false, all: true };
  const { exitCode, all } = await execa(process.execPath, [join(REPO, "dist/cli.js"), ...args], options);
  writeFileSync(join(dir, "output.txt"), all);
  if (exitCode !== 0 && exitCode !== 1) throw new Error(`skill-up exited with code ${exitCode}:\n${all}`);
  return join(`${root}-workspace`, "iteration-1");
}

/** Prints a line for each case, and returns how many agree with the log. */
function checkRun(engine, folder, lines) {
  const { case_results } = readJson(folder, "result.json");
  const agreeing = CASE_IDS.filter((case_id) => {
    const label = `${engine.padEnd(12)} ${case_id.padEnd(16)}`;
    const [trial] = case_results.find((entry) => entry.case_id === case_id)?.trials ?? [];
    if (!trial) return void console.log(`${label} did not run`);
    const [from, to] = [trial.start_time, trial.end_time].map(Date.parse);
    const log = readServerLog(lines.filter(({ at }) => at >= from && at <= to).map(({ text }) => text));
    const found = disagreements({ ...trial, case_id }, readJson(folder, trial.dir, "outputs/transcript.json"), log);
    const counts = `requests ${log.exchanges.length}, calls ${log.calls.length}, tokens ${log.tokens.input} + ${log.tokens.output}`;
    console.log(`${label} ${statusOf(trial).padEnd(15)} ${found.length > 0 ? "DISAGREES" : "agrees   "}  ${counts}`);
    for (const line of found) console.log(`    ${line}`);
    return found.length === 0;
  });
  return agreeing.length;
}

async function main() {
  const { values: flags, positionals: serverArgs } = parseArgs({ options: OPTIONS, allowPositionals: true });
  const engines = [...new Set(flags.engine.split(","))];
  if (!engines.every((engine) => Object.hasOwn(ENGINES, engine)))
    throw new Error(`--engine takes ${Object.keys(ENGINES).join(", ")}, not "${flags.engine}"`);
  if (!/^[1-9]\d*$/.test(flags.timeout)) throw new Error(`--timeout takes whole seconds, not "${flags.timeout}"`);
  const modelArgs = await modelArguments(flags.model, resolve(flags.cache));
  if (flags["fetch-only"]) return 0;

  const dir = mkdtempSync(join(tmpdir(), "live-"));
  console.log(`${flags.model}. The server's log and the run folders go to ${dir}`);
  const server = await startServer(flags["llama-server"], [...modelArgs, ...serverArgs], join(dir, "server.log"));
  let agreeing = 0;
  try {
    for (const engine of engines) {
      const folder = await runExample(engine, server.url, Number(flags.timeout), join(dir, engine));
      agreeing += checkRun(engine, folder, server.lines);
    }
  } finally {
    await server.stop();
  }
  const total = engines.length * CASE_IDS.length;
  console.log(`${agreeing} of ${total} trials agree with the server's log.`);
  return agreeing === total ? 0 : 1;
}

process.exitCode = await main().catch((error) => {
  console.error(error.message);
  return 2;
});
