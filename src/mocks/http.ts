import { parse as parseQuery } from "node:querystring";
import { readErrorMessage } from "../base/errors/problems.js";
import { tryTo } from "../base/files/try-to.js";
import { isTooDeep } from "../base/json/depth.js";
import { asText, type Values } from "../base/json/values.js";
import { adaptToForm, decodedPath } from "../grade/checks/http-request.js";
import type { HttpCall } from "../store/results/types.js";
import type { HttpMock } from "../suite/mocks.js";
import { createAnswerer } from "./answerer.js";
import { type Arrival, type MockContext, truncateAtWord } from "./call-log.js";

/** The status when no rule matches. It is not 404, which a skill could take for a real answer. */
const UNANSWERED = 501;
/** These describe one connection or one encoding of the body, so they are not passed on. */
const HOP_HEADERS =
  /^(host|connection|keep-alive|expect|upgrade|transfer-encoding|content-length|(accept|content)-encoding)$/;

interface HttpRequest {
  method: string;
  /** The path and the query, as sent. */
  url: string;
  headers: Record<string, string>;
  body: Buffer;
  link: Arrival["link"];
}

interface HttpReply {
  status: number;
  headers: Record<string, string>;
  body: string | Buffer;
}

export type HttpResponder = (request: HttpRequest) => Promise<HttpReply | "hang" | "disconnect">;

/** Answers and records the requests to one mocked API, however they arrive. A passthrough goes to `upstream`. */
export function httpResponder(mock: HttpMock, upstream: string | undefined, context: MockContext): HttpResponder {
  const { record, turn, signal } = context;
  const warn = (message: string): void => context.warn(`mocked API "${mock.name}": ${message}`);
  const ask = createAnswerer(mock.state, warn);
  return async (request) => {
    const { method, url, headers } = request;
    const [path = "", ...search] = url.split("?");
    const query = { ...parseQuery(search.join("?")) };
    const params = { method, path: decodedPath(path), query, headers, body: parseBody(request) };
    const call: HttpCall = { kind: "http", mock: mock.name, turn: turn(), answered_by: "none", ...params };
    record(call, request.link);
    const what = `${method} ${params.path}`;
    const adapt = (when: Values): Values => adaptToForm(when, params);
    const found = await ask({ what, behaviour: mock, params, adapt, typed: ["response"], signal });
    if ("answer" in found) {
      const { fault, status, response } = found.answer;
      const body = asText(response);
      Object.assign(
        call,
        { answered_by: "mock" },
        fault ? { output: fault } : { status, output: truncateAtWord(body) },
      );
      return fault ?? { status, headers: found.answer.headers, body };
    }
    if (upstream !== undefined) {
      call.answered_by = "passthrough";
      const reply = await forward(request, upstream, signal).catch((error: unknown) => {
        warn(`the passthrough of ${what} failed: ${readErrorMessage((error as Error).cause ?? error)}`);
        return refusal(502, "the real API cannot be reached");
      });
      call.status = reply.status;
      return reply;
    }
    warn(`no rule of the mock answers ${what}. ${found.nearest}`);
    call.status = UNANSWERED;
    return refusal(UNANSWERED, `no rule of the mock answers ${what}`);
  };
}

/** Parses JSON whatever the content type says, since `curl -d` labels every body as a form. */
function parseBody({ body, headers }: HttpRequest): unknown {
  if (body.length === 0) return undefined;
  const text = body.toString();
  const data = tryTo((): unknown => JSON.parse(text));
  if (data !== undefined) return isTooDeep(data) ? text : data;
  return headers["content-type"]?.startsWith("application/x-www-form-urlencoded") ? { ...parseQuery(text) } : text;
}

async function forward(
  { method, url, headers, body }: HttpRequest,
  upstream: string,
  signal: AbortSignal,
): Promise<HttpReply> {
  const withoutHopHeaders = (all: Iterable<[string, string]>): Record<string, string> =>
    Object.fromEntries([...all].filter(([name]) => !HOP_HEADERS.test(name)));
  // The slash keeps a request from naming another host.
  const response = await fetch(`${upstream.replace(/\/+$/, "")}/${url.replace(/^\//, "")}`, {
    method,
    headers: withoutHopHeaders(Object.entries(headers)),
    body: body.length > 0 ? new Uint8Array(body) : undefined,
    redirect: "manual",
    signal,
  });
  return {
    status: response.status,
    headers: withoutHopHeaders(response.headers),
    body: Buffer.from(await response.arrayBuffer()),
  };
}

function refusal(status: number, message: string): HttpReply {
  return { status, headers: { "content-type": "application/json" }, body: JSON.stringify({ message }) };
}
