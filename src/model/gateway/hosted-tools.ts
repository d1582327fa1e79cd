import { isValues, type Values } from "../../json/values.js";

/** Tools that the provider runs, and with which it reaches other hosts for the model. */
const HOSTED = /^(web_search|web_fetch|mcp|code_interpreter|code_execution)/;
/** Gemini names a tool by a key, and not by a type. */
const HOSTED_KEYS = /^(google_?search|url_?context|code_?execution|mcp_?servers)/i;

/**
 * A model request without them. Codex offers web search with every request, so they are left out quietly. Claude Code
 * sends a request for nothing but the search, whose results the model would then make up, so that one is refused.
 */
export function withoutHostedTools(body: Buffer): Buffer {
  if (body.length === 0) return body;
  const { mcp_servers, web_search_options, ...request } = JSON.parse(body.toString()) as Values;
  const tools: unknown[] = Array.isArray(request.tools) ? request.tools : [];
  const kept = tools.filter((tool) => !isHosted(tool));
  if (kept.length === tools.length)
    return (mcp_servers ?? web_search_options) ? Buffer.from(JSON.stringify(request)) : body;
  if (kept.length === 0) throw new Error("environment.network_policy refuses the provider's own web tools");
  return Buffer.from(JSON.stringify({ ...request, tools: kept }));
}

function isHosted(tool: unknown): boolean {
  return isValues(tool) && (HOSTED.test(String(tool.type)) || Object.keys(tool).some((key) => HOSTED_KEYS.test(key)));
}
