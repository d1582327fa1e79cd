import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import { beforeAll, describe, expect, test } from "vitest";
import { skillMd, tempDir, writeTree } from "./support/cli.js";
import { shellSuite } from "./support/shell-suite.js";
import { markedSleep } from "./support/survivors.js";

const prompt = (script, more = {}) => ({ input: { prompt: script }, ...more });
const filesIn = (cwd) => globSync("**", { cwd, dot: true }).sort();
const DIFF = "--- a/app.txt\n+++ b/app.txt\n@@ -1 +1 @@\n-from files\n+patched\n";

describe("the agent finds", () => {
  const server = markedSleep();
  const fixture = { repo_fixture: "evals/fixtures/repo" };
  const git = { init: true, checkout: "topic", remotes: [{ name: "origin", url: "https://example.invalid/x.git" }] };
  const suite = shellSuite(
    {
      skills: prompt("find .agents elsewhere -type f | sort; .agents/skills/demo/scripts/go.sh"),
      env: prompt('echo "$LITERAL $SKILL_UP_VARIANT"; cat set-up.txt; kill -0 $(cat pid) && echo alive'),
      files: prompt("cat app.txt .hidden 'a b/é.txt' link; ./run.sh", {
        context: { ...fixture, files: { "app.txt": "from files\n", "a b/é.txt": "${HOME} {{x}}\n" } },
      }),
      git: prompt(
        "git commit -q --allow-empty -m x; git branch --show-current; git remote get-url origin; cat app.txt",
        {
          context: { files: { "app.txt": "from files\n" }, git: { ...git, apply_diff: "evals/fixtures/change.diff" } },
        },
      ),
      "no-git": prompt("git rev-parse --git-dir 2>/dev/null || echo none"),
      "bare-diff": prompt("cat app.txt", {
        context: { files: { "app.txt": "from files\n" }, git: { apply_diff: "evals/fixtures/change.diff" } },
      }),
      "bad-diff": prompt("echo never", {
        context: { ...fixture, git: { init: true, apply_diff: "evals/fixtures/change.diff" } },
      }),
      collects: prompt("mkdir -p out/deep; touch out/deep/a.md out/b.txt c.log; git init -q; exit 3", {
        collect_artifacts: ["**/*.md", "**/HEAD", "./out/b.txt"],
      }),
    },
    {
      settings: {
        environment: {
          type: "none",
          env: { LITERAL: "$HOME" },
          setup_steps: [
            { run: '[[ -d . ]] && echo "set up $LITERAL" > set-up.txt' },
            { run: `${server.command} & echo $! > pid` },
          ],
        },
        skills: [
          { source: "local_path", path: ".", include: ["SKILL.md", "scripts", "evals/**"], exclude: ["**/*.tmp"] },
          { source: "local_path", path: "helper", target: "elsewhere/helper", exclude: ["notes/"] },
        ],
        cases: { parallelism: 8, defaults: { collect_artifacts: ["*.log"] } },
      },
      files: {
        "scripts/go.sh": "#!/bin/sh\necho went\n",
        "scripts/junk.tmp": "",
        "helper/SKILL.md": skillMd("helper"),
        "helper/notes/a.md": "",
        "helper/evals/answers.txt": "",
        "evals/fixtures/repo/app.txt": "from the fixture\n",
        "evals/fixtures/repo/.hidden": "hidden\n",
        "evals/fixtures/repo/run.sh": "#!/bin/sh\necho ran\n",
        "evals/fixtures/change.diff": DIFF,
      },
    },
  );
  const one = (id) => suite.result().case_results.find(({ case_id }) => case_id === id);
  beforeAll(async () => {
    symlinkSync(".hidden", join(suite.root, "evals/fixtures/repo/link"));
    symlinkSync("../evals/eval.yaml", join(suite.root, "scripts/peek.yaml"));
    const { exitCode, all } = await suite.run();
    expect(exitCode, all).toBe(1);
  });

  test.each([
    [
      "skills",
      [".agents/skills/demo/SKILL.md", ".agents/skills/demo/scripts/go.sh", "elsewhere/helper/SKILL.md", "went"],
    ],
    ["env", ["$HOME with_skill", "set up $HOME", "alive"]],
    ["files", ["from files", "hidden", "${HOME} {{x}}", "hidden", "ran"]],
    ["git", ["topic", "https://example.invalid/x.git", "patched"]],
    ["no-git", ["none"]],
    ["bare-diff", ["patched"]],
  ])("%s", (id, lines) => {
    expect(one(id).response?.split("\n"), one(id).error).toEqual(lines);
  });

  test("nothing, if a diff does not apply", () => {
    expect(one("bad-diff")).toMatchObject({ error_kind: "setup", error: expect.stringContaining("does not apply") });
    expect(suite.calls()).not.toContain("bad-diff");
  });

  test("its artifacts are collected even after it failed, and the servers of set-up end with it", () => {
    const collected = filesIn(join(suite.folder(), "collects/with_skill/outputs/workspace"));
    expect(collected.filter((path) => !path.endsWith("SKILL.md"))).toEqual(["c.log", "out/b.txt", "out/deep/a.md"]);
    expect(server.running()).toEqual([]);
  });
});

test("SKILL_UP_BASH runs the setup steps, and one that fails stops the case", async () => {
  const suite = shellSuite(
    { a: "echo ok" },
    { settings: { environment: { type: "none", setup_steps: [{ run: "step" }] } } },
  );
  const bash = join(writeTree({ bash: '#!/bin/sh\necho "my bash got $*" >&2; exit 5\n' }), "bash");
  const errorWith = async (SKILL_UP_BASH, iteration) => {
    await suite.cli(["run", suite.root], { env: { SKILL_UP_BASH } });
    return suite.result(iteration).case_results[0].error;
  };
  expect(await errorWith(bash, 1)).toBe('setup step "step" exited with code 5: my bash got -c step');
  expect(await errorWith(`${bash}2`, 2)).toMatch(/^SKILL_UP_BASH is .* not a program$/);
  expect(suite.calls()).toEqual([]);
});

test("--no-delete keeps the workspace and no other folder, and says where it is", async () => {
  const [suite, TMPDIR] = [shellSuite({ a: "echo made > made.txt; echo ok" }), tempDir()];
  const { all } = await suite.cli(["run", suite.root, "--no-delete"], { env: { TMPDIR } });
  const [{ workspace }] = suite.result().case_results;
  expect(readFileSync(join(workspace, "made.txt"), "utf8")).toBe("made\n");
  expect(all).toContain(workspace);
  expect(readdirSync(TMPDIR)).toHaveLength(1);
});

test("--workspace keeps the user's files and the agent's, and none of the runner's", async () => {
  const own = writeTree({ "mine.txt": "ok", ".agents/notes.md": "" });
  const suite = shellSuite({ a: "cat mine.txt .agents/skills/demo/SKILL.md; touch made.txt" });
  const { exitCode, all } = await suite.run("--workspace", own);
  expect(exitCode, all).toBe(0);
  expect(filesIn(own)).toEqual([".agents/notes.md", "made.txt", "mine.txt"]);
  expect(existsSync(join(own, ".agents/skills"))).toBe(false);
});

test("results kept inside the skill are not installed with it", async () => {
  const suite = shellSuite({ a: "ls .agents/skills/demo" });
  await suite.run("--output-dir", join(suite.root, "results"));
  expect(readFileSync(join(suite.root, "results/iteration-1/a/with_skill/outputs/response.md"), "utf8")).toBe(
    "SKILL.md\n",
  );
});
