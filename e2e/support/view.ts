import { request } from "node:http";
import { onTestFinished } from "vitest";

/** Starts `skill-up view` through `cli`, until the test ends. */
export async function startView(cli, args, options) {
  const process = cli(["view", ...args], options);
  onTestFinished(async () => {
    process.kill("SIGINT");
    await process;
  });
  const address = await new Promise((resolve, reject) => {
    process.stdout.on("data", (chunk) => resolve(/http:\S+/.exec(chunk)?.[0]));
    process.then(({ all }) => reject(new Error(all)));
  });
  /** Sends the path as it is, where `fetch` would tidy it. */
  const ask = (path, { body, ...more } = {}) =>
    new Promise((resolve, reject) => {
      const sent = request(address, { path, ...more }, async (reply) =>
        resolve({ status: reply.statusCode, headers: reply.headers, text: (await reply.toArray()).join("") }),
      );
      sent.on("error", reject).end(body);
    });
  return { address, ask, process };
}
