import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { messageOf } from "../errors/problems.js";
import { kindOf } from "../files/text-file.js";
import { type Dialect, dictate } from "../model/dictation.js";
import type { GatewayAddress } from "../model/gateway/gateway.js";
import type { Upstream } from "../model/gateway/upstream.js";
import { TrialError } from "../results/trial-error.js";
import type { Usage } from "../results/types.js";
import type { ReferenceStep } from "../suite/types.js";
import { watchPath } from "../workspace/process/watchdog.js";
import { printedBy, runTurn } from "./cli-turn.js";
import type { AskCli, CliDescription, SessionRecipe, SessionSetup, TurnState } from "./description.js";
import { linkOrCopy } from "./links.js";
import { type GuardedTurn, openLogin, type SessionLogin } from "./login/session-login.js";
import { sharedVariables } from "./overrides.js";
import type { InstalledCli } from "./program.js";
import { routeToModel } from "./route.js";
import { keepSessionFiles } from "./session-files.js";
import type { EngineSettings, Variables } from "./settings.js";
import type { Session, SessionContext, TurnReply } from "./types.js";

interface Cli {
  cli: CliDescription;
  program: InstalledCli;
  settings: EngineSettings;
  /** Under `--offline`. */
  dialect: Dialect | undefined;
  /** Set where the CLI may neither hold the key nor reach the provider. */
  forwardTo: Upstream | undefined;
}

export async function startSession(
  { cli, program, settings, dialect, forwardTo }: Cli,
  context: SessionContext,
): Promise<Session> {
  const dictation = dialect && dictate(referenceFor(context), dialect, (name) => skillFile(name, cli, context));
  const route = await routeToModel(context, dictation, forwardTo);
  let prepared: ReturnType<typeof prepare>;
  try {
    prepared = prepare(cli, launchOf(cli, settings, context, route.gateway, dictation !== undefined));
  } catch (error) {
    await route.close();
    throw error;
  }
  const { launch, plan, login } = prepared;
  const shared = sharedVariables(cli, launch, settings.apiKey);
  const defaults = Object.entries({ ...shared.env, ...plan.env }).filter(
    ([name]) => !(name in context.environment.env),
  );
  const expose = [
    ...[...program.install, ...context.expose].map((path) => ({ path })),
    ...[...(plan.writable ?? []), ...(login ? [login.dir] : [])].map((path) => ({ path, writable: true })),
  ];
  const overrides = [...shared.overrides, ...plan.overrides];
  const command = { file: program.file, env: Object.fromEntries(defaults), overrides, expose };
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
      const turn: TurnState = { emit, sessionId, totals, text: "" };
      const run = (guarded: GuardedTurn): Promise<TurnReply> => {
        turn.emit = guarded.emit;
        const turnCommand = {
          ...command,
          args: plan.args(sessionId),
          signal: guarded.signal,
          outlivesRunner: guarded.outlivesRunner,
          input: (plan.input ?? String)(messages.join("\n\n")),
          stdoutFile: join(outputDir, "stdout.jsonl"),
          stderrFile: join(outputDir, "stderr.txt"),
          maxLineBytes: Number(settings.kwargs.max_jsonl_record_bytes) || undefined,
        };
        return runTurn(cli, context, turn, turnCommand, plan.inspect);
      };
      try {
        return await (login ? login.guard({ signal, emit }, run) : run({ signal, emit }));
      } finally {
        plan.tidy?.(turn.end === undefined || turn.failure !== undefined);
        ({ sessionId, totals } = turn);
        const ask: AskCli = (args) => printedBy(context, { ...command, args, signal });
        await plan.afterTurn?.(turn, ask).catch((error: unknown) => {
          emit({ type: "gap", reason: `${cli.name}'s own record of the turn is unreadable: ${messageOf(error)}` });
        });
      }
    },
    async interact(request, attach) {
      const run = (): Promise<number> => attach({ ...command, args: plan.args(undefined) });
      return (login ? login.guard(request, run) : run()).finally(() => plan.tidy?.(true));
    },
    async close() {
      await route.close();
      try {
        keepSessionFiles(plan.sessionFiles?.(sessionId) ?? [], context);
        for (const path of plan.leftovers?.(sessionId) ?? []) rmSync(path, { recursive: true, force: true });
      } finally {
        prepared.close();
      }
    },
  };
}

