import { readFileSync } from "node:fs";
import { posix } from "node:path";
import { globSync } from "tinyglobby";
import { expect, test } from "vitest";

/** Each part of `src/` may import only the rows above its own. The linter refuses cycles between files. */
const LAYERS = [
  ["input", "secrets", "stats"],
  ["results", "config"],
  ["rules"],
  ["suite"],
  ["workspace", "model"],
  ["mcp"],
  ["engines", "grade"],
  ["run"],
  ["evaluate"],
  ["index", "cli"],
];

/** Reports read stored results and nothing else, so that every command shares them. */
const REPORT = { imports: ["input", "stats", "results"], importedBy: ["evaluate", "index", "cli"] };

/** The same within `run/`, where `.` is the files outside any folder. */
const RUN_LAYERS = ["transcript", ".", "store", "attempt", "plan", "schedule", "commands"];

const partOf = (path) => path.split(/[/.]/)[0];
const layerOf = (part) => LAYERS.findIndex((row) => row.includes(part));

function allowed(from, to) {
  if (from === "report") return REPORT.imports.includes(to);
  if (to === "report") return REPORT.importedBy.includes(from);
  return layerOf(to) >= 0 && layerOf(to) < layerOf(from);
}

const files = globSync("**/*.ts", { cwd: import.meta.dirname, ignore: ["**/*.test.ts"] });
const imports = files.flatMap((file) =>
  [...readFileSync(`${import.meta.dirname}/${file}`, "utf8").matchAll(/(?:from |import\()"(\.[^"]+\.js)"/g)].map(
    ([, path]) => [file, posix.join(posix.dirname(file), path)],
  ),
);

test("imports go one way", () => {
  const crossing = imports.filter(([from, to]) => partOf(from) !== partOf(to));
  expect(crossing.length).toBeGreaterThan(0);
  expect(crossing.filter(([from, to]) => !allowed(partOf(from), partOf(to)))).toEqual([]);
});

test("imports within run/ go one way", () => {
  const layer = (path) => RUN_LAYERS.indexOf(posix.dirname(path.slice("run/".length)));
  const inner = imports.filter((pair) => pair.every((path) => partOf(path) === "run"));
  expect(inner.length).toBeGreaterThan(0);
  expect(inner.filter(([from, to]) => layer(to) < 0 || layer(to) > layer(from))).toEqual([]);
});
