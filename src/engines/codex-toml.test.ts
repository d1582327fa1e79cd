import { expect, test } from "vitest";
import { keepModelSettings, toToml } from "./codex-toml.js";

const CONFIG = `# Mine [old
model = "gpt" # the [best
developer_instructions = """
model = "not a key"
[model_providers.not_a_table]
"""
notify = [
  ["model", "]"],
]
model_instructions_file = "mine.md"
model_provider = 'az'
[mcp_servers.mine]
model = "no"
[ model_providers."az" ]
base_url = "https://az/#v1"
[[hooks.Stop]]
command = "x"
[model_providers.az.http_headers]
a = "b"`;

test.each(["\n", "\r\n"])("only the model's settings of a config are kept, with line ends %j", (end) => {
  expect(keepModelSettings(CONFIG.replaceAll("\n", end))).toBe(`model = "gpt" # the [best
model_provider = 'az'
[ model_providers."az" ]
base_url = "https://az/#v1"
[model_providers.az.http_headers]
a = "b"
`);
});

test("names and values cannot break out of their quotes", () => {
  expect(toToml({ on: true, t: { 'a."b': ["x\n\\\x7f", 2] } })).toBe(
    '"on" = true\n"t" = {"a.\\"b" = ["x\\n\\\\\\u007f", 2]}',
  );
});
