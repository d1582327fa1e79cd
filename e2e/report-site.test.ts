import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { copyFileSync, cpSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { writeReports } from "../src/report/write.js";
import { CHROMIUM, launchBrowser, openFile } from "./support/browser.js";
import { readJson, tempDir } from "./support/cli.js";
import { shellCase, shellSuite } from "./support/shell-suite.js";
import { crawl, readPageData } from "./support/site.js";
import { runSiteSuite, SECRET } from "./support/site-suite.js";
import { manyCases, storedRun, trials } from "./support/stored-runs.js";
import { timeLimit } from "./support/time-limit.js";
import { startView } from "./support/view.js";

let [browser, out, report] = [];
let connections = 0;
const server = createServer((socket) => {
  connections++;
  socket.destroy();
});

const open = (file, address, options) => openFile(browser, file, address, options);
const shownIds = (page) => page.locator(".cases .name").allTextContents();
const shownTrials = (page) => page.$$eval("[data-trial]", (all) => all.map((each) => each.dataset.trial));
const hashOf = (page) => page.evaluate("location.hash");

async function reportOf(cases) {
  const dir = tempDir();
  await writeReports({ dir, result: storedRun(cases).result }, ["html"]);
  return dir;
}

describe.skipIf(!CHROMIUM)("the site in Chromium", () => {
  beforeAll(async () => {
    await once(server.listen(0, "127.0.0.1"), "listening");
    [browser, out] = await Promise.all([launchBrowser(), runSiteSuite(`http://127.0.0.1:${server.address().port}`)]);
    report = join(out, readJson(out, "summary.json").runs[0].dir, "report.html");
  });
  afterAll(async () => {
    server.close();
    await browser?.close();
  });

  test("links lead from the overview to a run, its history, a comparison and the step of a failed check", async () => {
    const page = await open(join(out, "report.html"));
    const follow = (name) => page.getByRole("link", { name }).first().click();
    await follow("report");
    await follow("History");
    await follow("what changed");
    expect(await page.getByRole("region", { name: "Cases that changed" }).innerText()).toMatch(
      /worse\s+tidy.*tool_not_called/s,
    );
    await follow("tidy");
    await page.waitForSelector(".parting a");
    expect(await shownTrials(page)).toEqual(["new/2", "old/1"]);
    await page.locator(".to-step").click();
    expect(await page.innerText(".aimed .folded")).toContain('"id": 19');
    expect(await hashOf(page)).toBe("#case=tidy&trial=new/2&vs=old/1&step=4");
    await follow("its run");
    await page.waitForSelector('[data-trial^="with_skill"]');
    expect(await shownTrials(page)).toEqual(["with_skill/2"]);
    await follow("Overview");
    await follow("side by side");
    await page.waitForURL(/skill-1\.html/);
    expect(await shownIds(page)).toEqual(["tidy", "deliver"]);
  });

  test("two engines' trials stand side by side, with the step where they part", async () => {
    const page = await open(join(out, "report.parts/skill-1.html"), "#case=tidy&trial=agent:two/2&vs=agent:one/1");
    expect(await page.innerText(".parting a")).toBe("They part at step 4");
    expect(await page.innerText(".parting")).toContain(
      'the first calls "tracker/close", the second calls "tracker/comment"',
    );
    const [left, right] = await page.$$eval(".parts", (all) => all.map((step) => step.getBoundingClientRect().x));
    expect(left).toBeLessThan(right);
    await page.locator("[name=vs]").selectOption("agent:two/1");
    await page.getByText("These two made the same calls").waitFor();
  });

  test("the address holds the filter and the trials, by keyboard, through Back and a reload", async () => {
    const page = await open(report);
    await page.keyboard.press("/");
    await page.keyboard.type("still open");
    await page.getByText("1 of 2 cases shown").waitFor();
    expect([await shownIds(page), await hashOf(page)]).toEqual([["tidy"], "#q=still%20open"]);
    await page.locator(".cases .name").press("Enter");
    // The words are not in the failing trial, which would be shown without the search.
    await page.waitForSelector('[data-trial="with_skill/1"]');
    await page.locator("[name=vs]").press("ArrowDown");
    await page.getByRole("link", { name: "transcript.json" }).first().press("Enter");
    await page.waitForURL(/transcript\.json$/);
    await page.goBack();
    await page.reload();
    await page.waitForSelector(".paired");
    expect(await shownTrials(page)).toEqual(["with_skill/1", "with_skill/2"]);
    await page.goBack();
    await page.goBack();
    expect(await page.getByRole("searchbox").inputValue()).toBe("still open");
    await page.goBack();
    await page.waitForSelector(".cases li:nth-child(2)");
    expect(await page.getByRole("searchbox").inputValue()).toBe("");
  });

  test("a page sent alone previews what the agent made, and nothing of it runs or connects", async () => {
    const alone = join(tempDir(), "report.html");
    copyFileSync(report, alone);
    const page = await open(alone, "#case=deliver&trial=1", { viewport: { width: 360, height: 700 } });
    const trial = page.locator("[data-trial]");
    const show = async (name) => {
      const file = trial.locator(".file", { has: page.getByText(name, { exact: true }) }).first();
      await file.locator("summary").first().click();
      await file.locator(".folded").first().waitFor();
      return file;
    };
    expect(await trial.locator(".markdown strong").innerText()).toBe("North");
    expect(await trial.locator(".markdown :is(a, img)").evaluateAll((all) => all.map(({ href }) => href))).toEqual([
      "https://example.com/",
    ]);
    expect(await (await show("sales.csv")).locator("tbody td").allInnerTexts()).toEqual([
      ...["region", "total", "North, upper", "120", "South", "<b>80</b>"],
    ]);
    expect(await (await show("settings.ini")).locator(".removed, .added").allInnerTexts()).toEqual([
      ...["-retries = 3", "+retries = 5", "+token = ***REDACTED***"],
    ]);
    expect(await (await show("memo.docx")).innerText()).toContain("Quarterly memo ***REDACTED***");
    expect(await (await show("broken.pdf")).innerText()).toContain("cannot be read as pdf");
    const picture = (await show("chart.svg")).locator("img");
    expect(await picture.evaluate((image) => image.decode().then(() => image.naturalWidth))).toBe(160);
    const frame = (await show("page.html")).frameLocator("iframe");
    await frame.getByText("away").click();
    expect(await frame.locator("body").innerText()).toMatch(/^Sales page\s+away$/);
    await trial.getByText("12 more").click();
    expect(await (await show("z/45.txt")).innerText()).toContain("part 45");
    expect(await trial.getByRole("region", { name: "Artifacts" }).innerText()).toContain("North, upper");
    expect(await trial.locator("a[href$='.html'], a[href$='.svg']").count()).toBe(0);
    expect(await page.evaluate("[window.ran, document.documentElement.scrollWidth]")).toEqual([undefined, 360]);
    expect(connections).toBe(0);
  });

  test("an --against page shows the skill's diff, and no stored text has the secret", async () => {
    const page = await open(report, "#tab=against");
    expect(await page.innerText(".diff .added")).toBe("+Hurry. Sign in with ***REDACTED***.");
    const files = globSync("**/*.{html,json,diff}", { cwd: out, absolute: true });
    expect(files.filter((file) => readFileSync(file, "utf8").includes(SECRET))).toEqual([]);
  });

  test("a trial that passed after a timeout has a tab for each attempt, and a filtered run says that it is", async () => {
    const limit = timeLimit();
    const constraints = { timeout_seconds: limit.seconds };
    const hangsOnce = shellCase(`mkdir "$STATE/tried" && { echo waiting; ${limit.hang}; }; echo ok`, { constraints });
    const settings = { cases: { retry_policy: { max_retries: 1, retry_on: ["timeout"] } } };
    const suite = shellSuite({ slow: hangsOnce, other: "echo no" }, { settings, env: limit.env });
    const { stdout } = await suite.run("--include-case-name", "slow");
    expect(stdout).toMatch(/of it in 1 attempt before a retry.*Filtered/s);
    const page = await open(join(suite.folder(), "report.html"), "#status=flaky");
    expect(await page.innerText(".verdict")).toBe("Passed (filtered) 1 passed");
    await page.locator(".cases .name").click();
    await page.getByRole("link", { name: "Attempt 1 ERROR" }).click();
    await page.locator(".problem", { hasText: "waiting" }).waitFor();
  });

  test("a trial shows what was attached, and its failed checks lead to the reply and the file", async () => {
    const only = {
      input: { turns: [{ content: "First", attachments: ["evals/note.txt"] }, { content: "Second" }] },
      judge: {
        type: "rule_based",
        success: [
          { turn_response_contains: { turn: 1, contains_all: ["absent"] } },
          { output_contains: { all: ["absent"] } },
          { file_matches: { path: "d.*", all: ["absent"] } },
        ],
      },
      reference: [{ shell: "for f in a b c d; do echo made $f > $f.txt; done" }, { say: "one" }, { say: "two" }],
    };
    const suite = shellSuite({ only }, { files: { "evals/note.txt": "attached words" } });
    const { all } = await suite.run("--engine", "reference");
    expect(all).toContain("1 failed");
    const page = await open(join(suite.folder(), "report.html"), "#case=only");
    const attached = await page.getByRole("region", { name: "Attached by the user" }).innerText();
    expect(attached).toMatch(/note\.txt.*attached words/s);
    expect(await page.locator(".checks a").allInnerTexts()).toEqual(["step 3", "step 5", "d.txt"]);
    await page.locator(".checks a").last().click();
    await page.reload();
    expect(await page.locator(".file:focus-within .folded").innerText()).toContain("made d");
  });

  test("search and addresses reach cases past the first thousand, in one file", async () => {
    const dir = await reportOf(
      manyCases(1200, (index) => [
        ...trials("P"),
        { ...trials("P")[0], trial: 2, response: `<word${index}&> ${"long ".repeat(300)}` },
      ]),
    );
    expect(readdirSync(dir)).toEqual(["report.html"]);
    const page = await open(join(dir, "report.html"), "#q=%3Cword1150%26");
    await page.getByText(/^1 of 1200 cases shown.\s*$/).waitFor();
    await page.locator(".cases .name").press("Enter");
    await page.getByText("<word1150&>").waitFor();
    expect(await hashOf(page)).toBe("#case=c1150&q=%3Cword1150%26");
    await page.goto(`${page.url().split("#")[0]}#case=c1199&trial=2`);
    await page.getByText("<word1199&>").waitFor();
  });

  test("a run too large for one file loads its details from beside it, and says when they are missing", async () => {
    const noise = () => randomBytes(70_000).toString("base64");
    const dir = await reportOf(manyCases(140, (index) => trials("P", { response: `word${index}x ${noise()}` })));
    const page = await open(join(dir, "report.html"), "#case=c139&q=word138x");
    expect(await page.innerText("[data-trial] pre")).toMatch(/^word139x/);
    await page.keyboard.press("Escape");
    await page.getByText(/^1 of 140 cases shown.\s*$/).waitFor();

    const alone = join(tempDir(), "report.html");
    copyFileSync(join(dir, "report.html"), alone);
    const lonely = await open(alone, "#case=c139&q=word138x");
    await lonely.getByText("which must be sent with the page").waitFor();
    await lonely.keyboard.press("Escape");
    await lonely.getByText("were not searched").waitFor();
  });
});

test("the default output folder of a folder of skills is served from before its first run, and can be copied without the skills' own", async () => {
  const cwd = tempDir();
  const [suite] = ["a", "b"].map((name) =>
    shellSuite({ only: "echo ok > made.txt; echo ok" }, { dir: join(cwd, "skills", name) }),
  );
  const { ask } = await startView(suite.cli, ["skills", "--no-open"], { cwd });
  for (let run = 0; run < 2; run++) await suite.cli(["run", "skills"], { cwd });
  const overview = readPageData((await ask((await ask("/")).headers.location)).text);
  expect(overview.list.rows[0].href).toBe("./../skills/a-workspace/iteration-2/report.html#case=only");
  const copy = tempDir();
  cpSync(join(cwd, "skill-up-workspace"), copy, { recursive: true });
  const { found, dead } = crawl(join(copy, "report.html"));
  const count = (name) => found.filter((file) => file.startsWith(copy) && file.endsWith(name)).length;
  expect([dead, ...["history.html", "transcript.json", "made.txt"].map(count)]).toEqual([[], 2, 2, 2]);
});

test("a folder of skills has a history, and prune keeps the runs that its overview shows", async () => {
  const cwd = tempDir();
  const [suite] = ["a", "b"].map((name) => shellSuite({ only: "echo ok" }, { dir: join(cwd, "skills", name) }));
  await suite.cli(["run", "skills"], { cwd });
  await suite.run();
  await suite.run();
  const { stdout } = await suite.cli(["prune", `${suite.root}-workspace`, "--keep", "1"]);
  expect(stdout).toMatch(/iteration-2\nDeleted 1 of 3 runs/);
  expect((await suite.cli(["history", "skills"], { cwd })).stdout).toMatch(/2 runs.*1 run/s);
});

test.each([
  ["skill-up-workspace", [], "skills/a-workspace"],
  ["out", ["--output-dir", "out"], "out/a"],
])("prune %s finds each skill's runs, and leaves no link to one that it deleted", async (top, flags, home) => {
  const cwd = tempDir();
  const [suite] = ["a", "b"].map((name) => shellSuite({ only: "echo ok" }, { dir: join(cwd, "skills", name) }));
  for (let run = 0; run < 3; run++) await suite.cli(["run", "skills", ...flags], { cwd });
  expect((await suite.cli(["prune", top, "--keep", "2"], { cwd })).all).toContain("Deleted 2 of 6 runs");
  for (const folder of [top, `${home}/iteration-2`, `${home}/iteration-3`]) {
    const { found, dead } = crawl(join(cwd, folder, "report.html"));
    expect([dead, found.length > 1]).toEqual([[], true]);
  }
});

test("a run that is resumed with other formats leaves no report of its earlier state", async () => {
  const suite = shellSuite({ a: "echo no", b: "echo ok", c: "echo ok" });
  const readVerdict = () => readPageData(readFileSync(join(suite.folder(), "report.html"), "utf8")).verdict.word;
  await suite.run("--bail", "--parallelism", "1");
  expect(readVerdict()).toBe("Incomplete");
  await suite.run("--resume", "--format", "json");
  expect(readVerdict()).toBe("Failed");
});
