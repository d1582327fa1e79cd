import { lstatSync, readdirSync, realpathSync } from "node:fs";
import { extname, isAbsolute, join, resolve, sep } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { confine, isWithin } from "../../files/confine.js";
import { kindOf } from "../../files/text-file.js";
import { isScript } from "../../suite/scripts.js";
import { fromRoot } from "../../suite/servers.js";
import type { Case, CustomEngineSpec, Judge, McpServer, SkillSource, Suite } from "../../suite/types.js";
import { SKILL_DIR_VARIABLE } from "../../suite/variables.js";
import { digestPortably, digestValue } from "../digest.js";
import { type Input, newInput } from "./copy.js";
import type { Freezer, FrozenSkill } from "./freezer.js";
import { type LiveInput, liveInput } from "./live.js";
import { mentionedBy, NOT_INPUTS } from "./mentions.js";
import { namedThroughSkillDir } from "./skill-dir.js";

type Env = Record<string, string | undefined>;

/** A word of a shell command that is not what its output is written to. */
const SHELL_WORD = /(?<!>\s*["']?)(?<![^\s"'=;&|(<])[^\s"'=;&|()<>]+/g;

/** A script with the files that it names. */
export interface Script extends Input {
  mentioned: Input[];
}

/**
 * Freezes one suite's inputs. `suite()` gives the suite with its paths pointing at the copies, except for `root`,
 * `file` and `privatePaths`. A program outside the skill must run where it is installed, so it is digested and watched
 * for edits instead of copied.
 */
export class FrozenInputs {
  readonly freezer: Freezer;
  readonly original: Suite;
  /** Every frozen input, by the path that trials use for it. */
  readonly inputs = new Map<string, Input>();
  /** The scripts that run beside the agent: servers, set-up and a custom engine. */
  readonly programs = new Map<string, Script>();
  /** The copies that the folders of `environment.path` need. */
  readonly onPath: string[] = [];
  /** All other frozen scripts, such as judges. They are kept apart because a sandbox shows `programs` to the agent. */
  readonly #otherScripts = new Map<string, Script>();
  readonly #named = new Map<string, Input[]>();
  readonly #live = new Map<string, LiveInput>();
  readonly #env: Env;

  constructor(original: Suite, freezer: Freezer, env: Env) {
    this.original = original;
    this.freezer = freezer;
    this.#env = { ...env, ...original.environment.env };
    freezer.addSkillRoot(original.root);
  }

  async suite(): Promise<Suite> {
    const { environment, engine, skills } = this.original;
    const cases: Case[] = [];
    for (const testCase of this.original.cases) {
      // Copying is synchronous, so yield to the event loop now and then to let Ctrl-C through.
      if (cases.length % 100 === 99) await nextTurn();
      cases.push(await this.#case(testCase));
    }
    return {
      ...this.original,
      environment: {
        ...environment,
        path: environment.path.map((folder) => this.#pathFolder(folder)),
        setupSteps: environment.setupSteps.map((step) => this.#shellCommand(step)),
      },
      engine: { ...engine, custom: engine.custom && this.#customEngine(engine.custom) },
      skills: await this.skills(skills),
      cases,
    };
  }

  async skills(sources: SkillSource[]): Promise<SkillSource[]> {
    const frozen: SkillSource[] = [];
    for (const source of sources) {
      const { path, files } = this.#add(await this.freezer.skill(source));
      const cited = files.map(([file]) => file).filter((file) => /(^|\/)evals\//.test(file));
      frozen.push({ ...source, path, include: [], exclude: [], withheld: [], cited });
    }
    return frozen;
  }

  skillAt(path: string): FrozenSkill {
    return this.inputs.get(path) as FrozenSkill;
  }

  /** The scripts that a set-up step or another command line names. */
  programsIn(words: string[]): Script[] {
    const root = this.freezer.inMirror(this.original.root);
    return words.flatMap((word) => this.programs.get(resolve(root, this.filled(word).replaceAll("\\", "/"))) ?? []);
  }

  /** What a set-up step or a judge's criterion names through `$SKILL_UP_SKILL_DIR`. */
  namedIn(text: string): Input[] {
    const named =
      this.#named.get(text) ?? namedThroughSkillDir(text, this.original).map((path) => this.#scriptOrData(path));
    this.#named.set(text, named);
    return named;
  }

  shellWords(command: string): string[] {
    return (command.match(SHELL_WORD) ?? []).filter((word) => isAbsolute(this.filled(word)));
  }

  filled(word: string): string {
    return word.replace(/\$(?:\{(\w+)\}|(\w+))/g, (whole, braced, bare) => this.#env[braced ?? bare] ?? whole);
  }

  /** Replaces the skill root and its copy with `<root>`, so that the text is the same on every machine. */
  portable(text: string): string {
    const { root } = this.original;
    const marked = text.replaceAll(this.freezer.inMirror(root), "<root>").replaceAll(root, "<root>");
    return marked === text ? text : marked.replaceAll(sep, "/");
  }

  /** A judge's attachment, if it is a file of the skill and not of the workspace. */
  attachment(path: string): Input | undefined {
    const { root } = this.original;
    return confine(root, path) ? this.#file(resolve(root, path)) : undefined;
  }

  /** Digests a file that cannot be copied, and watches it for edits. */
  live(path: string, options?: { program: boolean }): LiveInput {
    const input = this.#live.get(path) ?? liveInput(path, options);
    this.#live.set(path, input);
    return input;
  }

  /** The inputs that were not copied, and that have been edited since the run was planned. */
  edited(): string[] {
    return [...this.#live.values()].filter((input) => input.edited()).map(({ path }) => path);
  }

  /** Every original that was read. */
  sources(): string[] {
    return [...this.inputs.values(), ...this.#live.values()].flatMap(({ sources }) => sources);
  }

  async #case(testCase: Case): Promise<Case> {
    const { context, expect, judges, mcpServers, dependsOn } = testCase;
    const fixture = (path: string): string => this.#add(this.freezer.fixture(path)).path;
    const members: Judge[] = [];
    for (const judge of judges.members) members.push(await this.#judge(judge));
    for (const path of dependsOn.files) {
      this.live(path);
      if (isWithin(this.original.root, path)) this.#file(path);
    }
    for (const value of Object.values(testCase.env)) if (!isWithin(this.original.root, value)) this.#word(value);
    return {
      ...testCase,
      setupSteps: testCase.setupSteps.map((step) => this.#shellCommand(step)),
      context: {
        ...context,
        repoFixture: context.repoFixture && fixture(context.repoFixture),
        copies: context.copies.map(({ from, to }) => ({ from: fixture(from), to })),
        git: { ...context.git, applyDiff: context.git.applyDiff && fixture(context.git.applyDiff) },
      },
      mcpServers: mcpServers.map((server) => this.#server(server)),
      expect: { ...expect, goldenFile: expect.goldenFile && this.#file(expect.goldenFile).path },
      judges: { ...judges, members },
    };
  }

  async #judge(judge: Judge): Promise<Judge> {
    switch (judge.type) {
      case "rule_based":
        return judge;
      case "script": {
        this.freezer.surround(this.original.root);
        const script = this.#script(judge.script, this.#otherScripts);
        addPortableDigest(script);
        return { ...judge, script: script.path };
      }
      case "llm":
      case "agent_judge": {
        const engine = judge.engine?.custom
          ? { ...judge.engine, custom: this.#customEngine(judge.engine.custom) }
          : judge.engine;
        if (judge.type === "llm") return { ...judge, engine };
        const attached = judge.context.attachments.flatMap(({ path }) => this.attachment(path) ?? []);
        if (judge.criteria.some((text) => text.includes(SKILL_DIR_VARIABLE))) this.freezer.surround(this.original.root);
        const named = this.namedIn(judge.criteria.join("\n"));
        const skills = await this.skills(judge.skills);
        for (const input of [...attached, ...named, ...skills.map(({ path }) => this.skillAt(path))])
          addPortableDigest(input);
        return { ...judge, engine, skills };
      }
    }
  }

  #server(server: McpServer): McpServer {
    if (server.mode === "mocked" || server.transport.type !== "stdio") return server;
    const [command = "", ...args] = [server.transport.command, ...server.transport.args].map((word) =>
      this.#word(word),
    );
    return { ...server, transport: { ...server.transport, command, args } };
  }

  /**
   * Relative words are kept as written, because the engine looks for them in the workspace first, and then in `root`.
   */
  #customEngine(custom: CustomEngineSpec): CustomEngineSpec {
    if (custom.transport.type !== "local") return custom;
    const { root, command, args } = custom.transport;
    const [file = "", ...rest] = [command, ...args].map((word) => {
      const frozen = this.#word(fromRoot(word, root));
      return isAbsolute(word) ? frozen : word;
    });
    return {
      ...custom,
      transport: { ...custom.transport, root: this.freezer.inMirror(root), command: file, args: rest },
    };
  }

  #shellCommand(command: string): string {
    this.freezer.surround(this.original.root);
    const frozen = command.replace(SHELL_WORD, (word) => this.#word(word));
    this.namedIn(frozen);
    return frozen;
  }

  /**
   * Freezes a folder of `environment.path`. Installed programs, such as a venv's, only work in place and are not
   * copied.
   */
  #pathFolder(folder: string): string {
    const { root } = this.original;
    if (!isAbsolute(folder)) return folder;
    if (folder === root || !isWithin(root, folder) || NOT_INPUTS.test(folder.slice(root.length)))
      return this.#add(this.live(folder, { program: true })).path;
    this.freezer.surround(folder);
    const names = readdirSync(folder)
      .filter((name) => !NOT_INPUTS.test(name) && kindOf(join(folder, name)))
      .sort();
    const entries = names.map((name) => this.#scriptOrData(join(folder, name)));
    this.onPath.push(...entries.flatMap((entry) => [entry, ...entry.mentioned]).map(({ path }) => path));
    const digest = digestValue([names, entries.map((entry) => entry.digest)]);
    return this.#add({ ...newInput(folder, this.freezer.inMirror(folder)), digest }).path;
  }

  #scriptOrData(path: string): Script {
    const mayRun = kindOf(path) === "file" && (isScript(path) || !extname(path));
    return mayRun ? this.#script(path, this.#otherScripts) : { ...this.#file(path), mentioned: [] };
  }

  /**
   * If a word of a command line names a file in the skill, returns the path of its frozen copy. Otherwise returns the
   * word.
   */
  #word(word: string): string {
    const path = this.filled(word);
    if (!isAbsolute(path) || kindOf(path) !== "file") return word;
    const { root } = this.original;
    if (isWithin(root, path) && path === word) return this.#script(path, this.programs).path;
    if (!this.programs.has(path) && (isWithin(root, path) || isScript(path)))
      this.programs.set(
        path,
        this.#withMentions(this.live(path), path, (file) => this.live(file), { data: false }),
      );
    return word;
  }

  #script(source: string, known: Map<string, Script>): Script {
    const path = this.freezer.inMirror(source);
    const script =
      known.get(path) ?? this.#withMentions(this.freezer.script(source), source, (file) => this.#file(file));
    known.set(path, script);
    return this.#add(script);
  }

  #withMentions(input: Input, source: string, take: (path: string) => Input, { data = true } = {}): Script {
    const places = lstatSync(source).isSymbolicLink() ? [source, realpathSync.native(source)] : [source];
    const paths = new Set(places.flatMap((place) => mentionedBy(place, this.original, { data })));
    const mentioned = [...paths].map(take);
    const digest = digestValue([input, ...mentioned].map((part) => part.digest));
    return { ...input, mentioned, digest, beyondContent: input.beyondContent || mentioned.length > 0 };
  }

  #file(source: string): Input {
    const input = this.freezer.file(source);
    return this.inputs.get(input.path) ?? this.#add(input);
  }

  #add<T extends Input>(input: T): T {
    this.inputs.set(input.path, input);
    return input;
  }
}

/** Taken while freezing, because a judge may write to the copies once it runs. */
function addPortableDigest(input: Input & Partial<Script>): void {
  input.portableDigest ??= digestValue([input, ...(input.mentioned ?? [])].map(({ path }) => digestPortably(path)));
}
