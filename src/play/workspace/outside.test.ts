import { lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { tempDir, writeTree } from "../../../e2e/support/cli.js";
import type { Leftover } from "../../store/workspace-state.js";
import { restoreOutside } from "./outside.js";

test("a record cannot write outside the attempt's home, or take its place", async () => {
  const [dir, other] = [writeTree({ "home/a": "", "tmp/a": "" }), tempDir()];
  const records: Leftover[][] = [
    [{ path: "home/../home", kind: "link", target: other }],
    [
      { path: "home/way", kind: "link", target: other },
      { path: "home/way/file", kind: "file", mode: 0o644, bytes: 1 },
    ],
  ];
  for (const left of records) await expect(restoreOutside(dir, { whole: true, left })).rejects.toThrow("leads outside");
  expect([lstatSync(join(dir, "home")).isDirectory(), readdirSync(other)]).toEqual([true, []]);
});
