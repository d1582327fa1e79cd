import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import picomatch from "picomatch";
import { parse as parseToml, stringify as toToml } from "smol-toml";
import { confine } from "../../base/files/confine.js";
import { tryTo } from "../../base/files/try-to.js";
import { isValues, type Values } from "../../base/json/values.js";
import { withGlobDeadline } from "../../base/patterns/glob-deadline.js";
import { LIMITS } from "../../play/workspace/limits.js";
import type { Changes } from "../../play/workspace/types.js";
import { readRegularFile } from "../../play/workspace/walk.js";
import type { FileChange } from "../../store/results/types.js";
import { PACKAGE_FOLDERS } from "../../suite/packages.js";
import type { Overlay } from "./overlay.js";

/** The files that tell a test runner what to run. docs/reference/checks.md lists them. */
const RUNNER_FILES = [
  "**/{conftest.py,pytest.ini,.pytest.ini,pytest.toml,.pytest.toml,tox.ini,setup.cfg,sitecustomize.py}",
  "**/{vitest.config,vitest.workspace,jest.config,playwright.config,.mocharc}.*",
  "**/{.npmrc,.rspec,phpunit.xml,phpunit.xml.dist}",
  "{Makefile,makefile,GNUmakefile,pytest.py}",
];

interface Manifest {
  parse(text: string): unknown;
  print(values: Values): string;
  /** The keys that steer tests. */
  sections: string[][];
}

/** A fix may need to change these files, as for a new dependency, so only a part of each is put back. */
const MANIFESTS = new Map<string, Manifest>([
  [
    "package.json",
    {
      parse: JSON.parse,
      print: (values) => JSON.stringify(values, null, 2),
      sections: [["scripts"], ["jest"], ["mocha"], ["ava"]],
    },
  ],
  ["pyproject.toml", { parse: parseToml, print: toToml, sections: [["tool", "pytest"]] }],
]);

/**
 * Takes back the agent's changes to how tests are run, and to the files that `globs` match. One that starts with `!`
 * exempts files. Returns the paths that were put back, those that cannot be, and the changes that nothing speaks of.
 */
export async function restoreRunnerFiles(
  overlay: Overlay,
  dir: string,
  { files, earlier }: Changes,
  globs: string[],
): Promise<{ restored: string[]; lost: string[]; others: FileChange[] }> {
  const select = (patterns: string[]): Set<string> => {
    const match = (glob: string): string[] => {
      const isMatch = picomatch([glob, posix.join(glob, "**")], { dot: true });
      return withGlobDeadline(glob, () => files.map(({ path }) => path).filter((path) => isMatch(path)));
    };
    return new Set(patterns.flatMap(match));
  };
  const exempt = select(globs.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1)));
  const listed = select(globs.filter((glob) => !glob.startsWith("!")));
  const usual = select(RUNNER_FILES);
  const restored: string[] = [];
  const lost: string[] = [];
  const others: FileChange[] = [];
  for (const changed of files) {
    const { path, change } = changed;
    const isInstalled = path.split("/").some((name) => name === "site-packages" || PACKAGE_FOLDERS.includes(name));
    const manifest = listed.has(path) ? undefined : MANIFESTS.get(posix.basename(path));
    if (exempt.has(path) || (isInstalled && !listed.has(path))) continue;
    if (!listed.has(path) && !manifest && !usual.has(path)) {
      others.push(changed);
      continue;
    }
    const before = earlier.get(path);
    if (change !== "added" && !before) {
      lost.push(path);
      continue;
    }
    if (manifest) {
      const file = confine(dir, path);
      const now = file ? readRegularFile(file, LIMITS.diffBytes) : undefined;
      // The command may be able to read what the runner may not, as through a link out of the workspace.
      if (!now && change !== "deleted") lost.push(path);
      const mended = restoreSections(manifest, before, now);
      if (mended === undefined) continue;
      await overlay.write(path, mended);
    } else await (before ? overlay.write(path, before) : overlay.remove(path));
    restored.push(path);
  }
  return { restored, lost, others };
}

/** Gives nothing if the sections are as they were. A file that the agent broke or deleted stays so, and fails by itself. */
function restoreSections(
  manifest: Manifest,
  before: Uint8Array | undefined,
  now: Uint8Array | undefined,
): string | undefined {
  const read = (bytes: Uint8Array | undefined): unknown =>
    bytes && tryTo(() => manifest.parse(new TextDecoder().decode(bytes)));
  const pick = (values: unknown, keys: string[]): unknown =>
    keys.reduce((part, key) => (isValues(part) ? part[key] : undefined), values);
  const put = (values: unknown, [key, ...rest]: string[], value: unknown): unknown =>
    key === undefined ? value : { ...(isValues(values) && values), [key]: put(pick(values, [key]), rest, value) };
  const [old, current] = [read(before), read(now)];
  const changed = manifest.sections.filter((keys) => !isDeepStrictEqual(pick(old, keys), pick(current, keys)));
  if (!isValues(current) || changed.length === 0) return undefined;
  return manifest.print(
    changed.reduce<unknown>((values, keys) => put(values, keys, pick(old, keys)), current) as Values,
  );
}
