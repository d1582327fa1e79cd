import type { Command } from "commander";
import { ENGINE_NAMES } from "../engines/built-in.js";
import { shortPath } from "../errors/problems.js";
import { writeStarter } from "../suite/starter.js";
import { printable } from "../text/printable.js";

export function define(command: Command): void {
  command
    .description("Write a starter suite, and a SKILL.md if there is no skill or plugin.")
    .argument("<skill-dir>")
    .addHelpText("after", "\nExample:\n  skill-up new my-skill")
    .action((dir: string) => {
      const written = writeStarter(dir, ENGINE_NAMES).map((file) => `Wrote ${shortPath(file)}\n`);
      const path = /^[\w./\\:-]+$/.test(dir) ? dir : `"${dir}"`;
      const next = [
        `Try it with no model:  skill-up run ${path} --engine reference`,
        `Then on Claude Code:   skill-up run ${path}`,
      ];
      console.log(printable(`${written.join("")}\n${next.join("\n")}`));
    });
}
