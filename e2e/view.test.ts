import { existsSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { CHROMIUM, launchBrowser } from "./support/browser.js";
import { tempDir, writeTree } from "./support/cli.js";
import { shellSuite } from "./support/shell-suite.js";
import { startView } from "./support/view.js";

const PATIENCE = { timeout: 60_000 };

test("the server gives the results and nothing else, to its own pages only", async () => {
  const suite = shellSuite({ page: "echo '<script>alert(1)</script>' | tee a.html > a.svg; echo ok" });
  const tools = writeTree({ browser: '#!/bin/sh\necho "$1" >> "$0.log"\n', secret: "outside" });
  const env = { BROWSER: join(tools, "browser") };
  const opened = () => readFileSync(join(tools, "browser.log"), "utf8").trim().split("\n");
  await suite.cli(["run", suite.root, "--open", "--format", "junit"], { env });
  const report = join(suite.folder(), "report.html");
  await expect.poll(opened, PATIENCE).toEqual([pathToFileURL(report).href]);
  expect(existsSync(report)).toBe(true);

  const changes = "/iteration-1/page/with_skill/outputs/changes";
  const onDisk = (path) => join(suite.folder(), "..", path);
  symlinkSync(join(tools, "secret"), onDisk(`${changes}/link`));
  symlinkSync(tools, onDisk(`${changes}/folder`));
  symlinkSync(writeTree({ "result.json": "outside" }), onDisk("iteration-0"));
  for (const path of ["notes.txt", "iteration-1/notes.txt"]) writeFileSync(onDisk(path), "outside");
  writeFileSync(report, "<script>planted()</script>");
  const { address, ask, process } = await startView(suite.cli, [suite.root], { env });
  await expect.poll(opened, PATIENCE).toContain(address);

  expect((await ask("/")).headers.location).toBe("/iteration-1/report.html");
  const { text } = await ask("/iteration-1/report.html");
  expect(text).toContain("Passed: demo");
  expect(text).not.toContain("planted");
  const html = await ask(`${changes}/a.html`);
  expect([html.status, html.headers["content-type"]]).toEqual([200, "text/plain; charset=utf-8"]);
  expect((await ask(`${changes}/a.svg`)).headers["content-security-policy"]).toMatch(/^sandbox; default-src 'none'/);

  const outside = [
    "/../demo/SKILL.md",
    "/%2e%2e/demo/SKILL.md",
    "/iteration-1/..%2f..%2fdemo%2fSKILL.md",
    "/%ff",
    "/%00",
  ];
  const unlisted = ["/notes.txt", "/iteration-1/notes.txt", "/iteration-0/result.json", changes, `/${tools}/secret`];
  for (const path of [...outside, ...unlisted, `${changes}/link`, `${changes}/folder/secret`])
    expect([path, (await ask(path)).status]).toEqual([path, 404]);
  for (const headers of [
    { host: "site.example" },
    { host: "localhost.example" },
    { origin: "null" },
    { origin: "http://127.0.0.1:1" },
  ])
    expect([headers, (await ask("/runs", { headers })).status]).toEqual([headers, 403]);

  const taken = await suite.cli(["view", suite.root, "--no-open", "--port", new URL(address).port]);
  expect([taken.exitCode, taken.stderr]).toEqual([2, expect.stringContaining("it is in use")]);
  rmSync(join(suite.folder(), "result.json"));
  expect((await ask("/runs")).text).toContain("1 passed");
  process.kill("SIGINT");
  expect((await process).exitCode).toBe(0);
});

test.skipIf(!CHROMIUM)("a page follows a matrix as it goes, up to its overview", async () => {
  const suite = shellSuite({ first: "echo ok", second: 'until [ -e "$STATE/go" ]; do sleep 0.1; done; echo ok' });
  const out = tempDir();
  const running = suite.run(
    "--matrix",
    "shell:a,shell:b",
    "--output-dir",
    out,
    "--parallelism",
    "4",
    "--format",
    "junit",
  );
  await expect.poll(() => suite.calls().length, PATIENCE).toBe(4);
  const [{ address }, browser] = await Promise.all([startView(suite.cli, [out, "--no-open"]), launchBrowser()]);
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  await page.goto(address);
  await page.goto(
    await page
      .locator("main a")
      .first()
      .evaluate((link) => link.href),
  );
  await page.getByText("It is still going").waitFor();
  writeFileSync(join(suite.state, "go"), "");
  await running;
  await page.locator(".verdict", { hasText: "2 passed" }).waitFor();
  await page.goto(address);
  await page.getByText("1 skill on 2 engines").first().waitFor();
  expect(await page.locator('a[href$="iteration-1/report.html"]').count()).toBeGreaterThan(0);
});