function launchOf(
  cli: CliDescription,
  settings: EngineSettings,
  context: SessionContext,
  gateway: GatewayAddress | undefined,
  offline: boolean,
): Omit<SessionSetup, "loginDir"> {
  const { workspace, environment } = context;
  const agentHome =
    !workspace.runtime.showsHome && environment.agentHome === "inherited" ? "isolated" : environment.agentHome;
  // A judge's session shares the workspace with the agent's, but nothing else.
  const dir = mkdtempSync(join(workspace.scratch, "agent-"));
  const { userHome, userDir } = userFolders(cli, settings.env, environment.env);
  const named = environment.env[cli.home.variable];
  const inWorkspace = agentHome === "inherited" && named && !namesUserFolder(named);
  const home = agentHome === "temporary" ? join(dir, "home") : userHome;
  if (agentHome === "temporary") mkdirSync(home);
  // Anthropic's clients add /v1 to the address themselves.
  const version = cli.protocol === "anthropic" ? "" : "/v1";
  return {
    settings: gateway
      ? {
          ...settings,
          ...context.recordedModel,
          apiKey: gateway.token,
          credential: "the gateway's token",
          baseUrl: gateway.url + version,
        }
      : settings,
    context,
    agentHome,
    dir,
    home,
    userDir: inWorkspace ? resolve(workspace.dir, named) : userDir,
    useLogin: !gateway && agentHome !== "temporary",
    offline,
    gateway: gateway !== undefined,
  };
}

export function userFolders(
  { home }: CliDescription,
  host: Variables,
  suite: Variables,
): { userHome: string; userDir: string } {
  const env = { ...host, ...suite };
  const userHome = env.HOME ?? env.USERPROFILE ?? homedir();
  const moved = namesUserFolder(suite[home.variable]) ? suite[home.variable] : host[home.variable];
  return { userHome, userDir: resolve(moved || join(userHome, home.dir)) };
}

/** Any other path that a suite gives for the CLI's folder is one in the workspace. */
function namesUserFolder(path: string | undefined): boolean {
  return path !== undefined && (isAbsolute(path) || kindOf(path) === "folder");
}

/** Plans a session, and makes its files and its way to the user's login. */
function prepare(
  cli: CliDescription,
  basis: Omit<SessionSetup, "loginDir">,
): { launch: SessionSetup; plan: SessionRecipe; login: SessionLogin | undefined; close(): void } {
  const { context, settings, home, userDir, useLogin } = basis;
  const { env, runtime } = context.workspace;
  const file = useLogin ? cli.loginFile?.({ userHome: home, userDir }, env) : undefined;
  const login = file ? openLogin(file, (values) => cli.loginExpiry?.(values, settings), !runtime.showsHome) : undefined;
  const outside = new Map<string, () => void>();
  const close = (): void => {
    login?.close();
    for (const [path, unwatch] of outside) {
      rmSync(path, { recursive: true, force: true });
      unwatch();
    }
  };
  try {
    const launch = { ...basis, loginDir: login?.dir };
    const plan = cli.plan(launch);
    for (const path of plan.madeOutside ?? []) outside.set(path, watchPath(path));
    for (const [path, text] of Object.entries(plan.files)) {
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      writeFileSync(path, text, { mode: 0o600 });
    }
    for (const [path, target] of Object.entries(plan.links ?? {})) linkOrCopy(path, target);
    if (plan.login) login?.place(plan.login);
    return { launch, plan, login: plan.login && login, close };
  } catch (error) {
    close();
    throw error;
  }
}

/** A step may name a plugin's skill with or without the plugin, and each CLI knows only one of the two. */
function referenceFor({ reference = [], skills }: SessionContext): ReferenceStep[] {
  return reference.map((step) => {
    const skill = step.type === "skill" && skills.find(({ source }) => source.names.includes(step.name));
    if (!skill || !(skill.namespace || step.name.includes(":"))) return step;
    return { ...step, name: skill.namespace ? `${skill.namespace}:${basename(skill.dir)}` : skill.source.name };
  });
}

function skillFile(name: string, cli: CliDescription, { skills, workspace }: SessionContext): string {
  const skill = skills.find(({ source, dir }) => source.names.includes(name) || basename(dir) === name);
  return join(skill?.dir ?? join(workspace.dir, cli.skillDir, name), "SKILL.md");
}
