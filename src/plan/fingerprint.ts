import { createHash } from "node:crypto";
import { lstatSync, readdirSync, readFileSync, readlinkSync, statSync } from "node:fs";
import { isAbsolute, join, resolve, sep } from "node:path";
import type { Engine } from "../engines/types.js";
import { isWithin } from "../files/confine.js";
import { kindOf } from "../files/text-file.js";
import type { Fingerprint } from "../results/types.js";
import type { EngineFacts } from "../store/manifest.js";
import { fromRoot } from "../suite/servers.js";
import { skillFiles } from "../suite/skill-files.js";
import type { Case, Judge, McpServer, SkillSource, Suite } from "../suite/types.js";

interface Fingerprinter {
  ofCase(testCase: Case): Promise<Omit<Fingerprint, "skill">>;
  ofSkills(skills: SkillSource[]): Promise<string>;
  ofEngine(engine: Engine, kwargs: Record<string, string> | undefined): EngineFacts;
}

/**
 * Digests leave out where the suite lies, so that they agree between machines. Each file is read once.
 * Only a `scripted` run plays a case's reference steps.
 */
export function fingerprinter(suite: Suite, scripted: boolean): Fingerprinter {
  const known = new Map<string, string>();
  const content = (path: string | undefined): string | undefined => {
    if (path === undefined) return undefined;
    if (!known.has(path)) known.set(path, digestPath(path));
    return known.get(path);
  };
  const digest = (value: unknown): string => sha(JSON.stringify(value, (_key, item) => portable(item, suite.root)));
  /** The skill's own files that a command line names, such as a server's or an agent's script. */
  const ofCommand = ({ command, args }: { command: string; args: string[] }): unknown[] =>
    [command, ...args]
      .map((word) => fromRoot(word, suite.root))
      .filter((path) => isAbsolute(path) && isWithin(suite.root, path) && kindOf(path) === "file")
      .map(content);
  const ofServer = (server: McpServer): unknown => [
    { ...server, at: undefined },
    server.mode === "real" && server.transport.type === "stdio" && ofCommand(server.transport),
  ];
  const { custom } = suite.engine;
  const ofSkills = async (skills: SkillSource[]): Promise<string> =>
    digest(
      await Promise.all(
        skills.map(async (skill) => [
          skill.name,
          skill.target,
          (await skillFiles(skill)).map((file) => [file, content(join(skill.path, file))]),
        ]),
      ),
    );
  const ofJudge = async (judge: Judge): Promise<unknown> => {
    if (judge.type === "rule_based") return judge;
    if (judge.type === "script") return [judge, content(judge.script)];
    const attachments = judge.context.attachments.map(({ path }) => content(resolve(suite.root, path)));
    const skills = judge.skills.map((skill) => ({ ...skill, withheld: undefined, cited: undefined }));
    return [{ ...judge, skills }, attachments, await ofSkills(judge.skills)];
  };
  return {
    ofSkills,
    ofCase: async ({ input, scenario, context, mcpServers, reference, expect, judges, ...limits }) => ({
      inputs: digest([
        input,
        scenario && [scenario, suite.userSimulator],
        { ...context, repoFixture: content(context.repoFixture), copies: undefined },
        context.copies.map(({ from, to }) => [content(from), to]),
        content(context.git.applyDiff),
        mcpServers.map(ofServer),
        scripted ? reference : undefined,
        [suite.environment.env, suite.environment.setupSteps, suite.environment.agentHome],
        [limits.timeoutSeconds, limits.maxTurns, limits.maxSteps],
      ]),
      checks: digest([
        expect,
        content(expect.goldenFile),
        judges.list,
        await Promise.all(judges.members.map(ofJudge)),
        limits.collectArtifacts,
      ]),
    }),
    ofEngine: (engine, kwargs) => ({
      engine: engine.name,
      "CLI version": engine.version,
      provider: engine.provider,
      model: engine.model,
      script: engine.scripted,
      "engine settings": digest([
        { ...suite.engine.kwargs, ...kwargs },
        custom,
        custom?.transport.type === "local" && ofCommand(custom.transport),
      ]),
    }),
  };
}

/** In words, what differs between two engines. */
export function engineChanges(before: EngineFacts, after: EngineFacts): string[] {
  return Object.keys({ ...before, ...after })
    .filter((fact) => before[fact] !== after[fact])
    .map((fact) =>
      fact === "engine settings"
        ? "the engine's kwargs, custom block or script changed"
        : `the ${fact} changed from ${before[fact] ?? "none"} to ${after[fact] ?? "none"}`,
    );
}

export function sameFingerprint(a: Fingerprint | undefined, b: Fingerprint | undefined): boolean {
  return a?.inputs === b?.inputs && a?.checks === b?.checks && a?.skill === b?.skill;
}

function portable(value: unknown, root: string): unknown {
  const inRoot = typeof value === "string" && (value === root || value.startsWith(root + sep));
  return inRoot ? value.slice(root.length).replaceAll(sep, "/") : value;
}

function digestPath(path: string): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats?.isFile()) return sha(readFileSync(path));
  if (!stats?.isDirectory()) return "absent";
  // Git rewrites its own files without any change that an agent could notice.
  const names = readdirSync(path).filter((name) => name !== ".git");
  return sha(JSON.stringify(names.sort().map((name) => [name, digestEntry(join(path, name))])));
}

/** A link to a folder is not followed: it could lead back here. */
function digestEntry(path: string): string {
  const linksToFolder = lstatSync(path).isSymbolicLink() && statSync(path, { throwIfNoEntry: false })?.isDirectory();
  return linksToFolder ? readlinkSync(path) : digestPath(path);
}

function sha(data: string | Buffer): string {
  return createHash("sha256").update(data).digest("hex").slice(0, 16);
}
