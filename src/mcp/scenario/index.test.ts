import { join } from "node:path";
import { beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { tempDir, writeTree } from "../../../e2e/support/cli.js";
import {
  EVERYTHING,
  everythingOverHttp,
  filesystemServer,
  overWebSocket,
  QUIRKY,
} from "../../../e2e/support/servers.js";
import { createClient, StepError, scenario } from "./index.js";

const useConfig = (mcp) => vi.stubEnv("SKILL_UP_CONFIG", join(writeTree({ "config.yaml": { mcp } }), "config.yaml"));
beforeEach(() => void useConfig({}));

async function open(options = QUIRKY) {
  const s = await scenario("test", options);
  onTestFinished(s.close);
  return s;
}

test.each([
  ["stdio", () => EVERYTHING],
  ["streamable http", everythingOverHttp],
  ["WebSocket", () => overWebSocket(EVERYTHING)],
])("every action works on server-everything over %s", async (_, target) => {
  const s = await open(await target());
  await s.step("tools").listTools().expect().toBeType("array").toContain("echo");
  await s.step("text").callTool("echo", { message: "hi" }).expect().toSucceed().toEqual("Echo: hi");
  await s
    .step("structured")
    .callTool("get-structured-content", { location: "Chicago" })
    .expect()
    .hasKey("conditions")
    .expect("humidity")
    .toBeBetween(0, 100);
  await s.step("refused").callTool("get-sum", { a: "one" }).expect().toFail();
  await s.step("valid").validate("get-sum", { a: 1, b: 2 }).expect().toSucceed();
  await s.step("invalid").validate("get-sum", { a: 1 }).expect().toHaveError("required property 'b'");
  await s.step("prompts").listPrompts().expect().toContain("args-prompt");
  await s.step("prompt").getPrompt("args-prompt", { city: "Oslo" }).expect().toMatchRegex(/Oslo/);
  const { value } = await s.step("resources").listResources().expect().notEmpty();
  await s.step("resource").readResource(value[0].uri).expect().toBeType("string").toContain("#");
  await s.step("no resource").readResource("demo://none").expect().toHaveError(-32602);
  expect(s.steps.map(({ status }) => status)).toEqual(Array(11).fill("passed"));
});

test("server-filesystem reads back what it wrote, and validate writes nothing", async () => {
  const dir = tempDir();
  const path = join(dir, "note.txt");
  const s = await open(filesystemServer(dir));
  await s.step("validate").validate("write_file", { path, content: "hello" }).expect().toSucceed();
  await s.step("absent").callTool("read_text_file", { path }).expect().toHaveError("ENOENT");
  await s.step("write").callTool("write_file", { path, content: "hello" }).expect().toSucceed();
  const read = await s.step("read").callTool("read_text_file", { path }).expect().toContain("hello");
  expect(read.value).toEqual({ content: "hello" });
});

test("lists follow pagination, and JSON text is parsed", async () => {
  const s = await open();
  await s.step("tools").listTools().expect().toContain("say").toContain("entrench");
  await s.step("prompts").listPrompts().expect().toHaveLength(2);
  await s.step("resources").listResources().expect().toContain("test://b");
  expect((await s.step("read").readResource("test://b")).value).toEqual({ uri: "test://b" });
});

test("a failed assertion rejects with the step's name, expected, actual and the caller's line", async () => {
  const s = await open();
  const error = await s
    .step("fetch")
    .callTool("say", { value: { id: 1 } })
    .expect()
    .toSucceed()
    .hasKey("name")
    .catch((thrown) => thrown);
  expect(error).toBeInstanceOf(StepError);
  expect(error.message).toBe('Step "fetch" failed\n  expected: the key "name"\n  actual:   {"id":1}');
  expect(error.stack).toContain("index.test.ts");
  expect(s.steps).toMatchObject([{ name: "fetch", status: "failed", attempts: 1, durationMs: expect.any(Number) }]);
});

test("a step runs once, and its result can be asserted on later", async () => {
  const s = await open();
  const step = s.step("count").callTool("count");
  const result = await step;
  (await step).expect().toEqual(1);
  expect(() => step.expect().toEqual(2)).toThrow("has run already");
  expect(() => result.expect().toEqual(2)).toThrow(StepError);
  expect(s.steps).toMatchObject([{ status: "failed" }]);

  const refused = await s.step("refused").callTool("refuse", { why: "closed" });
  expect(refused).toMatchObject({ ok: false, status: "failed" });
  refused.expect().toFail().toContain("closed");
  expect(refused.status).toBe("passed");
});

test("a retry polls until the assertions hold, and backoff multiplies the wait", async () => {
  const s = await open();
  const result = await s
    .step("poll")
    .callTool("count")
    .withRetry({ maxAttempts: 9, delay: 0.01, backoff: 3 })
    .expect()
    .toEqual(4);
  expect(result.attempts).toBe(4);
  // 10 + 30 + 90 ms, less a timer's rounding.
  expect(result.durationMs).toBeGreaterThan(120);
  await expect(
    s.step("never").callTool("count").withRetry({ maxAttempts: 2, delay: 0 }).expect().toEqual(0),
  ).rejects.toThrow("after 2 attempts");
});

test("neither a hang nor a death counts as the failure that a step expects", async () => {
  const s = await open();
  await s.step("warm up").callTool("count");
  await expect(s.step("hang").callTool("hang").withTimeout(0.1).expect().toFail()).rejects.toThrow(
    /"hang" timed out: .* within 0.1 s/,
  );
  await expect(s.step("die").callTool("die").withRetry({ maxAttempts: 5 }).expect().toFail()).rejects.toThrow(
    /code 3[\s\S]*waiting for the database\n.*fatal/,
  );
  expect(() => s.steps[1].expect().toFail()).toThrow("got no answer");
  expect(s.steps.slice(1)).toMatchObject([{ status: "error" }, { status: "error", attempts: 1 }]);
});

describe("the timeout", () => {
  const limitOf = async (s, own) => {
    const step = s.step("hang").callTool("hang");
    // The clock jumps, so that the limits can be long enough for a handshake on a busy machine.
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    const message = (own ? step.withTimeout(own) : step).catch((error) => error.message);
    await vi.advanceTimersByTimeAsync(1_000_000);
    vi.useRealTimers();
    return Number(/within (\d+) s/.exec(await message)[1]);
  };

  test("is the step's, else the scenario's, else the shared client's, else the config file's", async () => {
    useConfig({ timeout_seconds: 400 });
    const client = await createClient({ ...QUIRKY, timeout: 300 });
    onTestFinished(client.close);
    const s = await open({ client, timeout: 200 });
    expect(await limitOf(s, 100)).toBe(100);
    expect(await limitOf(s)).toBe(200);
    expect(await limitOf(await open({ client }))).toBe(300);
    expect(await limitOf(await open())).toBe(400);
  });
});

test("a shared client outlives its scenarios, and may be the config file's default server", async () => {
  useConfig({ server: QUIRKY });
  const client = await createClient();
  for (const count of [1, 2]) {
    const s = await scenario("shared", { client });
    await s.step("count").callTool("count").expect().toEqual(count);
    await s.close();
  }
  await client.close();
  await expect((await open({ client })).step("late").callTool("count")).rejects.toThrow("was closed");
});

test("closing rejects if a step was never awaited", async () => {
  const warn = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  const s = await open();
  s.step("forgotten").callTool("count").expect().toEqual(1);
  await s.step("no action");
  await new Promise(setImmediate);
  expect(warn).toHaveBeenCalledWith(expect.stringContaining('"forgotten" has not been awaited'));
  await expect(s.close()).rejects.toThrow('never awaited, and so never ran: "forgotten", "no action"');
});

test("options that would do nothing are refused", async () => {
  await expect(scenario("x", { ...QUIRKY, timeoutSeconds: 1 })).rejects.toThrow("timeoutSeconds");
  await expect(scenario("x")).rejects.toThrow('needs either "command" or "url"');
  await expect(scenario("x", { ...QUIRKY, headers: {} })).rejects.toThrow('takes no "headers"');
  await expect(scenario("x", { client: {} })).rejects.toThrow("createClient");
  const step = (await open()).step("x").listTools();
  expect(() => step.withRetry({ attempts: 3 })).toThrow("attempts");
  expect(() => step.withTimeout(-1)).toThrow("withTimeout");
  await step;
});
