import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { REPORT_FILES, type ReportFormat } from "../../results/formats.js";
import type { StoredRun } from "../../results/types.js";
import { writeText } from "../../store/write.js";
import { type Overview, reportLink } from "./overview.js";

type Render = (overview: Overview, linkTo: (run: StoredRun) => string) => string;

const RENDERERS = {
  html: async (): Promise<Render> => (await import("./html.js")).renderOverviewHtml,
  markdown: async (): Promise<Render> => (await import("./markdown.js")).renderOverviewMarkdown,
  junit: async (): Promise<Render> => (await import("./junit.js")).renderOverviewJunit,
};

/** The other formats exist for single runs only. */
export const OVERVIEW_FORMATS = Object.keys(RENDERERS) as (keyof typeof RENDERERS)[];

/** Gives the paths written. `reportsOf` names the folder that has a run's own reports. */
export async function writeOverviewReports(
  overview: Overview,
  formats: ReportFormat[],
  dir: string,
  reportsOf: (run: StoredRun) => string = (run) => run.dir,
): Promise<string[]> {
  mkdirSync(dir, { recursive: true });
  const paths: string[] = [];
  for (const format of OVERVIEW_FORMATS.filter((each) => formats.includes(each))) {
    const render = await RENDERERS[format]();
    const path = join(dir, REPORT_FILES[format]);
    const linkTo = (run: StoredRun): string => reportLink(dir, reportsOf(run), format === "markdown" ? format : "html");
    writeText(path, render(overview, linkTo));
    paths.push(path);
  }
  return paths;
}
