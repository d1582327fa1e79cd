import { messageOf } from "../errors/problems.js";

/** The JSON in a model's reply, which is the whole reply or its one fenced block. `source` is that text. */
export function parseJsonReply(reply: string): { value: unknown; source: string } | { problem: string } {
  const blocks = jsonBlocks(reply);
  if (blocks.length > 1) return { problem: `has ${blocks.length} JSON blocks, not one` };
  const source = (blocks[0] ?? reply).trim();
  if (source === "") return { problem: "is empty" };
  try {
    return { value: JSON.parse(source), source };
  } catch (error) {
    return { problem: `is not JSON (${jsonFault(error)})` };
  }
}

function jsonBlocks(reply: string): string[] {
  // Splitting leaves the text before, then each opening fence's language, its block, the closing fence, and so on.
  const parts = reply.split(/^[ \t]*```(\w*)[ \t]*$/m);
  return parts.filter((_, index) => index % 4 === 2 && /^(json)?$/i.test(parts[index - 1] ?? ""));
}

/** Without the scrap of the input that Node quotes, which could be part of a secret. */
export function jsonFault(error: unknown): string {
  return messageOf(error).replace(/, (\.\.\.)?".*/s, "");
}
