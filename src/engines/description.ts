import type { Dialect } from "../model/dictation.js";
import type { TrialError } from "../results/trial-error.js";
import type { Usage } from "../results/types.js";
import type { Environment } from "../suite/types.js";
import type { Exit } from "../workspace/types.js";
import type { EngineSettings, ModelAccess, Variables } from "./settings.js";
import type { AgentEvent, SessionContext } from "./types.js";

/** All that is particular to one agent CLI. `cli-engine.ts` makes an engine of it. */
export interface CliDescription extends ModelAccess {
  name: string;
  aliases: string[];
  /** The names of its program, the usual one first. */
  commands: [string, ...string[]];
  npmPackage: string;
  skillDir: string;
  reportsCost: boolean;
  /** The values that each kwarg takes. */
  kwargs: Record<string, Kwarg>;
  /** The CLI's folder in the user's home, and the variable that moves it. */
  home: { dir: string; variable: string };
  /** Variables with which the CLI signs in by itself. */
  loginVariables: string[];
  /** What `--offline` needs: the dialect, and the names of the variables that lead to a real model. */
  offline?: { dialect: Dialect; hide: RegExp };
  /** The description for another edition of the CLI. */
  edition?(kwargs: Record<string, string>): CliDescription;
  /** What the user's own settings add: a way to the model that outranks a key in the environment, and its secrets. */
  ownAccess?(settings: EngineSettings, userDir: string): { credential: string | undefined; secrets: string[] };
  /** The JSON file with the user's login, whose tokens are redacted. */
  loginFile?(user: { userHome: string; userDir: string }, env: Variables): string;
  /** Settings that this CLI cannot use. */
  warnings?(settings: EngineSettings): string[];
  triggerNote?(kwargs: Record<string, string>): string | undefined;
  plan(launch: Launch): Plan;
  /** Makes the function that takes one turn's output, a JSON line at a time. */
  reader(turn: Turn, context: SessionContext): (event: never) => void;
  /** Like `reader`, and after it: whether a model answered, which one, and which skills the prompt brought in. */
  watcher?(turn: Turn, context: SessionContext, prompt: string): (event: never) => void;
  /** Throws a `UsageError` if this machine would make every trial invalid. */
  requireUsable?(program: string, settings: EngineSettings, environment: Environment): Promise<void>;
  /** Lines of stderr that are never the cause of a failure. */
  noise?: RegExp;
  /** What stderr says was wrong with a turn, for faults that the CLI has no event for. */
  diagnose?(exit: Exit, context: SessionContext, turn: Turn): TrialError | undefined;
}

export interface Kwarg {
  accepts: RegExp;
  expected: string;
}

export interface Launch {
  settings: EngineSettings;
  context: SessionContext;
  agentHome: Environment["agentHome"];
  /** A folder of the session's own, outside the workspace. */
  dir: string;
  /** The agent's HOME. */
  home: string;
  /** The user's own folder of this CLI. */
  userDir: string;
  /** Whether the user's login and model settings may be used. */
  useLogin: boolean;
  offline: boolean;
}

/** What a session needs. Paths are absolute. */
export interface Plan {
  /** `resume` is the session's id, after its first turn. */
  args(resume: string | undefined): string[];
  env: Variables;
  files: Record<string, string>;
  /** Symbolic links to make, each with its target. One whose target is missing is left out. */
  links?: Record<string, string>;
  /** The user's files that hold the login. A sandbox shows them, writable, for tokens are refreshed in place. */
  login?: string[];
  /** Adds what the CLI records only in its own files. It runs after every turn, however that ended. */
  afterTurn?(turn: Turn): Promise<void>;
  /** The CLI's own logs of the session. Those that are JSON lines are kept with the raw files. */
  sessionFiles?(sessionId: string | undefined): string[];
  /** What the session leaves in the user's folders or the workspace, to remove when it ends. */
  leftovers?(sessionId: string | undefined): string[];
}

/** What a reader learns of a turn. */
export interface Turn {
  emit(event: AgentEvent): void;
  sessionId: string | undefined;
  /** The session's totals, for a CLI that counts from the session's start. They carry over to the next turn. */
  totals: Usage;
  text: string;
  /** The names of the calls that the CLI printed, to hold its own files against. */
  printedCalls?: string[];
  /** `result`: the CLI has sent its last event. `step`: the turn is whole if the CLI now exits. */
  end?: "result" | "step";
  failure?: TrialError;
  /** The failure of a model request that the CLI is trying again, until a model answers. */
  retrying?: TrialError;
}
