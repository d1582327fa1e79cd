import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { strToU8, zipSync } from "fflate";
import { skillMd, skillUp, tempDir, writeTree } from "./cli.js";

export const SECRET = "made-up-secret-7391";

/** Model "two" takes the wrong path in `tidy`, and so does "one" on every second trial once the skill says "Hurry". */
const AGENT = `#!/bin/sh
if [ "$1" = deliver ]; then cp -R "$DATA/made/." . && exec cat "$DATA/deliver.json"; fi
if [ "$2" = two ]; then exec cat "$DATA/rash.json"; fi
if grep -q Hurry .agents/skills/*/SKILL.md && ! mkdir "$DATA/was-careful" 2>/dev/null; then exec cat "$DATA/rash.json"; fi
cat "$DATA/careful.json"
`;

function result(calls, answer) {
  const transcript = calls.flatMap(([name, args, content], index) => [
    { role: "tool_call", tool_call: { id: `${index}`, name, arguments: args } },
    { role: "tool_result", tool_result: { call_id: `${index}`, content, duration_ms: 3 } },
  ]);
  return JSON.stringify({ exit_code: 0, final_message: answer, input_tokens: 900, output_tokens: 80, transcript });
}

function wordFile(text) {
  const namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main";
  const xml = `<w:document xmlns:w="${namespace}"><w:body><w:p><w:r><w:t>${text}</w:t></w:r></w:p></w:body></w:document>`;
  return zipSync({ "word/document.xml": strToU8(xml) });
}

/** `origin` is a server that nothing in the report may reach. */
function agentData(origin) {
  const list = ["mcp__tracker__list", { project: 7 }, "HAR-19 is open"];
  const close = (id) => ["mcp__tracker__close", { id }, "closed"];
  const dir = writeTree({
    "careful.json": result([list, close(3), ["mcp__tracker__comment", { id: 19 }, "noted"]], "One is still open."),
    "rash.json": result([list, close(3), close(19), close(20)], "All are closed."),
    "deliver.json": result(
      [["write", { path: "sales.csv" }, "ok"]],
      `# Sales\n\n- **North** leads\n- [run](javascript:window.ran=1) ![pixel](${origin}/a.png) [docs](https://example.com)\n\n<img src=x onerror="window.ran=1">`,
    ),
    "made/sales.csv": '\ufeffregion,total\r\n"North, upper",120\r\nSouth,<b>80</b>\r\n',
    "made/settings.ini": `name = demo\nretries = 5\ntoken = ${SECRET}\n`,
    "made/chart.svg": `<svg xmlns="http://www.w3.org/2000/svg" width="160" height="60" onload="top.ran=1"><image href="${origin}/b.png"/><rect width="120" height="26" fill="#6f92e0"/><rect y="32" width="80" height="26" fill="#4fb3a9"/></svg>`,
    "made/page.html": `<link rel="preconnect" href="${origin}"><meta http-equiv="refresh" content="0;url=${origin}"><h1>Sales page</h1><img src="${origin}/c.png" alt=""><iframe srcdoc="&lt;link rel=preconnect href=${origin}&gt;"></iframe><a href="${origin}/d">away</a><style>@import "${origin}/e.css";</style><script>document.body.append("it ran")</script>`,
    "made/broken.pdf": "%PDF-1.4 and no more",
    ...Object.fromEntries(Array.from({ length: 36 }, (_, index) => [`made/z/${index + 10}.txt`, `part ${index + 10}`])),
  });
  writeFileSync(join(dir, "made/memo.docx"), wordFile(`Quarterly memo ${SECRET}`));
  return dir;
}

/** Two commands on a matrix of two models. Between them the skill is edited, and the second runs against the first's. */
export async function runSiteSuite(origin) {
  const data = agentData(origin);
  const local = { command: join(writeTree({ agent: AGENT }), "agent"), args: ["${case_id}", "${model_name}"] };
  const rules = [{ tool_not_called: { name: "mcp__tracker__close", args: { id: 19 } } }];
  const root = writeTree({
    "SKILL.md": skillMd("demo"),
    "evals/eval.yaml": {
      schema_version: "v1alpha1",
      environment: { type: "none" },
      engine: { name: "agent", custom: { transport: "local", local } },
    },
    "evals/cases/tidy.yaml": {
      input: { prompt: "Close the finished issues." },
      judge: { type: "rule_based", success: rules },
    },
    "evals/cases/deliver.yaml": {
      input: { prompt: "Report on sales." },
      context: { files: { "settings.ini": "name = demo\nretries = 3\n" } },
      expect: { must_contain: ["North"] },
      collect_artifacts: ["*.csv"],
    },
  });
  const out = tempDir();
  const run = async (...flags) => {
    const args = ["run", root, "--matrix", "agent:one,agent:two", "--output-dir", out, ...flags];
    const { exitCode, all } = await skillUp(args, { env: { DATA: data, DEMO_TOKEN: SECRET } });
    if (exitCode > 1) throw new Error(all);
  };
  await run();
  const old = writeTree({ "SKILL.md": skillMd("demo") });
  writeTree({ "SKILL.md": `${skillMd("demo")}Hurry. Sign in with ${SECRET}.\n` }, root);
  await run("--against", old, "--repeat", "2");
  return out;
}
