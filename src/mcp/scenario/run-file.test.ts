import { expect, test, vi } from "vitest";
import { createRedactor } from "../../base/secrets/redactor.js";
import { connect } from "../client.js";
import { ServerError } from "../client-error.js";
import { runScenario } from "./run-file.js";
import { runStep } from "./step.js";

vi.mock("../client.js");
vi.mock("./step.js");

test.each([
  [2, 60, 2],
  [undefined, 60, 60],
  [undefined, 1, 10],
  [undefined, undefined, 300],
  [0, undefined, 0],
  [undefined, 0, 0],
])("with timeouts of %s for the file and %s for its first step, the handshake has %s", async (timeout, own, wanted) => {
  vi.mocked(connect).mockRejectedValue(new ServerError("timeout", "no handshake"));
  const steps = [{ name: "first", action: { name: "listTools" }, checks: [], timeout: own }];
  await runScenario({ target: {}, timeout, steps }, createRedactor([]), new AbortController().signal).next();
  expect(vi.mocked(connect).mock.lastCall[1].timeoutSeconds).toBe(wanted);
});

test.each([
  [undefined, 300],
  [0, 0],
  [900, 900],
])("with a timeout of %s for the file, a step that gives none has %s", async (timeout, wanted) => {
  vi.mocked(connect).mockResolvedValue({ close: async () => {} });
  const steps = [{ name: "first", action: { name: "listTools" }, checks: [] }];
  await runScenario({ target: {}, timeout, steps }, createRedactor([]), new AbortController().signal).next();
  expect(vi.mocked(runStep).mock.lastCall[1].timeout).toBe(wanted);
});
