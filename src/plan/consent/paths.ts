import { existsSync, readdirSync, realpathSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { basename, delimiter, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { UsageError } from "../../base/errors/problems.js";
import { isWithin } from "../../base/files/confine.js";
import { isExecutable } from "../../base/files/programs.js";
import { readPathKind, readTextFile } from "../../base/files/text-file.js";
import { tryTo } from "../../base/files/try-to.js";
import { findCli } from "../../engines/built-in.js";
import { isOpenFile } from "../../runtime/sandbox/modules.js";
import { isSystemPath, listPrivateFolders } from "../../runtime/sandbox/system.js";
import { PACKAGE_FOLDERS } from "../../suite/packages.js";
import { isPlugin } from "../../suite/plugin.js";
import { isScript } from "../../suite/scripts.js";
import { fromRoot } from "../../suite/servers.js";
import { ancestors } from "../../suite/skill.js";
import type { Suite } from "../../suite/types.js";
import { expandVariables } from "../../suite/variables.js";
import { listScriptsBeside } from "../freeze/beside.js";
import type { Request } from "../request.js";
import type { Target } from "../targets.js";
import { listEngines, listRealServers } from "./credentials.js";
import type { Permission } from "./permission.js";

type Env = Record<string, string>;
type LinkPermission = Extract<Permission, { kind: "link" }>;

/** What the suite would have shown to the sandbox, or copied into it, from outside its repository. */
export function findPathPermissions(
  { suite, choices, trigger }: Target,
  { host: { env, consent } }: Request,
): Permission[] {
  const { own } = consent.origins;
  const repository = findRepository(suite.root);
  const home = real(env.HOME ?? homedir());
  const hidden = listPrivateFolders(env).map(real);
  const words = listCommands(suite)
    .flatMap(({ command, args }) => [command, ...args])
    .flatMap((word) => fillWord(word, suite, env))
    .filter((word) => isAbsolute(word) && existsSync(word));
  const skills = suite.skills.map(({ path }) => path);
  // In a trigger test, the user names the skills.
  const copied = [...listCopied(suite), ...(trigger ? [] : skills)].map(real);
  const isScratch = (path: string): boolean => isWithin(real(tmpdir()), path) && !isWithin(home, path);
  const commands = listCommands(suite).flatMap(({ command }) => fillWord(command, suite, env));
  const isHarmless = (word: string): boolean =>
    (commands.includes(word) && isExecutable(word)) ||
    (readPathKind(word) === "file" && isScratch(real(word))) ||
    (isScript(real(word)) && isOpenFile(real(word), hidden));
  const ownPath = (own.PATH ?? "").split(delimiter).map(real);
  const shown = [
    ...words.filter((word) => !isHarmless(word)).map(real),
    ...suite.environment.path
      .filter(isAbsolute)
      .map(real)
      .filter((folder) => !ownPath.includes(folder)),
    ...listMovedHomes(suite, choices.engine, env, own).map(real),
  ];
  const read = [
    ...copied.filter((path) => !isScratch(path)),
    ...shown.filter((path) => !isSystemPath(path) || hidden.some((folder) => isWithin(folder, path))),
  ];
  return [
    ...suite.environment.expose.map((path): Permission => ({ kind: "expose", path: real(path) })),
    ...read.filter((path) => !isWithin(repository, path)).map((path): Permission => ({ kind: "read", path })),
    ...findLeavingLinks([suite.root, ...copied, ...skills].map(real), repository),
  ];
}

/** The links in the version that `--against` names. One in a commit is listed by the path that it has in the skill. */
export async function findOldLinkPermissions({ suite, choices: { against } }: Target): Promise<Permission[]> {
  if (against === undefined) return [];
  const { withOldSkills } = await import("../old-skill.js");
  const repository = findRepository(suite.root);
  return withOldSkills(suite, against, async ({ skills = [], source, checkout }) =>
    skills.flatMap(({ path }, index) => {
      const top = real(path);
      const copy = checkout && isWithin(checkout, path) ? real(checkout) : undefined;
      const shown = path === source ? top : real(suite.skills[index]?.path ?? path);
      return findLeavingLinks([top], repository, copy).map((link) =>
        isWithin(copy ?? top, link.path) ? { ...link, path: join(shown, relative(top, link.path)) } : link,
      );
    }),
  ).catch((error: unknown) => {
    // Nothing is copied from a version that cannot be had, and the plan says why.
    if (error instanceof UsageError) return [];
    throw error;
  });
}

/** A repository at the user's home holds dotfiles, and is no project. With none, the plugin or the skill stands in. */
export function findRepository(root: string): string {
  const above = ancestors(real(root)).filter((folder) => !isWithin(folder, real(homedir())));
  return above.find((folder) => existsSync(join(folder, ".git"))) ?? above.find(isPlugin) ?? real(root);
}

/** A sandbox shows what the command lines of servers and custom engines name. */
function listCommands(suite: Suite): { command: string; args: string[] }[] {
  const transports = [
    ...listRealServers(suite).map(({ transport }) => transport),
    ...listEngines(suite).flatMap(({ custom }) => custom?.transport ?? []),
  ];
  return transports.flatMap((each) => ("command" in each ? each : []));
}

/** What a word stands for, in each of the suite's cases. */
function fillWord(word: string, suite: Suite, env: Env): string[] {
  const filled = [{}, ...listSuiteVariables(suite)].flatMap(
    (layer: Env) => tryTo(() => expandVariables(word, (name) => layer[name] ?? env[name] ?? "")) ?? [],
  );
  return [...new Set(filled)].map((text) => fromRoot(text, suite.root));
}

function listSuiteVariables({ environment, cases }: Suite): Env[] {
  const ofCases = cases.map(({ env }) => env).filter((env) => Object.keys(env).length > 0);
  return [environment.env, ...ofCases.map((env) => ({ ...environment.env, ...env }))];
}

/** The files that a run copies, besides the skill root. */
function listCopied({ root, cases, privatePaths }: Suite): string[] {
  const { named, judged = [], declared = [] } = privatePaths;
  const judges = cases.flatMap((testCase) => testCase.judges.members);
  const scripts = judged.filter((path) => isScript(path) && !isWithin(root, path));
  const copied = [
    ...named,
    ...declared,
    ...cases.flatMap(({ context, dependsOn }) =>
      [context.repoFixture ?? [], context.copies.map(({ from }) => from), dependsOn.files].flat(),
    ),
    ...judges.flatMap((judge) => (judge.type === "agent_judge" ? judge.skills.map(({ path }) => path) : [])),
    ...scripts.flatMap((script) => listScriptsBeside(script, root)),
  ];
  return [...new Set(copied)].filter((path) => existsSync(path));
}

/** A CLI is given its config folder, or the login in it. */
function listMovedHomes(suite: Suite, chosen: string | undefined, env: Env, own: Env): string[] {
  const names = [chosen ?? [], listEngines(suite).map(({ name }) => name)].flat();
  const variables = names.flatMap((name) => findCli(name)?.home.variable ?? []);
  return [env, ...listSuiteVariables(suite)].flatMap((layer) =>
    variables.flatMap((name) => (layer[name] && layer[name] !== own[name] ? layer[name] : [])).filter(readPathKind),
  );
}

/** Follows links that stay, since a copy does too. A folder from elsewhere is held to its own repository. */
function findLeavingLinks(tops: string[], repository: string, checkout?: string): LinkPermission[] {
  const permissions: LinkPermission[] = [];
  const seen = new Set<string>();
  const walk = (folder: string, bound: string): void => {
    if (seen.has(folder)) return;
    seen.add(folder);
    for (const entry of tryTo(() => readdirSync(folder, { withFileTypes: true })) ?? []) {
      if (entry.name === ".git" ? folder === bound : entry.isFile()) continue;
      const path = join(folder, entry.name);
      const target = entry.isDirectory() ? path : followLink(path);
      if (isWithin(bound, target) || isWithin(repository, target)) walk(target, bound);
      else permissions.push({ kind: "link", path, target });
    }
  };
  for (const top of new Set(tops))
    walk(top, checkout ?? (isWithin(repository, top) ? repository : findRepository(top)));
  // Installed packages above the skill are shown too.
  const above = new Set(tops.flatMap((top) => ancestors(dirname(top))).filter((dir) => isWithin(repository, dir)));
  for (const path of [...above].flatMap((folder) => PACKAGE_FOLDERS.map((name) => join(folder, name))))
    if (!isWithin(repository, real(path))) permissions.push({ kind: "link", path, target: real(path) });
  return permissions;
}

/** A file named `.git` is a link too: it names the folder with the repository's history. */
function followLink(path: string): string {
  const read = basename(path) === ".git" ? readTextFile(path) : undefined;
  const gitDir = read && "text" in read ? /^gitdir: (.+)/.exec(read.text)?.[1] : undefined;
  return real(gitDir === undefined ? path : resolve(dirname(path), gitDir));
}

function real(path: string): string {
  return tryTo(() => realpathSync.native(path)) ?? path;
}
