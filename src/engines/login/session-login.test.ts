import { mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openLogin } from "./session-login.js";

test("a CLI that saves by a rename renews once, and every session and the user get its tokens", async () => {
  const dir = mkdtempSync(join(tmpdir(), "su-test-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const file = join(dir, "user.json");
  const renewed = { refresh_token: "new", expiry_date: Date.now() + 3_600_000 };
  writeFileSync(file, JSON.stringify({ refresh_token: "old", expiry_date: 1 }));
  const found: string[] = [];
  const session = async (name: string): Promise<void> => {
    const path = join(dir, name, "login.json");
    const login = openLogin(file, ({ expiry_date }) => Number(expiry_date), false);
    login?.place({ path, replacesLinks: true });
    await login?.guard({ signal: new AbortController().signal, emit() {} }, async () => {
      found.push(JSON.parse(readFileSync(path, "utf8")).refresh_token);
      writeFileSync(`${path}.draft`, JSON.stringify(renewed));
      renameSync(`${path}.draft`, path);
    });
    login?.close();
  };
  await Promise.all(["a", "b", "c"].map(session));
  expect(found).toEqual(["old", "new", "new"]);
  expect(JSON.parse(readFileSync(file, "utf8"))).toEqual(renewed);
});
