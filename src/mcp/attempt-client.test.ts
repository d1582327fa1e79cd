import { expect, test, vi } from "vitest";
import { whyUnavailable } from "./attempt-client.js";
import { connect } from "./client.js";
import { ServerError } from "./client-error.js";

vi.mock("./client.js");

function probe(error) {
  vi.mocked(connect).mockRejectedValueOnce(error);
  return whyUnavailable({}, { type: "http", name: "notes", url: "http://127.0.0.1/mcp" }, undefined);
}

test("the short probe tells why a server died, and leaves a slow one to the CLI, which waited longer", async () => {
  expect((await probe(new ServerError("unavailable", "exited with code 3"))).message).toContain("exited with code 3");
  expect(await probe(new ServerError("timeout", "did not finish the handshake within 5 s"))).toBeUndefined();
});
