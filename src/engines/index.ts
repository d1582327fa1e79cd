import { UsageError } from "../errors/problems.js";
import type { EngineSpec, Environment, ModelJudge } from "../suite/types.js";
import { findCli, REFERENCE } from "./built-in.js";
import { checkKwargs, exactVersion, unknownEngine } from "./check.js";
import { cliEngine } from "./cli-engine.js";
import { modelAlone } from "./direct.js";
import { locate } from "./program.js";
import {
  type EngineFlags,
  type EngineSettings,
  type ModelAccess,
  modelCarriesOver,
  namesOwnProvider,
  resolveSettings,
  splitModel,
  type Variables,
  wireProtocol,
} from "./settings.js";
import type { Engine } from "./types.js";

export { BUILT_IN_ENGINES } from "./built-in.js";
export { checkEngine } from "./check.js";

interface EngineOptions {
  flags: EngineFlags;
  offline: boolean;
  replay?: boolean | undefined;
  env: Variables;
  environment: Environment;
}

/** The engine that a suite and the flags ask for. Throws a `UsageError` if it cannot run. */
export async function createEngine(written: EngineSpec, options: EngineOptions): Promise<Engine> {
  const { spec, warnings } = chooseEngine(written, options.flags);
  const problems = checkKwargs(spec.name, options.flags.kwargs ?? {});
  const error = problems.find(({ severity }) => severity === "error");
  if (error) throw new UsageError(`--engine-kwarg: ${error.message}`);
  const engine = await build(spec, settingsOf(spec, options), options);
  const modelWarnings = engine.scripted ? [] : warnings;
  return { ...engine, warnings: [...modelWarnings, ...problems.map(({ message }) => message), ...engine.warnings] };
}

/** The engine for a judge. It is `runner` itself where the judge names no model. */
export async function judgeEngine(
  judge: ModelJudge,
  runner: Engine,
  written: EngineSpec,
  options: EngineOptions,
): Promise<Engine> {
  if (judge.engine) return createEngine(judge.engine, { ...options, flags: {} });
  const { spec: running } = chooseEngine(written, options.flags);
  const alone = judge.type === "llm" && withoutCli(judge.model, running, options);
  if (alone) return alone;
  if (!judge.model) return runner;
  const named = splitModel(judge.model) ?? { provider: undefined, model: judge.model };
  const fits = modelCarriesOver({ ...written, ...named, baseUrl: undefined }, accessOf(written), accessOf(running));
  // The model was named for the suite's engine, which goes on judging when another engine runs.
  if (!fits && !locate(findCli(written.name)?.commands ?? [], options.env)) {
    const warning = `judge.model "${judge.model}" needs ${written.name}, which is not installed, so ${runner.name} judges`;
    return { ...runner, warnings: [warning], close: async () => {} };
  }
  const spec = fits ? running : written;
  const base = settingsOf(spec, fits ? options : { ...options, flags: {} });
  // With no provider named, an engine reaches the vendor whose protocol it speaks.
  const same = named.provider === undefined || named.provider === (base.provider ?? accessOf(spec).protocol);
  const settings = same
    ? { ...base, provider: named.provider ?? base.provider, model: named.model }
    : settingsOf({ ...spec, ...named, baseUrl: undefined, kwargs: base.kwargs }, { ...options, flags: {} });
  return build(spec, settings, options);
}

/** For an llm judge: a model that its key reaches, though the running engine is no CLI that would call it. */
function withoutCli(id: string | undefined, running: EngineSpec, options: EngineOptions): Engine | undefined {
  const access = accessOf(running);
  const base = settingsOf(running, options);
  const { provider = base.provider, model = id ?? base.model } = splitModel(id ?? "") ?? {};
  const sameProvider = provider === (base.provider ?? access.protocol);
  if (provider === undefined || (sameProvider && !["custom", "qoder"].includes(access.protocol))) return undefined;
  const protocol = provider === "anthropic" || provider === "openai" ? provider : wireProtocol(access, provider);
  return modelAlone({ provider, model }, protocol, options.env, sameProvider ? base : {});
}

/** Under `--engine`, what the suite wrote for another engine is left behind. */
function chooseEngine(written: EngineSpec, flags: EngineFlags): { spec: EngineSpec; warnings: string[] } {
  const name = flags.engine || written.name;
  if (name === written.name || (findCli(name) && findCli(name) === findCli(written.name))) {
    return { spec: written, warnings: [] };
  }
  const spec = { ...written, name, version: undefined, kwargs: {} };
  const [from, to] = [accessOf(written), accessOf(spec)];
  if (modelCarriesOver(written, from, to) && !namesOwnProvider(flags, written, to)) return { spec, warnings: [] };
  const warning = `the suite's model "${written.model}" is for ${written.name}, so ${name} uses its own default. Choose one with --model.`;
  return {
    spec: { ...spec, provider: undefined, model: undefined, baseUrl: undefined },
    warnings: written.model && !flags.model ? [warning] : [],
  };
}

function accessOf({ name }: EngineSpec): ModelAccess {
  return findCli(name) ?? { protocol: "custom" };
}

function settingsOf(spec: EngineSpec, { flags, env, environment }: EngineOptions): EngineSettings {
  return resolveSettings(spec, accessOf(spec), { flags, env, agentEnv: environment.env });
}

async function build(spec: EngineSpec, settings: EngineSettings, options: EngineOptions): Promise<Engine> {
  const { offline, replay, environment } = options;
  const cli = findCli(spec.name);
  if (cli) {
    const version = exactVersion(spec.version);
    return cliEngine(cli.edition?.(settings.kwargs) ?? cli, settings, { version, offline, replay, environment });
  }
  if (spec.name === REFERENCE) return (await import("./reference.js")).referenceEngine();
  if (!spec.custom) throw new UsageError(unknownEngine(spec.name));
  if (offline) {
    throw new UsageError(
      `--offline cannot replace the model of the custom engine ${spec.name}. Use --engine reference.`,
    );
  }
  const engine = (await import("./custom/index.js")).customEngine(settings);
  if (!environment.networkPolicy) return engine;
  if (spec.custom.transport.type === "http") {
    throw new UsageError(
      `environment.network_policy cannot be enforced on ${spec.name}, whose agent runs behind a URL and outside the sandbox.`,
    );
  }
  const warning =
    `the custom engine ${spec.name} takes no gateway: under network_policy it holds any key that its env names, ` +
    "and reaches a model only through allowed_egress";
  return { ...engine, warnings: [...engine.warnings, warning] };
}
