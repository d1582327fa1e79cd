// A custom engine that times its mocked server's start, in turns with an empty Node process.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";

const { command, args } = JSON.parse(readFileSync(process.env.SKILL_UP_MCP_CONFIG, "utf8")).mcpServers.demo;
const params = { protocolVersion: "2024-11-05", capabilities: {}, clientInfo: { name: "probe", version: "1" } };
const times = { greeting: "hello", mock: [], node: [] };

for (let round = 0; round < 31; round++) {
  let start = performance.now();
  const server = spawn(command, args);
  server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params })}\n`);
  await once(server.stdout, "data");
  times.mock.push(performance.now() - start);
  server.stdin.end();
  await once(server, "exit");

  start = performance.now();
  await once(spawn(process.execPath, ["-e", "0"]), "exit");
  times.node.push(performance.now() - start);
}
console.log(JSON.stringify(times));
