import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { CHROMIUM, launchBrowser } from "./support/browser.js";
import { readJson, writeTree } from "./support/cli.js";
import { shellCase, shellSuite } from "./support/shell-suite.js";
import { readPageData } from "./support/site.js";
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

test.skipIf(!CHROMIUM)(
  "pages wait for a matrix and follow it, keep the reader's place, and outlive a lost run",
  async () => {
    const suite = shellSuite({ first: "echo ok", second: 'until [ -e "$STATE/go" ]; do sleep 0.1; done; echo ok' });
    const [{ address }, browser] = await Promise.all([
      startView(suite.cli, [suite.root, "--no-open"]),
      launchBrowser(),
    ]);
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    await page.goto(address);
    await page.getByText("No run has begun yet").waitFor();

    const run = () => suite.run("--matrix", "shell:a,shell:b", "--parallelism", "4", "--format", "junit");
    const running = run();
    await page.locator("main a").first().click();
    await page.locator(".verdict", { hasText: "Running 1 of 2 trials done" }).waitFor();
    await page.getByRole("link", { name: "first" }).click();
    await page.locator("summary.step").last().click();
    const opened = await page.waitForSelector(".waterfall .folded");
    writeFileSync(join(suite.state, "go"), "");
    await running;
    await page.getByRole("link", { name: "Overview" }).waitFor();
    expect(await opened.isVisible()).toBe(true);

    await page.getByRole("link", { name: "Overview" }).click();
    await page.locator('a[href$="iteration-1/report.html"]').first().waitFor();
    await run();
    await page.getByRole("link", { name: "history" }).first().click();
    await page.getByRole("link", { name: "iteration-1", exact: true }).click();
    await page.locator(".verdict", { hasText: "2 passed" }).waitFor();

    await page.goto(address);
    rmSync(join(`${suite.root}-workspace`, readJson(`${suite.root}-workspace`, "summary.json").runs[0].dir), {
      recursive: true,
    });
    await page.locator(".verdict", { hasText: "Incomplete" }).waitFor();
    expect(await page.getByRole("link", { name: "report" }).count()).toBe(1);
  },
);

test("an edit that improve rejects is a red page with its table and next command, served and on disk", async () => {
  const suite = shellSuite({
    seen: "grep -q RULE .agents/skills/demo/SKILL.md && echo ok; :",
    held: shellCase("echo no", { tags: ["holdout"] }),
  });
  await suite.cli(["improve", suite.root, "--editor", "echo RULE >> SKILL.md"]);
  const { ask } = await startView(suite.cli, [suite.root, "--no-open"]);
  const { location } = (await ask("/")).headers;
  expect(location).toBe("/experiments/improve-1/report.html");
  const written = readFileSync(`${suite.root}-workspace${location}`, "utf8");
  for (const html of [(await ask(location)).text, written]) {
    expect(readPageData(html).verdict).toEqual({ tone: "fail", word: "No gain was shown" });
    expect(html).toMatch(/holdout\/iteration-1\/report\.html/);
    expect(html).toMatch(/edit 1.*skill-up improve .* --dry-run/s);
    expect(html).not.toContain("Gate passed");
  }
  const step = await ask("/experiments/improve-1/holdout/iteration-1/report.html");
  expect(readPageData(step.text).verdict.tone).toBe("fail");
});

test("labelling offers every trial that has no label, and goes on past a spoilt one", async () => {
  const suite = shellSuite({ a: "echo ok", b: "echo ok", c: "echo ok" });
  await suite.run("--format", "junit");
  const { address, ask } = await startView(suite.cli, [suite.root, "--no-open"]);
  const follow = async (path) => (await ask(path)).headers.location;
  const formOf = async (path) => readPageData((await ask(path)).text);
  const headers = { origin: new URL(address).origin, "content-type": "application/json" };
  const label = (path) => ask(path, { method: "POST", headers, body: '{"verdict":"right","note":""}' });

  // The first is passed over, as is one that a live run adds before the reader's place.
  const first = await follow("/label");
  const second = await follow((await formOf(first)).label.next);
  await label(second);
  const labels = join(suite.root, "evals/judge-labels");
  writeFileSync(join(labels, readdirSync(labels)[0]), "trial: [");
  const spoilt = await formOf(second);
  expect(spoilt.lead[0].spans[0].text).toBe("Mend or delete this trial's label.");
  const third = await follow(spoilt.label.next);
  await label(third);
  expect(await follow((await formOf(third)).label.next)).toBe(first);
  await label(first);
  expect((await formOf(third)).label.next).toBeUndefined();
});

test.runIf(process.platform === "linux" && process.getuid() === 0)("another user gets no answer", async () => {
  const suite = shellSuite({ one: "echo ok" });
  await suite.run();
  const { address } = await startView(suite.cli, [suite.root, "--no-open"]);
  const ask = (uid, host) => {
    const request = `exec 3<>/dev/tcp/${host}/${new URL(address).port}; printf 'GET /runs HTTP/1.0\\r\\nHost: localhost\\r\\n\\r\\n' >&3`;
    return execa("bash", ["-c", `${request}; head -n1 <&3`], { uid, cwd: "/", reject: false });
  };
  for (const host of ["127.0.0.1", "::ffff:127.0.0.1"]) {
    expect((await ask(0, host)).stdout).toContain("200 OK");
    expect((await ask(65534, host)).stdout).toBe("");
  }
});
