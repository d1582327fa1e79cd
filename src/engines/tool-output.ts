/** The fields that skill-up reads from MCP's content blocks and Anthropic's. */
interface Block {
  type: string;
  text?: string;
  resource?: { text?: string; uri?: string };
  uri?: string;
  tool_name?: string;
}

export type ToolOutput = string | Block[];

/** A tool's output as text. Other blocks become placeholders such as `[image]`: their data would swamp a judge. */
export function outputText(output: ToolOutput | null | undefined): string {
  return typeof output === "string" ? output : (output ?? []).map(blockText).join("\n");
}

function blockText({ type, text, resource, uri = resource?.uri, tool_name }: Block): string {
  if (type === "input_image") return "[image]";
  const name = uri ?? tool_name;
  return text ?? resource?.text ?? (name ? `[${type}: ${name}]` : `[${type}]`);
}
