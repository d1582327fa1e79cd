import { lstatSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { isToolCache } from "../../base/files/caches.js";
import { isWithin } from "../../base/files/confine.js";
import { listNames } from "../../base/files/folder.js";
import { tryTo } from "../../base/files/try-to.js";
import { ancestors, findCheckout } from "../../suite/skill.js";

/** Each script judge checks every wire, so a folder with more entries gets none. */
const MAX_ENTRIES = 2000;
/** Tools look for these unasked, and they hold a history or a login, which no copy may have. */
const NEVER_SHOWN = /^\.(git|hg|jj|svn|npmrc|yarnrc(\.yml)?)$/;

/** What a language's interpreter and test runners look for in each folder above its files. */
const SETTINGS = [
  {
    code: /\.[cm]?[jt]sx?$/,
    names: /^(package|[tj]sconfig|deno|biome)\.jsonc?$|^\.(nvmrc|node-version|babelrc|swcrc)$|\.config\.[cm]?[jt]s$/,
  },
  {
    code: /\.py$/,
    names:
      /^(conftest|setup|__init__)\.py$|^\.?(pyproject|uv|ruff|pytest)\.toml$|^\.?(pytest|tox)\.ini$|^setup\.cfg$|^\.python-version$/,
  },
  { code: /\.go$/, names: /^go\.(mod|work)$/ },
  { code: /\.rb$/, names: /^\.ruby-version$/ },
];
/** What a search of any folder looks for above it. */
const SEARCH_SETTINGS = /^\.((git|rg)?ignore|editorconfig)$/;

/** What lies around the skill and the other `sources`, up to the top of its repository, or else in the two folders above it. */
export function listAround(root: string, sources: string[]): string[] {
  const top = findCheckout(dirname(root)) ?? dirname(dirname(root));
  const folders = new Set([root, ...sources].flatMap((path) => ancestors(dirname(path))));
  return [...folders]
    .filter((folder) => isWithin(top, folder) && ![homedir(), tmpdir()].some((shared) => isWithin(folder, shared)))
    .flatMap((folder) => {
      const names = listNames(folder);
      return names.length > MAX_ENTRIES
        ? []
        : names.filter((name) => !NEVER_SHOWN.test(name) && !isToolCache(`${name}/`)).map((name) => join(folder, name));
    });
}

/** The neighbours that tools read unasked when they work on these `files`. A tripwire there would stop an ordinary judge. */
export function pickSettings(neighbours: string[], files: string[]): { ofCode: string[]; ofSearches: string[] } {
  const pick = (names: RegExp): string[] =>
    neighbours.filter((path) => names.test(basename(path)) && tryTo(() => lstatSync(path).isFile()));
  const used = SETTINGS.filter(({ code }) => files.some((file) => code.test(file)));
  return { ofCode: used.flatMap(({ names }) => pick(names)), ofSearches: pick(SEARCH_SETTINGS) };
}
