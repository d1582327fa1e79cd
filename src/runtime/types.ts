import type { Environment } from "../suite/types.js";

export type Variables = Record<string, string | undefined>;

/** Variables that outrank the suite's `environment.env`. `undefined` removes one. */
export interface Override {
  env: Variables;
  /** Ends the sentence "environment.env.NAME is replaced: …". */
  reason: string;
}

/** A program exactly as it is started. */
export interface Launch {
  file: string;
  args: string[];
  cwd: string;
  env: Record<string, string>;
}

/** What a program needs of the host. A runtime that hides nothing ignores it. */
export interface Exposure {
  path: string;
  writable?: boolean;
  /** A file to show at `path` in place of the host's own. Only the sandbox can. */
  source?: string;
  /** A folder of the attempt that is to show at its fixed path alone, and not in `/tmp`. Only the sandbox can. */
  isMovedOnly?: boolean;
}

/** All that an engine may know of where it runs. */
export interface RuntimeTraits {
  /** Whether programs find the user's home, with the CLI's settings and login. */
  showsHome: boolean;
  /** Whether commands are kept from writing outside the workspace. A CLI's own sandbox is then of no use. */
  confinesCommands: boolean;
  /** Whether programs, files and variables are an image's. None of the user's is there, not even a login. */
  hasOwnSystem?: boolean;
}

/** One value of `environment.type`. */
export interface RuntimeKind {
  traits: RuntimeTraits;
  /** Throws a `UsageError` if this machine cannot give the environment as it is declared. */
  check(environment: Environment, notify?: Notify): Promise<Checked>;
  /** Makes an agent CLI ready for all later attempts. Absent if they use the one on this machine. */
  install?(environment: Environment, cli: WantedCli): Promise<Installed>;
  open(site: Site): Promise<Runtime>;
}

/** Tells the user of work that takes long. */
export type Notify = (message: string) => void;

export interface Checked {
  /** The id of the image that programs will run in. */
  image?: string;
}

export interface WantedCli {
  command: string;
  npmPackage: string;
  /** The exact version that the suite asks for. */
  version: string | undefined;
  /** What to install if the suite asks for none. */
  preferred: string | undefined;
}

export interface Installed {
  file: string;
  version: string | undefined;
}

/** What a runtime is told of one attempt. */
export interface Site {
  environment: Environment;
  hostEnv: Variables;
  /** The workspace, and the folder that holds it. */
  dir: string;
  holder: string | undefined;
  scratch: string;
  /** A new private folder, removed with the workspace. */
  temporary(): string;
  /** Folders and files to hide besides the user's home. */
  hidden: string[];
  /** The repositories that have the answers. They are hidden as the home is: the tools on PATH in them still show. */
  origins?: string[] | undefined;
  /** The judges' tripwires. A container takes no mount once it runs, and a copy would not show them tripped. */
  wiresDir?: string | undefined;
  /** A folder whose contents the workspace is to start with. A runtime that has overlays shows it without a copy. */
  sharedDir?: string | undefined;
}

/** Where one attempt's processes run, and what they can reach. */
export interface Runtime {
  /** The runner's variables that programs inherit. */
  inherited: Variables;
  /** These override `inherited`, and the suite's variables override these. */
  defaults: Variables;
  overrides: Override[];
  network: Network;
  paths: Paths;
  /** Set if the workspace shows `sharedDir`: the folder that gets all that is written to it. */
  upperDir?: string | undefined;
  /** Holds `home` and `tmp`, if programs have those to themselves. */
  privateDir?: string;
  /** Absent if programs are this machine's. */
  programs?: Programs;
  /** `launch` and `needs` have this machine's paths. */
  wrap(launch: Launch, needs: Needs): Launch;
  /** Throws if the exit is the runtime's own failure to start the program. */
  requireStarted(exit: { exitCode: number; stderr: string }): void;
  close(): Promise<void>;
}

/**
 * Where programs see the attempt's own folders. Each function takes a path, or any text that has some. The runner keeps
 * to this machine's paths, and those work for programs too.
 */
export interface Paths {
  /** For what a program reads from a file, or is compared with. A command's arguments and variables need none. */
  inside(text: string): string;
  /** For a path that a program gave, and that the runner is to open. */
  outside(text: string): string;
}

/** What one command asks of its runtime. */
export interface Needs {
  expose: Exposure[];
  outlivesRunner: boolean;
  /** What it starts in the background lives as long as the attempt. */
  resident: boolean;
  /** It is started on the user's terminal. */
  terminal?: boolean | undefined;
}

/** The programs that an attempt can start, by their paths inside the runtime. */
export interface Programs {
  /** The Node that runs skill-up's own scripts. */
  node: string;
  /** The user that they run as. Windows has no such id. */
  uid: number | undefined;
  /** Looks for a name on the PATH of `env`, else on the runtime's own. An absolute path is only checked. */
  find(name: string, env?: Variables): string | undefined;
}

/** What an attempt's programs can connect to. */
export interface Network {
  /**
   * Lets programs reach one of the runner's loopback servers at the same URL, until the returned function is called.
   */
  admit(url: string): Promise<() => void>;
  /** The same for a Unix socket of the runner's in `scratch`. Programs must connect to the returned `path`. */
  admitSocket(path: string): Promise<{ path: string; release(): void }>;
  /**
   * Sends HTTP and HTTPS requests for `host` to the runner's server at `url`. The returned `env` makes programs trust
   * its certificate.
   */
  standIn(host: string, url: string, env: Variables): Promise<{ env: Record<string, string>; close(): void }>;
  /** Whether the policy lets a request go to this URL. */
  allows(url: string): boolean;
  /** The hosts that programs were refused, in order. */
  refused(): string[];
  warnings(): string[];
}
