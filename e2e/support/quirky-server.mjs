// A stdio MCP server that misbehaves on request. It uses no SDK, so it starts fast and may break the protocol.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

const text = (value) => ({
  content: [{ type: "text", text: typeof value === "string" ? value : JSON.stringify(value) }],
});
const never = () => new Promise(() => {});
let count = 0;

const tools = {
  say: ({ value }) => text(value),
  count: () => text(++count),
  refuse: ({ why }) => ({ ...text(why), isError: true }),
  fault: ({ code }) => Promise.reject({ code, message: "a fault of the server's own" }),
  env: ({ name }) => text(process.env[name] ?? ""),
  slow: ({ ms }) => new Promise((resolve) => setTimeout(resolve, ms, text("done"))),
  hang: () => never(console.error("waiting for the database")),
  noise: () => never(console.error("about to log"), console.log("Listening on port 80")),
  die() {
    console.error(`fatal: the database refused ${process.env.DB_TOKEN ?? "us"}`);
    process.exit(3);
  },
  // From here on nothing polite ends this server or its two children, one of which leaves the process group.
  entrench() {
    process.on("SIGTERM", () => {});
    setInterval(() => {}, 1000);
    const stay = ["-e", "process.on('SIGTERM', () => {}); setInterval(() => {}, 1000)"];
    const children = [false, process.platform === "linux"].map((detached) =>
      spawn(process.execPath, stay, { detached, stdio: "inherit" }),
    );
    return text([process.pid, ...children.map(({ pid }) => pid)]);
  },
};

/** One item a page. */
function page(key, items, cursor = "0") {
  const next = process.env.ENDLESS ? "0" : Number(cursor) + 1 < items.length ? String(Number(cursor) + 1) : undefined;
  return { [key]: [items[cursor]], nextCursor: next };
}

const inputSchema = { type: "object", properties: { ms: { type: "integer" } } };
const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {}, prompts: {}, resources: {} },
    serverInfo: { name: "quirky", version: "1.2.3" },
  }),
  "tools/list": ({ cursor }) =>
    page(
      "tools",
      Object.keys(tools).map((name) => ({ name, inputSchema })),
      cursor,
    ),
  "prompts/list": ({ cursor }) => page("prompts", [{ name: "a" }, { name: "b" }], cursor),
  "resources/list": ({ cursor }) =>
    page(
      "resources",
      ["a", "b"].map((name) => ({ name, uri: `test://${name}` })),
      cursor,
    ),
  "resources/templates/list": () => Promise.reject({ code: -32601, message: "Method not found" }),
  "resources/read": ({ uri }) => ({ contents: [{ uri, text: JSON.stringify({ uri }) }] }),
  "tools/call": ({ name, arguments: args }) => tools[name](args),
};

createInterface({ input: process.stdin }).on("line", async (line) => {
  const { id, method, params = {} } = JSON.parse(line);
  if (id === undefined) return;
  const answer = await Promise.resolve(methods[method](params)).then(
    (result) => ({ result }),
    (error) => ({ error }),
  );
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
});
