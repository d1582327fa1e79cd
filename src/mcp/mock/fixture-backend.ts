import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { UriTemplate } from "@modelcontextprotocol/sdk/shared/uriTemplate.js";
import { ContentBlockSchema } from "@modelcontextprotocol/sdk/types.js";
import { messageOf } from "../../errors/problems.js";
import { asText, isValues, type Values } from "../../json/values.js";
import { compileJsonSchema } from "../../patterns/json-schema.js";
import type { Fixture, MockResource } from "../../suite/fixture.js";
import type { Behaviour } from "../../suite/fixture-answers.js";
import { didYouMean } from "../../text/nearest.js";
import { type Backend, Disconnect, INVALID_PARAMS, ProtocolError, plainAnswer, textResult } from "../backend.js";
import { chooseAnswer, nearestRule, shown, type Uses } from "./rules.js";
import { brokenTemplate, render } from "./template.js";

const RESOURCE_NOT_FOUND = -32002;
const validators = new WeakMap<Values, (value: unknown) => string[]>();

/** An answer with its templates filled. */
interface Rendered {
  value: unknown;
  blocks: unknown;
  structured: unknown;
  isError: boolean;
}

/** One attempt's mock: its state and counts last as long as it does, over any number of connections. */
export function fixtureBackend(fixture: Fixture, warn: (message: string) => void): Backend {
  const state: Values = structuredClone(fixture.state ?? {});
  const uses: Uses = new Map();

  /** A string says why nothing answers. */
  async function answer(
    what: string,
    behaviour: Behaviour,
    params: Values,
    signal: AbortSignal,
  ): Promise<Rendered | string> {
    const chosen = chooseAnswer(behaviour, params, state, uses);
    if (!chosen) {
      const refusal = `no rule of the mock answers ${what} with ${shown(params)}`;
      warn(`${refusal}. ${nearestRule(behaviour, params, state, uses)}`);
      return refusal;
    }
    const { reply, literal, delayMs, isError } = chosen;
    const broken = !literal && brokenTemplate([reply, chosen.set, chosen.structured]);
    if (broken) warn(`${what} answers with ${shown(broken)} as it stands. Write "{{params.name}}", in quotes.`);
    const fill = (value: unknown, keepTypes = false): unknown =>
      literal ? value : render(value, { params, state: fixture.state && state }, keepTypes);
    Object.assign(state, fill(chosen.set, true));
    const structured = fill(chosen.structured, true);
    const value =
      reply.type === "value"
        ? fill(reply.value, "outputSchema" in behaviour && behaviour.outputSchema !== undefined)
        : structured;
    const blocks = reply.type === "blocks" ? fill(reply.blocks) : undefined;
    if (delayMs > 0) await sleep(delayMs, undefined, { signal });
    if (reply.type === "hang" && !signal.aborted) await once(signal, "abort");
    signal.throwIfAborted();
    if (reply.type === "disconnect") throw new Disconnect();
    if (reply.type === "error") throw new ProtocolError(reply.code, asText(fill(reply.message)), fill(reply.data));
    return { value, blocks, structured, isError };
  }

  async function callTool({ name, arguments: args }: Values, signal: AbortSignal): Promise<Values> {
    const tool = named(fixture.tools, name, "tool");
    const params = isValues(args) ? args : {};
    const faults = tool.validate ? validatorOf(tool.inputSchema as Values)(params) : [];
    if (faults.length > 0) return textResult(`Invalid arguments for the tool ${tool.name}: ${faults.join("; ")}`, true);
    const found = await answer(tool.name, tool, params, signal);
    if (typeof found === "string") return textResult(found, true);
    const { value, blocks, isError } = found;
    // Clients refuse a result without structured content from a tool that has an output schema.
    const owesStructure = tool.outputSchema !== undefined && !isError;
    const structuredContent = found.structured ?? (owesStructure ? structureOf(value) : undefined);
    const result = {
      ...textResult(asText(value), isError),
      ...(blocks !== undefined && { content: blocks }),
      structuredContent,
    };
    const fault = faultOf(result, owesStructure ? tool.outputSchema : undefined);
    if (fault) warn(`${tool.name} ${fault}.`);
    return result;
  }

  async function readResource({ uri }: Values, signal: AbortSignal): Promise<Values> {
    const exact = fixture.resources.find((resource) => resource.uri === uri);
    const resource =
      exact ?? fixture.resources.filter(isTemplate).find((each) => new UriTemplate(each.uri).match(String(uri)));
    if (!resource) {
      warn(`the mock has no resource ${shown(uri)}.`);
      throw new ProtocolError(RESOURCE_NOT_FOUND, `Resource not found: ${uri}`, { uri });
    }
    const params = { uri, ...(exact ? {} : new UriTemplate(resource.uri).match(String(uri))) };
    const found = await answer(resource.uri, resource, params, signal);
    if (typeof found === "string") throw new ProtocolError(RESOURCE_NOT_FOUND, found);
    const mimeType = resource.mimeType ?? (typeof found.value === "string" ? "text/plain" : "application/json");
    const contents = (found.blocks as Values[] | undefined) ?? [{ mimeType, text: asText(found.value) }];
    return { contents: contents.map((content) => ({ uri, ...content })) };
  }

  async function getPrompt({ name, arguments: args }: Values, signal: AbortSignal): Promise<Values> {
    const prompt = named(fixture.prompts, name, "prompt");
    const params = isValues(args) ? args : {};
    const missing = prompt.arguments.find((argument) => argument.required && params[argument.name] === undefined);
    const found = missing ? `Missing the argument ${missing.name}` : await answer(prompt.name, prompt, params, signal);
    if (typeof found === "string") throw new ProtocolError(INVALID_PARAMS, found);
    const messages = found.blocks ?? [{ role: "user", content: { type: "text", text: asText(found.value) } }];
    return { description: prompt.description, messages };
  }

  function named<Entry extends { name: string }>(entries: Entry[], name: unknown, kind: string): Entry {
    const entry = entries.find((each) => each.name === name);
    if (entry) return entry;
    const known = entries.map((each) => each.name);
    warn(`the mock has no ${kind} ${shown(name)}.${didYouMean(String(name), known)}`);
    throw new ProtocolError(INVALID_PARAMS, `Unknown ${kind}: ${name}`);
  }

  const actions = new Map([
    ["tools/call", callTool],
    ["resources/read", readResource],
    ["prompts/get", getPrompt],
  ]);
  const lists = listsOf(fixture);
  return {
    capabilities: {
      tools: {},
      ...(fixture.resources.length > 0 && { resources: {} }),
      ...(fixture.prompts.length > 0 && { prompts: {} }),
    },
    instructions: fixture.instructions,
    handle: async (method, params, signal) =>
      actions.get(method)?.(params, signal) ?? lists.get(method) ?? plainAnswer(method),
  };
}

