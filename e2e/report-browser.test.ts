import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { writeReports } from "../src/report/write.js";
import { CHROMIUM, launchBrowser } from "./support/browser.js";
import { copyOf, skillUp, tempDir, writeTree } from "./support/cli.js";
import { HOSTILE, hostileCases, MARKUP, RAW_CONTROL } from "./support/hostile.js";
import { manyCases, saveResult, storedRun, trials } from "./support/stored-runs.js";

const files = {};
let browser: Browser;

function transcript(text, name = "mcp__tracker__search") {
  return JSON.stringify(
    [
      { role: "user", content: text },
      { role: "tool_call", tool_call: { id: "a", name, arguments: { text } } },
      { role: "tool_result", tool_result: { call_id: "a", status: "success", content: text, duration_ms: 5 } },
      { role: "assistant", content: text },
    ].map((entry, index) => ({ ...entry, turn: 1, timestamp: `2026-03-01T09:00:0${index}.000Z` })),
  );
}

async function reportOf(result, tree, dir = tempDir()) {
  writeTree(tree, saveResult(dir, result));
  return (await writeReports({ dir, result }, ["html"]))[0];
}

/** The example, with a baseline and a case that fails. */
async function runExample() {
  const root = copyOf("examples/release-planner");
  const reference = [{ call: "project-mgmt/get_project", args: { id: 7 } }, { say: "long ".repeat(2000) }];
  const failing = { input: { prompt: "Name the owner." }, expect: { must_contain: ["Ada"] }, reference };
  writeTree({ "evals/cases/wrong-owner.yaml": failing }, root);
  const { exitCode, all } = await skillUp(["run", root, "--engine", "reference", "--baseline", "--parallelism", "5"]);
  expect(exitCode, all).toBe(1);
  files.example = `${root}-workspace/iteration-1/report.html`;
}

async function writeHostilePages() {
  const dir = tempDir();
  const info = { skill_name: HOSTILE, notes: [HOSTILE] };
  const cases = hostileCases(trials);
  const before = Object.fromEntries(Object.keys(cases).map((id) => [id, "F"]));
  saveResult(join(dir, "iteration-1"), storedRun(before, info).result);
  const { result } = storedRun(cases, { ...info, model_name: HOSTILE });
  const tree = { "fails/outputs/transcript.json": transcript(HOSTILE, HOSTILE) };
  files.report = await reportOf(result, tree, join(dir, "iteration-2"));
  for (const command of ["compare", "history"]) {
    files[command] = join(dir, `${command}.html`);
    const { exitCode, all } = await skillUp([command, dir, "--format", "html", "--output", files[command]]);
    expect(exitCode, all).toBe(0);
  }
}

/** Fails the test if the page asks for anything but itself, or logs an error. */
async function open(file, options = {}) {
  const page = await browser.newPage(options);
  const seen = [];
  page.on("request", (request) => seen.push(request.url()));
  page.on("pageerror", (error) => seen.push(error.message));
  page.on("console", (message) => seen.push(message.text()));
  onTestFinished(async () => {
    await page.close();
    expect(seen).toEqual([pathToFileURL(file).href]);
  });
  await page.goto(pathToFileURL(file).href);
  return page;
}

const openAll = (page) => page.$$eval("details", (all) => all.map((each) => each.setAttribute("open", "")));
const shownIds = (page) => page.locator(".case:visible .name > b").allTextContents();

