import { randomUUID } from "node:crypto";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { readErrorMessage } from "../base/errors/problems.js";
import { readPathKind } from "../base/files/text-file.js";
import type { Upstream } from "../model/access.js";
import { type Dialect, dictate } from "../model/dictation.js";
import type { GatewayAddress } from "../model/gateway/gateway.js";
import { watchPath } from "../play/workspace/process/watchdog.js";
import { makeScratchFolder } from "../play/workspace/scratch.js";
import { hideProxyLogins } from "../runtime/network/proxy-login.js";
import { TrialError } from "../store/results/trial-error.js";
import type { Usage } from "../store/results/types.js";
import { countTokens, countUsageSince } from "../store/results/usage.js";
import type { ReferenceStep } from "../suite/types.js";
import { stageAttachments } from "./attachments.js";
import { readPrinted, runTurn, watchSilence } from "./cli-turn.js";
import type { AskCli, CliDescription, SessionRecipe, SessionSetup, TurnState } from "./description.js";
import { engineFailure } from "./failures.js";
import { type GuardedTurn, openLogin, type SessionLogin } from "./login/session-login.js";
import { hidesSessionFiles, pickHeaders, sharedVariables } from "./overrides.js";
import { addPrelude } from "./prelude.js";
import type { InstalledCli } from "./program.js";
import { routeToModel } from "./route.js";
import { keepSessionFiles } from "./session-files.js";
import type { EngineSettings, Variables } from "./settings.js";
import type { Session, SessionContext, TurnReply } from "./types.js";
import { linkOrCopy } from "./user-files.js";

interface ResolvedCli {
  cli: CliDescription;
  program: InstalledCli;
  settings: EngineSettings;
  ownSecrets: Variables;
  /** Under `--offline`. */
  dialect: Dialect | undefined;
  /** The provider that the gateway forwards to. Set when the CLI must not hold the key or reach the provider itself. */
  forwardTo: Upstream | undefined;
  /** The provider whose replies skill-up counts itself, for a CLI that `countsLate`. */
  counted: Upstream | undefined;
}

type SetupWithoutLogin = Omit<SessionSetup, "loginDir">;