function listsOf({ tools, resources, prompts }: Fixture): Map<string, Values> {
  const about = ({ name, title, description, mimeType }: MockResource): Values => ({
    name,
    title,
    description,
    mimeType,
  });
  const toolList = tools.map(({ name, title, description, inputSchema, outputSchema, annotations }) => ({
    name,
    title,
    description: description ?? `Mocked MCP tool ${name}`,
    inputSchema: inputSchema ?? { type: "object", properties: {}, additionalProperties: true },
    outputSchema,
    annotations,
  }));
  return new Map<string, Values>([
    ["tools/list", { tools: toolList }],
    [
      "resources/list",
      { resources: resources.filter((each) => !isTemplate(each)).map((each) => ({ uri: each.uri, ...about(each) })) },
    ],
    [
      "resources/templates/list",
      { resourceTemplates: resources.filter(isTemplate).map((each) => ({ uriTemplate: each.uri, ...about(each) })) },
    ],
    ["prompts/list", { prompts: prompts.map(({ rules: _rules, fallback: _fallback, ...prompt }) => prompt) }],
  ]);
}

function isTemplate({ uri }: MockResource): boolean {
  return UriTemplate.isTemplate(uri);
}

function validatorOf(schema: Values): (value: unknown) => string[] {
  const validator = validators.get(schema) ?? compileJsonSchema(schema);
  validators.set(schema, validator);
  return validator;
}

/** Why a client would refuse a tool's result. The agent then sees an error, and the skill would get the blame. */
function faultOf({ content, structuredContent }: Values, outputSchema: Values | undefined): string | undefined {
  const invalid = (content as unknown[]).find((block) => !ContentBlockSchema.safeParse(block).success);
  if (invalid) return `answers with a content block that is not valid MCP, which clients refuse: ${shown(invalid)}`;
  if (!outputSchema) return undefined;
  if (!structuredContent)
    return "has an output_schema, so clients refuse its answer unless it is a map or has structured_content";
  try {
    const faults = validatorOf(outputSchema)(structuredContent).join("; ");
    return faults && `answers with what does not fit its output_schema, which clients may refuse: ${faults}`;
  } catch (error) {
    return `has an output_schema that its answers cannot be checked against: ${messageOf(error)}`;
  }
}

/** The response as a map, if it is one or is the JSON of one. */
function structureOf(response: unknown): Values | undefined {
  try {
    const data: unknown = typeof response === "string" ? JSON.parse(response) : response;
    return isValues(data) ? data : undefined;
  } catch {
    return undefined;
  }
}
