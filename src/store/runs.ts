import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";

/** Beside the skill, so that results are never installed with it. */
export function defaultOutputDir(skillRoot: string): string {
  const root = resolve(skillRoot);
  return join(dirname(root), `${basename(root)}-workspace`);
}

/** The `iteration-N` folders, oldest first. One that was killed or is still running has no result.json. */
export function listRunDirs(outputDir: string): { iteration: number; dir: string }[] {
  if (!existsSync(outputDir) || !statSync(outputDir).isDirectory()) return [];
  return readdirSync(outputDir, { withFileTypes: true })
    .flatMap((entry) => {
      const number = /^iteration-(\d+)$/.exec(entry.name)?.[1];
      return number === undefined || entry.isFile()
        ? []
        : [{ iteration: Number(number), dir: resolve(outputDir, entry.name) }];
    })
    .sort((a, b) => a.iteration - b.iteration);
}
