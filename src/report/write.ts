import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { REPORT_FILES, type ReportFormat } from "../results/formats.js";
import type { StoredRun } from "../results/types.js";
import { writeJson, writeText } from "../store/write.js";
import { benchmarkOf, renderBenchmark } from "./benchmark.js";

interface Format {
  write(run: StoredRun, path: string): void;
}

/** Gives the paths written. */
export async function writeReports(run: StoredRun, formats: ReportFormat[], outputDir = run.dir): Promise<string[]> {
  mkdirSync(outputDir, { recursive: true });
  const paths: string[] = [];
  for (const format of new Set(formats)) {
    // The build bundles every file that this can name, and a run loads only those that it writes.
    const { write }: Format = await import(`./formats/${format}.ts`);
    const path = join(outputDir, REPORT_FILES[format]);
    write(run, path);
    paths.push(path);
  }
  return paths;
}

export function writeBenchmark({ dir, result }: StoredRun): void {
  const benchmark = benchmarkOf(result);
  writeJson(join(dir, "benchmark.json"), benchmark);
  writeText(join(dir, "benchmark.md"), renderBenchmark(benchmark));
}