describe.skipIf(!CHROMIUM)("in Chromium", () => {
  beforeAll(async () => {
    [browser] = await Promise.all([launchBrowser(), runExample(), writeHostilePages()]);
  });
  afterAll(() => browser?.close());

  // The page's own policy is lifted, so that it cannot hide a fault in the escaping.
  test.for(["report", "compare", "history"])("the %s page shows hostile text as text, on a phone", async (name) => {
    const page = await open(files[name], { bypassCSP: true, viewport: { width: 360, height: 700 } });
    await openAll(page);
    expect(await page.evaluate("window.ran")).toBeUndefined();
    expect(await page.locator("main :is(img, script, skipped, [href^=javascript])").count()).toBe(0);
    expect(await page.textContent("h1")).toBe(`${MARKUP} red\\u0000\\u0008\\u202eevil\\ud800`);
    expect(await page.content()).not.toMatch(RAW_CONTROL);
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(360);
  });

  test("without JavaScript, the figures, checks and tool calls can all be read", async () => {
    const page = await open(files.example, { javaScriptEnabled: false });
    expect(await page.innerText("header")).toMatch(/Failed\s+4 passed, 1 failed/);
    expect(await page.locator("dt").allInnerTexts()).toEqual([
      "Pass rate",
      "Score",
      "Lift",
      "Duration",
      "Tokens",
      "Cost",
    ]);
    expect(await page.innerText("main")).toContain("Scripted run");
    expect(await page.innerText(".phases")).toContain("project-mgmt (MCP)");
    expect(await page.locator(".timeline a").count()).toBe(10);
    expect(await page.isVisible("#filter")).toBe(false);

    const failure = page.locator(".case").first();
    expect(await failure.locator(".checks .fail").first().innerText()).toMatch(/expected\s.*"Ada"/);
    const [own, baseline] = await Promise.all(
      [0, 1].map((index) => failure.locator("section").nth(index).boundingBox()),
    );
    expect(baseline.y).toBe(own.y);
    const call = failure.locator(".waterfall details", { hasText: "get_project" }).first();
    expect(await call.innerText()).not.toContain("Harbour");
    await call.locator("summary").click();
    expect(await call.innerText()).toMatch(/mcp__project-mgmt__get_project.*"id": 7.*Harbour/s);
  });

  test("a long answer is cut, and every link leads to a file", async () => {
    const page = await open(files.example);
    expect(await page.locator("h3:text('Answer') + pre").first().textContent()).toHaveLength(4000);
    const links = await page.$$eval(".case a", (all) => all.map((link) => link.href));
    const paths = links.map((link) => fileURLToPath(link));
    for (const name of ["response.md", "transcript.json", "RELEASE_PLAN.md"]) expect(paths.join()).toContain(name);
    expect(paths.filter((path) => !existsSync(path))).toEqual([]);
  });

  test("the keyboard alone filters, searches and opens a case", async () => {
    const page = await open(files.example);
    const press = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    expect((await shownIds(page))[0]).toBe("wrong-owner");
    await press("Tab", "ArrowRight");
    expect(await shownIds(page)).toHaveLength(4);
    await press("Tab");
    await page.keyboard.type("safari har-19");
    expect(await shownIds(page)).toEqual(["open-blocker"]);
    expect(await page.getByRole("status").innerText()).toBe("1 of 5 cases shown");
    await press("Enter", "Tab", "Enter");
    expect(await page.locator(".case:visible").innerText()).toContain("blocks the release");
  });

  test("a bar of the timeline opens its case, even one that is filtered out", async () => {
    const page = await open(files.example);
    await page.getByRole("searchbox").fill("no such words");
    expect(await shownIds(page)).toEqual([]);
    await page.locator(".timeline a[title^='open-project:']").click();
    await page.locator(".case[open]:visible").waitFor();
    expect(await shownIds(page)).toEqual(["open-project"]);
  });

  test("cases below the screen are drawn, so that a full-page screenshot has them", async () => {
    const page = await open(files.example, { viewport: { width: 360, height: 200 } });
    const drawn = await page.$$eval(".case > summary", (all) =>
      all.map((row) => row.checkVisibility({ contentVisibilityAuto: true })),
    );
    expect(drawn).toEqual(Array(5).fill(true));
  });

  test("it follows the light or dark setting", async () => {
    const page = await open(files.example, { colorScheme: "light" });
    const red = async () => Number(/\d+/.exec(await page.evaluate("getComputedStyle(document.body).backgroundColor")));
    expect(await red()).toBeGreaterThan(200);
    await page.emulateMedia({ colorScheme: "dark" });
    expect(await red()).toBeLessThan(50);
  });

  test("1,000 cases with long transcripts are all listed and filtered, and failures keep their details", async () => {
    const { result } = storedRun(manyCases(1000, (index) => trials(index % 100 === 99 ? "F" : "P", { dir: "any" })));
    const page = await open(await reportOf(result, { "any/outputs/transcript.json": transcript("x ".repeat(5000)) }));
    // Playwright's own selectors are slow on a page this large.
    const texts = (css) =>
      page.evaluate((css) => [...document.querySelectorAll(css)].map((each) => each.textContent), css);
    expect(await texts(".case .name")).toHaveLength(1000);
    expect(await texts(".case[data-status=FAIL] .waterfall")).toHaveLength(10);
    for (const key of ["Tab", "ArrowRight", "ArrowRight", "Tab"]) await page.keyboard.press(key);
    expect(await texts("#count")).toEqual(["10 of 1000 cases shown"]);
    await page.keyboard.type("c799");
    expect(await texts(".case:not([hidden]) .name > b")).toEqual(["c799"]);
    await page.goto(`${page.url().split("#")[0]}#case=c998`);
    await page.waitForSelector(".case:nth-child(1000)[open] .waterfall");
  });
});
