import { expect, test } from "vitest";
import { writeTree } from "../../../e2e/support/cli.js";
import { readModelSettings } from "./toml.js";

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

const read = (text) => readModelSettings(writeTree({ "config.toml": text }));

test.each([
  ["plain", CONFIG],
  ["with CRLF and a byte order mark", `\ufeff${CONFIG.replaceAll("\n", "\r\n")}`],
])("only the model's settings of a config are kept: %s", (_, text) => {
  expect(read(text)).toEqual({
    model: "gpt",
    model_provider: "az",
    model_providers: { az: { base_url: "https://az/#v1", http_headers: { a: "b" } } },
  });
});

test("a broken config is refused by its line, without quoting it", () => {
  const broken = () => read('model = "gpt"\ntoken = made-up-key\n');
  expect(broken).toThrow(/config\.toml:2:9 .*Invalid TOML/);
  expect(broken).not.toThrow(/made-up-key/);
});
