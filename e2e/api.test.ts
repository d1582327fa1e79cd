import { join } from "node:path";
import { expect, test } from "vitest";
import { compare, InputError, load, run, UsageError } from "../dist/index.js";
import { cleanEnv, tempDir } from "./support/cli.js";
import { shellSuite, statuses } from "./support/shell-suite.js";

const envOf = ({ state }) => cleanEnv({ LEDGER: join(state, "ledger") });

test("runs the cases of a loaded suite, and compares runs under a gate", async () => {
  const suite = shellSuite({ a: "echo ok", b: "echo ok", left: "echo no" }, { settings: { colour: "red" } });
  const env = envOf(suite);
  const loaded = await load(suite.root, { exclude: ["left"], env });
  expect(loaded.cases.map(({ id, prompt }) => `${id}: ${prompt}`)).toEqual(["a: echo ok", "b: echo ok"]);
  const before = await run(loaded, { env });
  expect(before).toMatchObject({ dir: suite.folder(1), passed: true, warnings: [expect.stringContaining("colour")] });

  suite.setCase("b", "echo no");
  const after = await run(loaded, { env, outputDir: tempDir() });
  expect([after.passed, statuses(after.result)]).toEqual([false, { a: "PASS", b: "FAIL" }]);
  expect((await compare(before.dir, after, { failOnRegression: true })).gates.passed).toBe(false);
});

test("an aborted run resolves with what finished", async () => {
  const suite = shellSuite({ a: "echo ok", b: "sleep 600" });
  const controller = new AbortController();
  const running = run(suite.root, { env: envOf(suite), signal: controller.signal });
  await expect.poll(() => suite.calls(), { timeout: 60_000 }).toEqual(["a", "b"]);
  controller.abort();
  const { passed, result } = await running;
  expect([passed, result.partial, statuses(result).a]).toEqual([false, true, "PASS"]);
});

test("mistakes reject before any agent starts", async () => {
  const suite = shellSuite({ a: "echo ok" }, { settings: { colour: "red" } });
  const env = envOf(suite);
  await expect(load(suite.root, { strict: true, env })).rejects.toThrow(InputError);
  const mistakes = [{ repeat: 0 }, { repeat: 1e9 }, { parallelism: 257 }, { formats: ["pdf"] }, { include: ["nope"] }];
  for (const mistake of mistakes) await expect(run(suite.root, { env, ...mistake })).rejects.toThrow(UsageError);
  await expect(compare(suite.root, suite.root)).rejects.toThrow(UsageError);
  expect(suite.calls()).toEqual([]);
});
