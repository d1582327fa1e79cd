import { existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { messageOf } from "../errors/problems.js";
import type { Dictation, Dictator } from "../model/dictation.js";
import { TrialError } from "../results/trial-error.js";
import type { Usage } from "../results/types.js";
import { runTurn } from "./cli-turn.js";
import type { CliDescription, Launch, Plan, Turn } from "./description.js";
import type { Program } from "./program.js";
import { keepSessionFiles } from "./session-files.js";
import type { EngineSettings, Variables } from "./settings.js";
import type { Session, SessionContext } from "./types.js";

interface Cli {
  cli: CliDescription;
  program: Program;
  settings: EngineSettings;
  dictator: Dictator | undefined;
}

const OFFLINE_KEY = "offline";
const PROXY = /^(?:https?|all|wss?)_proxy$/i;

export async function startSession(
  { cli, program, settings, dictator }: Cli,
  context: SessionContext,
): Promise<Session> {
  const dictation = dictator?.open(context.reference ?? [], (name) => skillFile(name, cli, context));
  const launch = launchOf(cli, settings, context, dictation);
  const plan = cli.plan(launch);
  materialize(plan);
  const env = { ...sharedVariables(cli, launch), ...plan.env };
  const expose = [
    ...[...program.install, ...context.expose].map((path) => ({ path })),
    ...(plan.login ?? []).filter((path) => existsSync(path)).map((path) => ({ path, writable: true })),
  ];
  let sessionId: string | undefined;
  let totals: Usage = { input_tokens: 0, output_tokens: 0 };
  let turns = 0;
  return {
    async send({ messages, signal, emit }) {
      turns += 1;
      if (dictation && !dictation.nextTurn()) {
        throw new TrialError(
          "engine",
          `the case's reference has no steps for turn ${turns}; each turn ends with a say`,
        );
      }
      if (turns > 1 && !sessionId) throw new TrialError("engine", `${cli.name} named no session to resume`);
      const outputDir = context.multiTurn ? join(context.outputDir, `turn-${turns}`) : context.outputDir;
      const turn: Turn = { emit, sessionId, totals, text: "" };
      try {
        return await runTurn(cli, context, turn, {
          file: program.file,
          args: plan.args(sessionId),
          env,
          expose,
          signal,
          input: messages.join("\n\n"),
          stdoutFile: join(outputDir, "stdout.jsonl"),
          stderrFile: join(outputDir, "stderr.txt"),
          maxLineBytes: Number(settings.kwargs.max_jsonl_record_bytes) || undefined,
        });
      } finally {
        ({ sessionId, totals } = turn);
        await plan.afterTurn?.(turn).catch((error: unknown) => {
          emit({ type: "gap", reason: `${cli.name}'s own record of the turn is unreadable: ${messageOf(error)}` });
        });
      }
    },
    async close() {
      dictation?.close();
      keepSessionFiles(plan.sessionFiles?.(sessionId) ?? [], context);
      for (const path of plan.leftovers?.(sessionId) ?? []) rmSync(path, { recursive: true, force: true });
    },
  };
}

function launchOf(
  cli: CliDescription,
  settings: EngineSettings,
  context: SessionContext,
  dictation: Dictation | undefined,
): Launch {
  const { workspace, environment } = context;
  const agentHome = workspace.sandboxed && environment.agentHome === "inherited" ? "isolated" : environment.agentHome;
  // A judge's session shares the workspace with the agent's, but nothing else.
  const dir = mkdtempSync(join(workspace.scratch, "agent-"));
  const { userHome, userDir } = userFolders(cli, { ...settings.env, ...environment.env });
  const home = agentHome === "temporary" ? join(dir, "home") : userHome;
  if (agentHome === "temporary") mkdirSync(home);
  // Anthropic's clients add this themselves.
  const version = cli.protocol === "anthropic" ? "" : "/v1";
  return {
    settings: dictation
      ? { ...settings, apiKey: OFFLINE_KEY, credential: "--offline", baseUrl: dictation.url + version }
      : settings,
    context,
    agentHome,
    dir,
    home,
    userDir,
    useLogin: !dictation && agentHome !== "temporary",
    offline: dictation !== undefined,
  };
}

export function userFolders({ home }: CliDescription, env: Variables): { userHome: string; userDir: string } {
  const userHome = env.HOME ?? env.USERPROFILE ?? homedir();
  return { userHome, userDir: resolve(env[home.variable] || join(userHome, home.dir)) };
}

function sharedVariables(cli: CliDescription, { context, agentHome, home, offline }: Launch): Variables {
  const { env } = context.workspace;
  const hidden = (name: string): boolean =>
    (offline && (PROXY.test(name) || Boolean(cli.offline?.hide.test(name)))) ||
    (agentHome === "temporary" && /^XDG_\w+_HOME$/.test(name));
  const names = Object.keys(env);
  // Mocks and the scripted model are on loopback, which no proxy can reach.
  const direct = [env.no_proxy ?? env.NO_PROXY, "127.0.0.1"].filter(Boolean).join(",");
  return {
    ...Object.fromEntries(names.filter(hidden).map((name) => [name, undefined])),
    ...((offline || names.some((name) => PROXY.test(name))) && { NO_PROXY: direct, no_proxy: direct }),
    ...(agentHome === "temporary" && { HOME: home, USERPROFILE: home }),
  };
}

function materialize({ files, links = {} }: Plan): void {
  for (const [file, text] of Object.entries(files)) {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text, { mode: 0o600 });
  }
  for (const [link, target] of Object.entries(links).filter(([, target]) => existsSync(target))) {
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(target, link);
  }
}

function skillFile(name: string, cli: CliDescription, { skills, workspace }: SessionContext): string {
  const skill = skills.find(({ source, dir }) => source.names.includes(name) || basename(dir) === name);
  return join(skill?.dir ?? join(workspace.dir, cli.skillDir, name), "SKILL.md");
}
