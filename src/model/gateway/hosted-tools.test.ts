import { expect, test } from "vitest";
import { withoutHostedTools } from "./hosted-tools.js";

const passed = (request) => JSON.parse(withoutHostedTools(Buffer.from(JSON.stringify(request))));
const own = [{ type: "function", name: "web_search" }, { name: "mcp__notes__get" }];

test("the provider's tools are left out, and the CLI's own stay", () => {
  expect(passed({ model: "m", tools: [...own, { type: "web_search" }] })).toEqual({ model: "m", tools: own });
  expect(passed({ model: "m", mcp_servers: [{ url: "https://a.test" }] })).toEqual({ model: "m" });
});

test("any other request passes byte for byte", () => {
  const body = Buffer.from('{ "seed": 12345678901234567890 }');
  expect(withoutHostedTools(body)).toBe(body);
});

test("a request for nothing but a search is refused", () => {
  expect(() => passed({ tools: [{ type: "web_search_20250305", name: "web_search" }] })).toThrow("network_policy");
  expect(() => passed({ tools: [{ googleSearch: {} }] })).toThrow("network_policy");
});
