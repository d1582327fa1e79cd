import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { resultText } from "../backend.js";
import { filesystemBackend } from "./filesystem.js";

const base = mkdtempSync(join(tmpdir(), "su-files-"));
afterAll(() => rmSync(base, { recursive: true }));
const [root, outside] = [join(base, "work"), join(base, "work-other")];
mkdirSync(join(root, "sub"), { recursive: true });
mkdirSync(outside);
writeFileSync(join(outside, "private.txt"), "private");
writeFileSync(join(root, "sub/a.txt"), "A");
symlinkSync(outside, join(root, "sub/out"));
symlinkSync(join(outside, "private.txt"), join(root, "file-link"));
symlinkSync(join(outside, "new.txt"), join(root, "dangling"));
symlinkSync("sub/a.txt", join(root, "inner"));

const call = async (name, args) =>
  resultText(await filesystemBackend(root).handle("tools/call", { name, arguments: args }, undefined));

test("writes, lists and reads the workspace, and leaves links out of listings", async () => {
  expect(await call("write_file", { file_path: "sub/new/b.txt", content: "B" })).toBe("wrote sub/new/b.txt");
  expect(await call("list_directory", { directory: "sub" })).toBe("a.txt\nnew/");
  expect(await call("read_file", {})).toBe("--- sub/a.txt ---\nA\n\n--- sub/new/b.txt ---\nB");
  expect(await call("read_file", { path: join(root, "inner") })).toBe("A");
  await expect(call("read_file", { path: "missing" })).rejects.toMatchObject({ code: -32000 });
});

test.each([
  "../work-other/private.txt",
  join(outside, "private.txt"),
  "file-link",
  "dangling",
  "sub/out",
  "sub/out/private.txt",
  "sub/out/deep/new.txt",
])("refuses a path that leads out (%#)", async (path) => {
  for (const tool of ["read_file", "write_file", "list_directory"]) {
    await expect(call(tool, { path, content: "changed" })).rejects.toThrow("outside the workspace");
  }
  expect(readdirSync(outside)).toEqual(["private.txt"]);
  expect(readFileSync(join(outside, "private.txt"), "utf8")).toBe("private");
});
