/** What a transcript must say, from the replies that the endpoint sent for one prompt. */

/** A CLI may drop a reply whose stream broke. Its calls count if it went on with them, or if one of them ran. */
export function callsIn(replies, files) {
  return replies.flatMap(({ blocks, end, next = "" }, step) =>
    blocks.flatMap(({ call, item, expects = [] }) => {
      const kept = end !== "broken" || next.includes(`"${(call ?? item)?.id}"`);
      const counts = kept || expects.some(({ file }) => files.includes(file));
      // A call in a broken reply may be ended before it is done.
      return expects.map((one) => ({
        ...one,
        step,
        callId: call?.id,
        optional: !counts,
        status: end === "broken" ? undefined : one.status,
      }));
    }),
  );
}

/** The last reply, after the pieces before it that the CLI asked the model to go on from. */
export function answerIn(replies, { joint, continuesBroken }) {
  const keptTexts = ({ blocks, next }) => {
    const texts = blocks.flatMap(({ text }) => text ?? []);
    return next === undefined ? texts : texts.filter((text) => next.includes(JSON.stringify(text).slice(1, -1)));
  };
  const isContinued = (reply) => continuesBroken && reply.end === "broken" && keptTexts(reply).length > 0;
  const start = replies.findLastIndex((reply) => reply.blocks.some(({ call }) => call) && !isContinued(reply)) + 1;
  return replies.slice(start).flatMap(keptTexts).join(joint);
}

export function tokensIn(replies) {
  const total = (key) => replies.reduce((sum, { usage }) => sum + usage[key], 0);
  return { input_tokens: total("input"), output_tokens: total("output") };
}