export async function startSession(resolved: ResolvedCli, context: SessionContext): Promise<Session> {
  const { cli, program, settings, dialect, forwardTo } = resolved;
  const dictation = dialect && dictate(adaptReference(context), dialect, (name) => skillFile(name, cli, context));
  const route = await routeToModel(context, dictation, forwardTo, settings.baseUrl, resolved.counted);
  let prepared: ReturnType<typeof prepare>;
  let proxies: Awaited<ReturnType<typeof hideProxyLogins>> | undefined;
  try {
    const setup = sessionSetup(resolved, context, route.gateway, dictation !== undefined);
    proxies = await hideProxyLogins(pickStored(cli, setup), context.workspace.network, settings.env);
    prepared = prepare(cli, { ...setup, proxies: proxies.env, counterUrl: route.counter && `${route.counter.url}/v1` });
  } catch (error) {
    proxies?.close();
    await route.close();
    throw error;
  }
  const { setup, recipe, login } = prepared;
  const shared = sharedVariables(cli, setup, settings.apiKey);
  const defaults = Object.entries({ ...setup.ownSecrets, ...shared.env, ...recipe.env }).filter(
    ([name]) => !(name in context.environment.env),
  );
  const expose = [
    ...[...program.install, ...context.expose].map((path) => ({ path })),
    ...[...(recipe.writable ?? []), ...(login ? [login.dir] : [])].map((path) => ({ path, writable: true })),
    ...(hidesSessionFiles(setup) ? [{ path: setup.dir, isMovedOnly: true }] : []),
  ];
  const overrides = [...shared.overrides, ...recipe.overrides];
  const command = { file: program.file, env: Object.fromEntries(defaults), overrides, expose };
  let sessionId: string | undefined;
  let totals: Usage = { input_tokens: 0, output_tokens: 0 };
  let turns = 0;
  const countUsage = cli.countsLate ? (route.gateway ?? route.counter)?.countUsage : undefined;
  return {
    async send({ messages, attachments = [], signal, emit }) {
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
      const usedBefore = countUsage?.();
      const prompt = messages.join("\n\n");
      const attached = stageAttachments(attachments, context.workspace);
      const input = recipe.input?.(prompt, attached) ?? prompt;
      const reader = recipe.readTurn(turn, prompt);
      const silence = watchSilence(context, turns === 1, reader.startsSilently === true);
      const run = (guarded: GuardedTurn): Promise<TurnReply> => {
        turn.emit = (event) => {
          silence.see(event);
          guarded.emit(event);
        };
        const turnCommand = {
          ...command,
          args: recipe.args(sessionId, attached),
          signal: guarded.signal,
          outlivesRunner: guarded.outlivesRunner || (context.mayBeStopped && cli.lateUsage === "exit"),
          input,
          stdoutFile: join(outputDir, "stdout.jsonl"),
          stderrFile: join(outputDir, "stderr.txt"),
          maxLineBytes: Number(settings.kwargs.max_jsonl_record_bytes) || undefined,
        };
        return runTurn(cli, context, turn, turnCommand, reader);
      };
      const ask: AskCli = (args) => readPrinted(context, { ...command, args, signal }, join(setup.dir, randomUUID()));
      const finish = async (): Promise<void> => {
        recipe.tidy?.(turn.end === undefined || turn.failure !== undefined);
        await reader.finish?.(ask).catch((error: unknown) => {
          emit({
            type: "gap",
            reason: `${cli.name}'s own record of the turn is unreadable: ${readErrorMessage(error)}`,
          });
        });
        const usage = signal.aborted && usedBefore && countUsage && countUsageSince(usedBefore, countUsage());
        if (usage && countTokens(usage) > 0) emit({ type: "usage", usage });
        ({ sessionId, totals } = turn);
      };
      const reply = await (login ? login.guard({ signal, emit }, run) : run({ signal, emit }))
        .finally(finish)
        .catch((error: unknown) => Promise.reject(silence.blame(error, turn)));
      if (turn.loggedFailure) throw turn.loggedFailure;
      const fault = await reader.confirm?.(ask).catch((error: unknown) => {
        signal.throwIfAborted();
        return engineFailure(`${cli.name} could not confirm the turn: ${readErrorMessage(error)}`);
      });
      if (fault) throw fault;
      return reply;
    },
    async interact(request, attach) {
      const run = (): Promise<number> => attach({ ...command, args: recipe.args(undefined, []) });
      return (login ? login.guard(request, run) : run()).finally(() => recipe.tidy?.(true));
    },
    async close() {
      proxies.close();
      await route.close();
      try {
        keepSessionFiles(recipe.sessionFiles?.(sessionId) ?? [], context);
        for (const path of recipe.leftovers?.(sessionId) ?? []) rmSync(path, { recursive: true, force: true });
      } finally {
        prepared.close();
      }
    },
  };
}

function sessionSetup(
  { cli, settings, ownSecrets }: ResolvedCli,
  context: SessionContext,
  gateway: GatewayAddress | undefined,
  offline: boolean,
): SetupWithoutLogin {
  const { workspace, environment } = context;
  const agentHome =
    !workspace.runtime.showsHome && environment.agentHome === "inherited" ? "isolated" : environment.agentHome;
  // Each session gets a new folder, so that a judge shares only the workspace with the agent.
  const dir = makeScratchFolder(workspace, "agent-");
  const { userHome, userDir } = userFolders(cli, settings.env, environment.env);
  const suiteDir = environment.env[cli.home.variable];
  const inWorkspace = agentHome === "inherited" && suiteDir && !namesUserFolder(suiteDir);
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
          credential: { kind: "gateway" },
          baseUrl: gateway.url + version,
        }
      : settings,
    context,
    agentHome,
    dir,
    home,
    userDir: inWorkspace ? resolve(workspace.dir, suiteDir) : userDir,
    useLogin: !gateway && agentHome !== "temporary" && !workspace.runtime.hasOwnSystem,
    ownSecrets: { ...(!gateway && ownSecrets), ...pickHeaders(settings.env, context.workspace.env) },
    offline,
    gateway: gateway !== undefined,
  };
}

