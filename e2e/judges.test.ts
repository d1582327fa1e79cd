import { chmodSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { runSuite, suiteOf } from "./support/engine-suite.js";

const says = (say, more) => ({ reference: [{ shell: "echo draft > plan.txt" }, { say }], ...more });
const script = (name, more) => ({ type: "script", script_path: `evals/judges/${name}`, ...more });
const rules = (success, failure = []) => ({ type: "rule_based", success, failure });
const has = (word) => ({ output_contains: { all: [word] } });
const agent = { type: "agent_judge", criteria: ["It is polite"] };

/** Each passes if the answer is "yes" and it runs in the workspace. None is executable. */
const SH = '[ "$EVAL_FINAL_MESSAGE$EVAL_EXIT_CODE" = yes0 ] && cat plan.txt\n';
const JS =
  'console.log(fs.readFileSync("plan.txt", "utf8")); process.exit(+(process.env.EVAL_FINAL_MESSAGE !== "yes"));';
const PY = 'import os, sys\nprint(open("plan.txt").read())\nsys.exit(os.environ["EVAL_FINAL_MESSAGE"] != "yes")\n';
const SCRIPTS = {
  "plain.sh": SH,
  "windows.sh": `\uFEFF#!/bin/bash -eu\n. "$(dirname "\${BASH_SOURCE[0]}")/plain.sh"\n`.replaceAll("\n", "\r\n"),
  "no-extension": `#!/usr/bin/env python3\n${PY}`,
  "moved.py": `#!/opt/gone/bin/python\n${PY}`.replaceAll("\n", "\r\n"),
  "plain.py": PY,
  "plain.js": `const fs = require("node:fs"); ${JS}`,
  "imports.mjs": `import { fs } from "./lib.mjs"; ${JS}`,
};
const OTHER_SCRIPTS = {
  "lib.mjs": 'export * as fs from "node:fs";',
  "size.sh": 'wc -c < "$EVAL_FINAL_MESSAGE_PATH"; grep -c tool_call "$EVAL_TRANSCRIPT_PATH"',
  "no.sh": "echo out; echo err >&2; exit 3",
  "hang.sh": "sleep 600",
  "absent.sh": "#!/usr/bin/env no-such-interpreter\n",
  "check.ps1": "exit 0",
};

let run = {};
const assertions = (id) => run.cases[id].grading.assertion_results;

beforeAll(async () => {
  const scripts = Object.entries({ ...SCRIPTS, ...OTHER_SCRIPTS }).map(([name, text]) => [
    `evals/judges/${name}`,
    text,
  ]);
  const all = {
    must_contain: ["a"],
    must_contain_any: ["x", "b"],
    must_not_contain: ["c"],
    exit_code: 0,
    files_exist: ["plan.txt"],
    files_not_exist: ["other.txt"],
    golden_file: "evals/golden.txt",
    file_contains: [{ path: "plan.txt", content: "draft" }],
  };
  const cases = {
    ...Object.fromEntries(Object.keys(SCRIPTS).map((name) => [name, says("yes", { judge: script(name) })])),
    expect: says("a\nb\n", { expect: all }),
    gate: says("a\nc", { expect: all, judge: rules([has("a")], [has("z")]) }),
    forbidden: says("oops", { judge: rules([has("oops")], [has("fine"), has("oops")]) }),
    "turn-one": says("yes", { judge: rules([{ turn_response_contains: { turn: 1, contains_all: ["yes"] } }]) }),
    unchecked: says("anything"),
    huge: {
      reference: [{ shell: "head -c 300000 /dev/zero | tr '\\0' x" }, { say: "{{result}}" }],
      judge: script("size.sh"),
    },
    refuses: says("yes", { judge: script("no.sh") }),
    hangs: says("yes", { judge: script("hang.sh", { timeout_seconds: 0.2 }) }),
    absent: says("yes", { judge: script("absent.sh") }),
    powershell: says("yes", { judge: script("check.ps1") }),
    several: says("yes", {
      judges: [script("no.sh", { id: "first" }), { id: "second", ...rules([has("yes")]) }, { id: "third", ...agent }],
    }),
    "several-hang": says("yes", {
      judges: [script("no.sh", { id: "first" }), script("hang.sh", { id: "second", timeout_seconds: 0.2 })],
    }),
    "several-gated": says("no", { expect: { must_contain: ["yes"] }, judges: [script("plain.sh", { id: "first" })] }),
    model: says("yes", { expect: { must_contain: ["yes"] }, judge: agent }),
    "model-gated": says("no", { expect: { must_contain: ["yes"] }, judge: agent }),
  };
  const files = {
    ...Object.fromEntries(scripts),
    "evals/golden.txt": "\uFEFFa\r\nb\r\n",
    "bin/pwsh": '#!/bin/sh\necho "$@"',
  };
  const root = suiteOf("reference", cases, { files, cases: { parallelism: 4 } });
  for (const [name] of scripts) chmodSync(join(root, name), 0o644);
  run = await runSuite(root, [], { env: { PATH: `${join(root, "bin")}:/usr/local/bin:/usr/bin:/bin` } });
});

describe("expect and rules", () => {
  test("each key of expect is one assertion", () => {
    expect(run.cases.expect.status).toBe("PASS");
    expect(assertions("expect")).toHaveLength(8);
  });

  test("a failed expect lists every miss, and no judge runs", () => {
    const failed = assertions("gate").filter(({ passed }) => !passed);
    expect(run.cases.gate.status).toBe("FAIL");
    expect(failed).toMatchObject([
      { text: "expect.must_contain_any" },
      { text: "expect.must_not_contain" },
      { text: "expect.golden_file", expected: expect.stringContaining("at line 2") },
      { text: expect.stringMatching(/^failure: output_contains/), skipped: true },
      { text: expect.stringMatching(/^output_contains/), skipped: true },
    ]);
  });

  test("a failure rule that matches skips the success rules", () => {
    expect(run.cases.forbidden.status).toBe("FAIL");
    expect(assertions("forbidden")).toMatchObject([{ passed: true }, { passed: false }, { skipped: true }]);
  });

  test("a plain prompt is turn 1", () => expect(run.cases["turn-one"].status).toBe("PASS"));

  test("a case with no checks passes with a warning", () => {
    expect(run.cases.unchecked).toMatchObject({ status: "PASS", warnings: [expect.stringContaining("no checks")] });
  });
});

describe("script judges", () => {
  test.each(Object.keys(SCRIPTS))("%s runs with no executable bit", (name) => {
    expect(run.cases[name]).toMatchObject({ status: "PASS", grading: { assertion_results: [{ evidence: "draft" }] } });
  });

  test("a .ps1 file goes to pwsh", () => {
    expect(assertions("powershell")[0].evidence).toMatch(/^-NoProfile -NonInteractive -File \S+check.ps1$/);
  });

  test("a huge answer comes whole in a file, and the evidence says that the variable was cut", () => {
    expect(assertions("huge")).toMatchObject([{ passed: true, evidence: expect.stringMatching(/^\s*300000\n/) }]);
    expect(assertions("huge")[0].evidence).toContain("EVAL_FINAL_MESSAGE_PATH");
  });

  test("a non-zero exit or a hang is a FAIL", () => {
    expect(assertions("refuses")).toMatchObject([{ passed: false, evidence: "out\nerr" }]);
    expect([run.cases.refuses.status, run.cases.hangs.status]).toEqual(["FAIL", "FAIL"]);
  });

  test("a missing interpreter is the judge's error", () => {
    expect(run.cases.absent).toMatchObject({ error_kind: "judge", error: expect.stringContaining("no-such-interp") });
  });
});

describe("judges", () => {
  test("all run, whatever the earlier ones found", () => {
    expect(run.cases.several.status).toBe("FAIL");
    expect(run.cases.several.judge_results.map(({ status }) => status)).toEqual(["FAIL", "PASS", "SKIP"]);
    expect(assertions("several")[1]).toMatchObject({ text: "judge second (rule_based)", passed: true });
  });

  test("an ERROR outranks a FAIL", () => {
    expect(run.cases["several-hang"]).toMatchObject({ status: "ERROR", error_kind: "judge" });
  });

  test("a failed expect skips them", () => {
    expect(run.cases["several-gated"]).toMatchObject({ status: "FAIL", judge_results: [{ status: "SKIP" }] });
  });
});

test("a scripted run skips a case that needs a model, unless another check failed", () => {
  expect(run.cases.model).toMatchObject({ status: "SKIP", skip_reason: expect.stringContaining("needs a model") });
  expect(run.cases["model-gated"].status).toBe("FAIL");
});
