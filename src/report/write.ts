import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { ReportFormat, StoredRun } from "../results/types.js";
import { writeJson, writeResultJson, writeText } from "../results/write.js";
import { benchmarkOf, renderBenchmark } from "./benchmark.js";

interface Format {
  /** The file or folder that it makes. */
  name: string;
  /** Each loads its own code, so a run pays only for the formats that it writes. */
  write(run: StoredRun, path: string): Promise<void>;
}

const FORMATS: Record<ReportFormat, Format> = {
  json: { name: "report.json", write: async (run, path) => writeResultJson(path, run.result) },
  junit: {
    name: "report.xml",
    write: async (run, path) => writeText(path, (await import("./junit.js")).renderJunit([run.result])),
  },
  html: {
    name: "report.html",
    write: async (run, path) => writeText(path, (await import("./html/report.js")).renderHtml(run, path)),
  },
  markdown: {
    name: "report.md",
    write: async (run, path) => writeText(path, (await import("./markdown.js")).renderMarkdown(run.result)),
  },
  allure: { name: "allure-results", write: async (run, path) => (await import("./allure.js")).writeAllure(run, path) },
};

/** Gives the paths written. */
export async function writeReports(run: StoredRun, formats: ReportFormat[], outputDir = run.dir): Promise<string[]> {
  mkdirSync(outputDir, { recursive: true });
  const paths: string[] = [];
  for (const format of new Set(formats)) {
    const path = join(outputDir, FORMATS[format].name);
    await FORMATS[format].write(run, path);
    paths.push(path);
  }
  return paths;
}

export function writeBenchmark({ dir, result }: StoredRun): void {
  const benchmark = benchmarkOf(result);
  writeJson(join(dir, "benchmark.json"), benchmark);
  writeText(join(dir, "benchmark.md"), renderBenchmark(benchmark));
}
