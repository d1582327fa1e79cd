import type { Socket } from "node:dgram";
import { loadLibrary } from "../../libraries/on-demand.js";

const NO_SUCH_NAME = 3;

/** A name server that knows only what `addressOf` gives. No question leaves the machine, so none can carry data out. */
export function answerNames(socket: Socket, addressOf: (name: string) => Promise<string | undefined>): void {
  const dns = loadLibrary<typeof import("dns-packet")>("dns-packet");
  const answer = async (message: Buffer): Promise<Buffer> => {
    const { id, questions = [] } = dns.decode(message);
    const [question] = questions;
    const address = question && (await addressOf(question.name));
    return dns.encode({
      type: "response",
      id,
      flags: dns.RECURSION_DESIRED | dns.RECURSION_AVAILABLE | (address ? 0 : NO_SUCH_NAME),
      questions,
      answers: address && question.type === "A" ? [{ type: "A", name: question.name, ttl: 0, data: address }] : [],
    });
  };
  socket.on("error", () => {});
  socket.on("message", (message, { port, address }) => {
    answer(message)
      .then((reply) => socket.send(reply, port, address))
      // A packet that is not a valid query is ignored.
      .catch(() => {});
  });
}
