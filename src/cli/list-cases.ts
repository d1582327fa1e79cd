import type { Command } from "commander";
import { shortPath } from "../errors/problems.js";
import { alignColumns } from "../report/columns.js";
import { findSuites, listCases } from "../suite/load.js";
import type { Case } from "../suite/types.js";
import { withoutCiCommands } from "../text/inert.js";
import { oneLine, printable } from "../text/printable.js";
import { printProblems, userConfig } from "./context.js";

export function define(command: Command): void {
  command
    .description("List a suite's cases, without checking them.")
    .argument("[paths...]", "eval files, skills or folders of skills (default: the nearest skill)")
    .option("--auto", "use evals/evals.json where there is no evals/eval.yaml")
    .option("--json", "print an array of {id, title, prompt}")
    .addHelpText("after", "\nExample:\n  skill-up list-cases my-skill --json")
    .action((paths: string[], flags: { auto?: boolean; json?: boolean }) => {
      const { configFiles } = userConfig(command);
      const suites = findSuites(paths, flags).map((file) => ({ file, ...listCases(file, configFiles) }));
      printProblems(suites.flatMap((suite) => suite.warnings));
      if (flags.json) {
        const cases = suites.flatMap((suite) => suite.cases);
        const rows = cases.map((testCase) => ({ id: testCase.id, title: testCase.title, prompt: promptOf(testCase) }));
        return console.log(JSON.stringify(rows, null, 2));
      }
      const heading = (file: string): string => (suites.length > 1 ? `${printable(shortPath(file))}\n` : "");
      console.log(withoutCiCommands(suites.map(({ file, cases }) => heading(file) + table(cases)).join("\n\n")));
    });
}

function promptOf({ input }: Case): string {
  return input.type === "prompt" ? input.prompt : "";
}

function table(cases: Case[]): string {
  const header = ["ID", "Title", "Tag", "Prompt"];
  const rows = [
    header,
    ...cases.map((testCase) => [
      oneLine(testCase.id, 200),
      oneLine(testCase.title, 80),
      oneLine(testCase.tags.join(", "), 40),
      oneLine(promptOf(testCase), 50),
    ]),
  ];
  return alignColumns(rows).join("\n");
}
