import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { dirname, join } from "node:path";
import { readErrorMessage, UsageError } from "../../base/errors/problems.js";
import { isWithin } from "../../base/files/confine.js";
import { tryTo } from "../../base/files/try-to.js";
import { REPORT_FILES, REPORT_PARTS } from "../../store/results/formats.js";
import { outlineMessage } from "../site/site.js";
import { OF_TRIAL, sendStoredFile } from "./files.js";
import { NOT_FOUND, Refusal, readJsonBody, redirect, refuseForeign, send } from "./http.js";
import { Labelling, type SuiteAccess } from "./labelling.js";
import { Pages } from "./pages.js";
import { isAnotherUsers } from "./peer.js";
import type { Results } from "./results.js";

const HOST = "127.0.0.1";
const PAGE = /\/(report|report\.parts\/[\w-]+)\.html$/;

interface Site {
  results: Results;
  pages: Pages;
  labelling: Labelling;
}

export async function serve(
  results: Results,
  suites: SuiteAccess,
  port: number,
): Promise<{ address: string; close(): void }> {
  const site = { results, pages: new Pages(results), labelling: new Labelling(results, suites) };
  const server = createServer((request, response) =>
    answer(site, request, response).catch((error: unknown) => {
      if (response.headersSent) response.destroy();
      else send(response, "text", `${readErrorMessage(error)}\n`, findStatus(error));
    }),
  );
  server.on("connection", (socket) => isAnotherUsers(socket) && socket.destroy());
  await once(server.listen(port, HOST), "listening").catch((error: NodeJS.ErrnoException) => {
    const cause = error.code === "EADDRINUSE" ? "it is in use" : error.message;
    throw new UsageError(`Cannot listen on port ${port}: ${cause}.`, "Give another --port, or none for any free one.");
  });
  const close = (): void => {
    server.close();
    server.closeAllConnections();
  };
  return { address: `http://${HOST}:${(server.address() as AddressInfo).port}/`, close };
}

async function answer(site: Site, request: IncomingMessage, response: ServerResponse): Promise<void> {
  refuseForeign(request);
  const { results, pages, labelling } = site;
  const [path = "", search] = (request.url ?? "").split("?");
  const query = new URLSearchParams(search);
  // `run` is the page of the run to label, and `trial` the trial on show.
  const [run, trial] = [query.get("run"), query.get("trial")];
  const listLabelled = (): string[] => (run === null ? results.currentDirs() : [locate(results, run).dir]);
  if (path === "/label" && request.method === "POST")
    return send(response, "text", await labelling.save(listLabelled(), trial, await readJsonBody(request)));
  if (request.method !== "GET" && request.method !== "HEAD") throw new Refusal(405, "The results can only be read.");

  /** An open page asks again with its stamp. A fault is a page too, which follows the results until it is mended. */
  const sendPage = async (stamp: string, render: () => Promise<string>): Promise<void> => {
    if (request.headers["if-none-match"] === `"${stamp}"`) return send(response, "text", "", 304);
    try {
      send(response, "html", await render());
    } catch (error) {
      const outline = outlineMessage("This page cannot be shown", readErrorMessage(error));
      send(response, "html", await pages.renderOnce(path, () => outline, stamp), findStatus(error));
    }
  };
  if (path === "/") return redirect(response, results.firstPage() ?? "/runs");
  if (path === "/label" && trial === null) {
    const next = labelling.linkNext(listLabelled(), query.get("after"));
    if (next) return redirect(response, next);
  }
  if (path === "/runs" || path === "/label") {
    const stamp = pages.stamp();
    return sendPage(stamp, async () => {
      const outline =
        path === "/runs" ? pages.outlineRunList() : await labelling.outline(listLabelled(), trial, pages.place());
      return pages.renderOnce(path, () => outline, stamp);
    });
  }
  const part = pages.findPart(path.slice(1));
  if (part) return send(response, "script", part);
  if (PAGE.test(path) && !OF_TRIAL.test(path)) {
    const stamp = pages.stamp(tryTo(() => locate(results, path).dir));
    return sendPage(stamp, () => {
      const { dir, file } = locate(results, path);
      return pages.render(dir, file, stamp);
    });
  }
  const { dir, file } = locate(results, path);
  return sendStoredFile(response, dir, file);
}

function findStatus(error: unknown): number {
  return error instanceof Refusal ? error.status : 500;
}

/** The file that an address names, and the run or the overview that it belongs to. */
function locate(results: Results, path: string): { dir: string; file: string } {
  const names = tryTo(() => path.split("/").slice(1).map(decodeURIComponent));
  const separator = process.platform === "win32" ? /[\\/:\0]/ : /[/\0]/;
  if (!names || names.some((name) => /^\.{0,2}$/.test(name) || separator.test(name))) throw new Refusal(404, NOT_FOUND);
  const file = join(results.base, ...names);
  const top = results.overviewDir;
  const ofOverview = top && (file === join(top, REPORT_FILES.html) || dirname(file) === join(top, REPORT_PARTS));
  const dir = ofOverview
    ? top
    : (results.shownDirs().find((run) => isWithin(run, file)) ??
      results.experiments().find((experiment) => file === join(experiment.dir, REPORT_FILES.html))?.dir);
  if (dir === undefined) throw new Refusal(404, NOT_FOUND);
  return { dir, file };
}
