import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const NO_TOKENS = { input: 0, output: 0 };

/**
 * A model on loopback that goes through the replies of each prompt. `sent` has, by prompt, each reply that went out,
 * with `next`: the request that followed it, which shows what the CLI kept of a reply that was cut short.
 */
export async function startOracle(wire, replies) {
  const sent = new Map([...replies.keys()].map((prompt) => [prompt, []]));
  let count = 0;
  const replyTo = (body) => {
    const id = `reply_${++count}`;
    const prompt = wire
      .prompts(body)
      .join()
      .match(/ORACLE-\d+-(\d|helper)/g)
      ?.at(-1);
    const isAside = !prompt || (body.messages && !body.tools?.length);
    if (isAside) return { id, blocks: [{ text: "An aside." }], end: "stop", usage: NO_TOKENS };
    const earlier = sent.get(prompt);
    const last = earlier.at(-1);
    if (last && last.end !== "stop") last.next = JSON.stringify(body);
    const planned = replies.get(prompt)[earlier.length] ?? { blocks: [{ text: `Extra ${id}.` }], end: "stop" };
    const end = planned.end === "broken" && !body.stream ? "stop" : planned.end;
    const blocks = planned.blocks.map((block, index) =>
      block.call ? { ...block, call: { id: `call_${count}_${index}`, ...block.call } } : block,
    );
    earlier.push({ id, blocks, end, usage: end === "broken" ? NO_TOKENS : { input: 100 + count, output: 7 } });
    return earlier.at(-1);
  };
  const server = createServer({ keepAliveTimeout: 0 }, async (request, response) => {
    if (!wire.path.test(request.url.split("?")[0])) return response.writeHead(404).end();
    const body = { stream: wire.alwaysStreams, ...(await json(request)) };
    const reply = replyTo(body);
    if (!body.stream)
      return response.setHeader("content-type", "application/json").end(JSON.stringify(wire.whole(reply)));
    const events = wire
      .frames(reply)
      .map((one) => `${one.type ? `event: ${one.type}\n` : ""}data: ${JSON.stringify(one)}\n\n`);
    response.writeHead(200, { "content-type": "text/event-stream" });
    if (reply.end === "broken") response.write(events.join(""), () => response.socket.end());
    else response.end(events.join("") + (wire.last ?? ""));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, sent, close: () => server.close().closeAllConnections() };
}