/** Those of the user's stored variables that the suite did not ask for. Behind a gateway the network may be closed. */
function pickStored(cli: CliDescription, { useLogin, userDir, context }: SetupWithoutLogin): Variables {
  const stored = Object.entries((useLogin && cli.storedVariables?.(userDir)) || {});
  return Object.fromEntries(stored.filter(([name]) => !context.environment.passEnv.includes(name)));
}

export function userFolders(
  { home }: CliDescription,
  host: Variables,
  suite: Variables,
): { userHome: string; userDir: string } {
  const env = { ...host, ...suite };
  const userHome = env.HOME ?? env.USERPROFILE ?? homedir();
  const customDir = namesUserFolder(suite[home.variable]) ? suite[home.variable] : host[home.variable];
  return { userHome, userDir: resolve(customDir || join(userHome, home.dir)) };
}

/** Whether a suite's path for the CLI's config folder is on the host. If not, it is relative to the workspace. */
function namesUserFolder(path: string | undefined): boolean {
  return path !== undefined && (isAbsolute(path) || readPathKind(path) === "folder");
}

/** Gets the session's recipe from the CLI's description, writes its files and links the user's login. */
function prepare(
  cli: CliDescription,
  partialSetup: SetupWithoutLogin,
): { setup: SessionSetup; recipe: SessionRecipe; login: SessionLogin | undefined; close(): void } {
  const { context, settings, home, userDir, useLogin } = partialSetup;
  const { env, runtime, paths } = context.workspace;
  const file = useLogin ? cli.loginFile?.({ userHome: home, userDir }, env) : undefined;
  const login = file ? openLogin(file, (values) => cli.loginExpiry?.(values, settings), !runtime.showsHome) : undefined;
  const madeOutside = new Map<string, () => void>();
  const close = (): void => {
    login?.close();
    for (const [path, unwatch] of madeOutside) {
      rmSync(path, { recursive: true, force: true });
      unwatch();
    }
  };
  try {
    const setup = { ...partialSetup, loginDir: login?.dir };
    const planned = cli.plan(setup);
    const recipe = cli.preludeVariable ? addPrelude(planned, setup, cli.preludeVariable) : planned;
    for (const path of recipe.madeOutside ?? []) madeOutside.set(path, watchPath(path));
    for (const [path, text] of Object.entries(recipe.files)) {
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      writeFileSync(path, paths.inside(text), { mode: 0o600 });
    }
    for (const [path, target] of Object.entries(recipe.links ?? {})) linkOrCopy(path, target);
    if (recipe.login) login?.place(recipe.login);
    return { setup, recipe, login: recipe.login && login, close };
  } catch (error) {
    close();
    throw error;
  }
}

/** Renames `skill` steps for this CLI. A step may say `plugin:skill` or `skill`, but each CLI accepts only one form. */
function adaptReference({ reference = [], skills }: SessionContext): ReferenceStep[] {
  return reference.map((step) => {
    const skill = step.type === "skill" && skills.find(({ source }) => source.names.includes(step.name));
    if (!skill || !(skill.namespace || step.name.includes(":"))) return step;
    return { ...step, name: skill.namespace ? `${skill.namespace}:${basename(skill.dir)}` : skill.source.name };
  });
}

function skillFile(name: string, cli: CliDescription, { skills, workspace }: SessionContext): string {
  const skill = skills.find(({ source, dir }) => source.names.includes(name) || basename(dir) === name);
  return workspace.paths.inside(join(skill?.dir ?? join(workspace.dir, cli.skillDir, name), "SKILL.md"));
}
