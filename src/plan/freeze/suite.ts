import { dirname, isAbsolute, join, resolve, sep } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { confine, isWithin } from "../../base/files/confine.js";
import { readPathKind } from "../../base/files/text-file.js";
import { moveAttachments } from "../../suite/attachments.js";
import { PACKAGE_FOLDERS } from "../../suite/packages.js";
import { isScript } from "../../suite/scripts.js";
import { fromRoot } from "../../suite/servers.js";
import type { Case, CustomEngineSpec, Judge, McpServer, Prepare, SkillSource, Suite } from "../../suite/types.js";
import { SKILL_DIR_VARIABLE } from "../../suite/variables.js";
import { digestPortably, digestValue } from "../digest.js";
import type { OldPlace } from "../targets.js";
import { listScriptsBeside } from "./beside.js";
import type { Frozen } from "./copy.js";
import type { Freezer, FrozenSkill } from "./freezer.js";
import { type LiveInput, liveInput } from "./live.js";
import type { Mirror } from "./mirror.js";

type Env = Record<string, string | undefined>;

/** A word of a shell command that is not what its output is written to. */
const SHELL_WORD = /(?<!>\s*["']?)(?<![^\s"'=;&|(<])[^\s"'=;&|()<>]+/g;

/** What no script may read: the command's outputs, and the files that an experiment does without. */
interface LeftOut {
  outputs: string[];
  removed: string[];
}

/** What some of a case's commands can read. */
export interface Reach {
  /** Whether they are given a copy of the skill root. */
  mirrored: boolean;
  /** The scripts that they run in place. */
  live: LiveInput[];
}

/** `agent` is for the programs beside the agent: real servers, a custom engine and `environment.path`. */
type Reaches = Record<"setUp" | "agent" | "judges", Reach>;

/**
 * Freezes one suite's inputs. `suite()` gives the suite with its paths pointing at the copies, except for `root`,
 * `file` and `privatePaths`. A program outside the skill must run where it is installed, so it is digested and watched
 * for edits instead of copied.
 */
export class FrozenInputs {
  readonly freezer: Freezer;
  readonly original: Suite;
  /** Every frozen input, by the path that trials use for it. */
  readonly inputs = new Map<string, Frozen>();
  /** For set-up, servers and a custom engine. It lacks the judges' files, so an edit to those needs no agent. */
  readonly playMirror: Mirror;
  readonly judgeMirror: Mirror;
  /** The scripts that `environment.prepare` runs in place. */
  readonly prepareScripts: LiveInput[] = [];
  readonly #reaches = new Map<string, Reaches>();
  readonly #live = new Map<string, LiveInput>();
  /** The skill's files that a command names. */
  readonly #named = new Set<string>();
  readonly #scriptFolders = new Set<string>();
  readonly #env: Env;
  readonly #old: OldPlace | undefined;
  /** Whether a folder of the skill is on PATH, where set-up steps find it too. */
  #hasPath = false;

  private constructor(
    original: Suite,
    freezer: Freezer,
    env: Env,
    installed: string[],
    { outputs, removed }: LeftOut,
    old?: OldPlace,
  ) {
    const { root, privatePaths, cases, environment } = original;
    this.original = original;
    this.freezer = freezer;
    this.#old = old;
    this.#env = { ...env, ...environment.env };
    // Those of the cases that are not selected count too, so that a filter changes no digest.
    const declared = sorted([...(privatePaths.declared ?? []), ...cases.flatMap(({ dependsOn }) => dependsOn.files)]);
    const judged = sorted([
      ...(privatePaths.judged ?? []),
      ...cases.flatMap((testCase) => listJudgedFiles(testCase, root)),
    ]);
    const { named, definitions: unshared } = privatePaths;
    const plan = {
      root,
      installed,
      named,
      withheld: sorted(outputs),
      unshared,
      declared,
      scripts: [],
      removed,
      isWritable: environment.type === "none",
      lender: old?.top,
    };
    this.playMirror = freezer.mirror({ ...plan, unshared: [...unshared, ...judged], hidesDotEnv: true });
    this.judgeMirror = freezer.mirror({ ...plan, scripts: judged, forJudges: true });
  }

  static async open(suite: Suite, freezer: Freezer, env: Env, leftOut: LeftOut, old?: OldPlace): Promise<FrozenInputs> {
    const installed: string[] = [];
    for (const source of suite.skills)
      for (const file of (await freezer.skill(source)).files) installed.push(join(source.path, file));
    return new FrozenInputs(suite, freezer, env, installed, leftOut, old);
  }

  async suite(): Promise<Suite> {
    const { environment, engine, skills } = this.original;
    const shared = { setUp: newReach(), agent: newReach() };
    const path = environment.path.map((folder) => this.#pathFolder(folder, shared.agent));
    const setupSteps = environment.setupSteps.map((step) => this.#shellCommand(step, shared.setUp));
    const custom = engine.custom && this.#customEngine(engine.custom, this.playMirror, shared.agent);
    const cases: Case[] = [];
    for (const testCase of this.original.cases) {
      // Copying is synchronous, so yield to the event loop now and then to let Ctrl-C through.
      if (cases.length % 100 === 99) await nextTurn();
      const reaches = { setUp: newReach(shared.setUp), agent: newReach(shared.agent), judges: newReach() };
      this.#reaches.set(testCase.id, reaches);
      cases.push(await this.#case(testCase, reaches));
    }
    return {
      ...this.original,
      environment: {
        ...environment,
        path,
        setupSteps,
        prepare: environment.prepare && this.#prepare(environment.prepare),
      },
      engine: { ...engine, custom },
      skills: await this.skills(skills),
      cases,
    };
  }

  async skills(sources: SkillSource[]): Promise<SkillSource[]> {
    const frozen: SkillSource[] = [];
    for (const source of sources) {
      const { path, files } = this.#add(await this.freezer.skill(source));
      const cited = files.filter((file) => /(^|\/)evals\//.test(file));
      frozen.push({ ...source, path, include: [], exclude: [], withheld: [], cited });
    }
    return frozen;
  }

  skillAt(path: string): FrozenSkill {
    return this.inputs.get(path) as FrozenSkill;
  }

  findReaches({ id }: Pick<Case, "id">): Reaches {
    return this.#reaches.get(id) as Reaches;
  }

  filled(word: string): string {
    return word.replace(/\$(?:\{(\w+)\}|(\w+))/g, (whole, braced, bare) => this.#env[braced ?? bare] ?? whole);
  }

  /** Replaces the skill root and its copies with `<root>`, so that the text is the same on every machine. */
  portable(text: string): string {
    const { root } = this.original;
    const roots = [this.playMirror.pathOf(root), this.judgeMirror.pathOf(root), root];
    const marked = roots.reduce((rest, place) => rest.replaceAll(place, "<root>"), text);
    const lasting = this.#old ? marked.replaceAll(this.#old.dir + sep, this.#old.top + sep) : marked;
    return marked === text ? lasting : lasting.replaceAll(sep, "/");
  }

  /** A judge's attachment, if it is a file of the skill and not of the workspace. */
  attachment(path: string): Frozen | undefined {
    const { root } = this.original;
    return confine(root, path) ? this.#judgedFile(resolve(root, path)) : undefined;
  }

  /** Digests a file that cannot be copied, and watches it for edits. */
  live(path: string, options?: Parameters<typeof liveInput>[1]): LiveInput {
    const key = JSON.stringify([path, Object.keys(options ?? {})]);
    const input = this.#live.get(key) ?? liveInput(path, options);
    this.#live.set(key, input);
    return input;
  }

  /** The inputs that were not copied, and that have been edited since the run was planned. */
  edited(): string[] {
    return sorted([...this.#live.values()].filter((input) => input.edited()).map(({ path }) => path));
  }

  /** The originals that the suite names, and all that was read outside the skill. */
  sources(): string[] {
    const read = [...this.inputs.values(), ...this.#live.values(), this.playMirror, this.judgeMirror];
    return [...this.#named, ...read.flatMap(({ sources }) => sources)];
  }

  /** The folders outside the skill in which every script is an input. */
  scriptFolders(): string[] {
    return [...this.#scriptFolders, ...this.playMirror.scriptFolders, ...this.judgeMirror.scriptFolders];
  }

  /** The steps get no copy of the skill root, or every edit to the skill would run them again. */
  #prepare(prepare: Prepare): Prepare {
    const named = prepare.steps.flatMap((step) => step.match(SHELL_WORD) ?? []).map((word) => this.filled(word));
    for (const path of named.filter((word) => isAbsolute(word) && isScript(word) && readPathKind(word) === "file"))
      this.prepareScripts.push(this.live(path));
    const key = prepare.key.map(({ from, to }) => ({ from: this.#add(this.freezer.fixture(from)).path, to }));
    return { ...prepare, key };
  }

  async #case(testCase: Case, reaches: Reaches): Promise<Case> {
    const { context, expect, judges, mcpServers, dependsOn } = testCase;
    const { root, environment } = this.original;
    const fixture = (path: string): string => this.#add(this.freezer.fixture(path)).path;
    const members: Judge[] = [];
    for (const judge of judges.members) members.push(await this.#judge(judge, reaches.judges));
    for (const path of dependsOn.files) this.live(path);
    if ((this.#hasPath || dependsOn.files.length > 0) && environment.setupSteps.length + testCase.setupSteps.length > 0)
      this.#mirror(this.playMirror, reaches.setUp);
    for (const value of Object.values(testCase.env))
      if (!isWithin(root, value)) this.#word(value, this.playMirror, reaches.agent);
    return {
      ...testCase,
      input: moveAttachments(testCase.input, fixture),
      setupSteps: testCase.setupSteps.map((step) => this.#shellCommand(step, reaches.setUp)),
      context: {
        ...context,
        repoFixture: context.repoFixture && fixture(context.repoFixture),
        copies: context.copies.map(({ from, to }) => ({ from: fixture(from), to })),
        git: { ...context.git, applyDiff: context.git.applyDiff && fixture(context.git.applyDiff) },
      },
      mcpServers: mcpServers.map((server) => this.#server(server, reaches.agent)),
      expect: expect.map((rule) =>
        rule.golden_file ? { golden_file: this.#judgedFile(rule.golden_file).path } : rule,
      ),
      judges: { ...judges, members },
      reference: testCase.reference?.map((step) =>
        step.type === "patch" ? { ...step, file: fixture(step.file) } : step,
      ),
    };
  }

  async #judge(judge: Judge, reach: Reach): Promise<Judge> {
    const mirror = this.judgeMirror;
    switch (judge.type) {
      case "rule_based":
        return judge;
      case "script": {
        this.#mirror(mirror, reach);
        const script = this.#judgedFile(judge.script);
        script.portableDigest ??= digestValue([digestPortably(script.path), ...mirror.digestUnnamedPortably()]);
        return { ...judge, script: script.path };
      }
      case "command": {
        const files = judge.files === undefined ? undefined : this.#add(this.freezer.fixture(judge.files));
        if (files) files.portableDigest ??= digestValue([digestPortably(files.path)]);
        return { ...judge, files: files?.path };
      }
      case "llm":
      case "agent_judge": {
        const engine = judge.engine?.custom
          ? { ...judge.engine, custom: this.#customEngine(judge.engine.custom, mirror, reach) }
          : judge.engine;
        if (judge.type === "llm") return { ...judge, engine };
        if (readsSuite(judge)) {
          this.#mirror(mirror, reach);
          mirror.digestUnnamedPortably();
        }
        const attached = judge.context.attachments.flatMap(({ path }) => this.attachment(path) ?? []);
        const skills = await this.skills(judge.skills);
        // Taken while freezing, because a judge may write to the copies once it runs.
        for (const input of [...attached, ...skills.map(({ path }) => this.skillAt(path))])
          input.portableDigest ??= digestValue([digestPortably(input.path)]);
        return { ...judge, engine, skills };
      }
    }
  }

  #server(server: McpServer, reach: Reach): McpServer {
    if (server.mode === "mocked" || server.transport.type !== "stdio") return server;
    const [command = "", ...args] = [server.transport.command, ...server.transport.args].map((word) =>
      this.#word(word, this.playMirror, reach),
    );
    return { ...server, transport: { ...server.transport, command, args } };
  }

  /**
   * Relative words are kept as written, because the engine looks for them in the workspace first, and then in `root`.
   */
  #customEngine(custom: CustomEngineSpec, mirror: Mirror, reach: Reach): CustomEngineSpec {
    if (custom.transport.type !== "local") return custom;
    const { root, command, args } = custom.transport;
    const [file = "", ...rest] = [command, ...args].map((word) => {
      const path = fromRoot(word, root);
      const frozen = this.#word(path, mirror, reach);
      // A relative word that leads out of the skill is not in the copy.
      return isAbsolute(word) || (path !== word && !isWithin(root, path)) ? frozen : word;
    });
    return { ...custom, transport: { ...custom.transport, root: mirror.pathOf(root), command: file, args: rest } };
  }

  /** A step is given the skill root if it asks for it, or runs a script by its path. */
  #shellCommand(command: string, reach: Reach): string {
    const frozen = command.replace(SHELL_WORD, (word) => this.#word(word, this.playMirror, reach));
    if (command.includes(SKILL_DIR_VARIABLE) || reach.live.length > 0) this.#mirror(this.playMirror, reach);
    return frozen;
  }

  /** Installed programs, such as a venv's, only work in place and are not copied. */
  #pathFolder(folder: string, agent: Reach): string {
    const { root } = this.original;
    if (!isAbsolute(folder)) return folder;
    const isInstalled = folder
      .slice(root.length)
      .split(sep)
      .some((name) => PACKAGE_FOLDERS.includes(name));
    if (folder === root || !isWithin(root, folder) || isInstalled)
      return this.#add(this.live(folder, { program: true })).path;
    this.#mirror(this.playMirror, agent);
    this.#hasPath = true;
    return this.playMirror.pathOf(folder);
  }

  /** If a word of a command line is the path of a file in the skill, returns that of its copy. */
  #word(word: string, mirror: Mirror, reach: Reach): string {
    const { root } = this.original;
    const inSkill = word.replace(new RegExp(`^\\$\\{?${SKILL_DIR_VARIABLE}\\b\\}?`), () => root);
    const path = this.filled(inSkill);
    if (!isAbsolute(path) || readPathKind(path) !== "file") return word;
    if (isWithin(root, path)) {
      this.#named.add(resolve(path));
      this.#mirror(mirror, reach);
      // A judge's file is not in the copy for set-up, so it is used where it lies.
      if (path === word && readPathKind(mirror.pathOf(path))) return mirror.pathOf(path);
      if (inSkill === word) reach.live.push(this.live(path));
    } else if (isScript(path) && inSkill === word) {
      this.#scriptFolders.add(dirname(path));
      reach.live.push(this.live(path, { listFiles: () => listScriptsBeside(path, root) }));
    }
    return word;
  }

  #mirror(mirror: Mirror, reach: Reach): void {
    this.freezer.open(mirror, this.original.root);
    reach.mirrored = true;
  }

  /** A file that checks or judges read from their mirror. */
  #judgedFile(source: string): Frozen {
    const path = this.judgeMirror.pathOf(source);
    this.freezer.open(this.judgeMirror, this.original.root);
    // The digest is that of a second copy, in which a link has been replaced by its content.
    return this.inputs.get(path) ?? this.#add({ ...this.freezer.fixture(source), path });
  }

  #add<T extends Frozen>(input: T): T {
    this.inputs.set(input.path, input);
    return input;
  }
}

/** Whether an agent judge is given the skill root. */
export function readsSuite(judge: Judge): boolean {
  return judge.type === "agent_judge" && judge.criteria.some((text) => text.includes(SKILL_DIR_VARIABLE));
}

function listJudgedFiles({ expect, judges }: Case, root: string): string[] {
  const ofJudges = judges.members.flatMap((judge) => {
    if (judge.type === "script") return judge.script;
    if (judge.type === "command") return judge.files ?? [];
    return judge.type === "agent_judge" ? judge.context.attachments.map(({ path }) => resolve(root, path)) : [];
  });
  return [...expect.flatMap(({ golden_file }) => golden_file ?? []), ...ofJudges];
}

function newReach({ mirrored, live }: Reach = { mirrored: false, live: [] }): Reach {
  return { mirrored, live: [...live] };
}

function sorted(paths: string[]): string[] {
  return [...new Set(paths)].sort();
}
