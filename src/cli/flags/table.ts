// Every command, argument and flag. The parser, their types and docs/reference/flags.md all come from here.
import type { Command } from "commander";
import { MODES, TEST_STATUSES } from "../../report/analysis/types.js";
import { OVERVIEW_FORMATS, REPORT_FORMATS } from "../../store/results/formats.js";
import { DEFAULT_MARGIN } from "../../verdict/stats/verdict.js";
import { RUNTIME_KWARG } from "./go-tool.js";
import { type ArgumentValues, type CommandEntry, type FlagTable, type FlagValues, groupFlags } from "./parser.js";
import {
  AUTO,
  BUDGET,
  ENGINE,
  FORMAT_LIST,
  GRANTS,
  JSON_RESULT,
  ONE_ENGINE,
  OUTPUT,
  OUTPUT_DIR,
  PARALLELISM,
  RUNTIME,
  SPENDING,
} from "./shared.js";
import { headers, percentUpTo, positiveNumber, repeated, shard, wholeNumber } from "./values.js";

export type CommandName = keyof typeof COMMANDS;
export type Flags<Name extends CommandName> = FlagValues<(typeof COMMANDS)[Name]["flags"]>;

/** What performs a command. */
export type Action<Name extends CommandName> = (
  ...given: [...ArgumentValues<(typeof COMMANDS)[Name]["arguments"]>, Flags<Name>, Command]
) => void | Promise<void>;

export const DEFAULT_SERVER_SECONDS = 30;

const [WRITE, RUN, READ] = ["Write tests:", "Run them:", "Read the results:"];
const [IMPROVE, MCP, SET_UP] = ["Improve a skill:", "Test MCP servers:", "Set up:"];

const SUITES = ["[paths...]", "eval files, skills or folders of skills (default: the nearest skill)"] as const;
const SUITE = ["[path]", "an eval file, a skill or a folder of skills (default: the nearest skill)"] as const;
const SKILL = ["[path]", "a skill or its eval file (default: the nearest skill)"] as const;
const RUN_FOLDER = ["<run-folder>", "an iteration-N folder"] as const;
const RESULTS = "a result.json, a run or output folder, or a skill (default: the nearest skill's latest run)";
const SERVER_COMMAND = ["[command...]", "after --, the command that starts a stdio server"] as const;

const CASES = {
  "--case, --include-case-name <glob>": {
    help: "only the cases with this id, file or printed name (repeatable)",
    more: "See [Choose cases](../running.md#choose-cases)",
    parse: repeated,
  },
  "--exclude-case-name <glob>": {
    help: "leave out the cases whose id matches (repeatable)",
    more: "Exclusion wins",
    parse: repeated,
  },
} as const satisfies FlagTable;

const JSON_RUN = {
  "--json": {
    ...JSON_RESULT["--json"],
    more: "That is `result.json`, or `summary.json` for several skills or engines, or `null` if neither was written",
  },
} as const satisfies FlagTable;

const RUNS_DIR = { "--output-dir <dir>": { help: "the folder of runs, if `run` was given one" } } as const;

const OUTPUT_FILE = {
  "--json": {
    ...JSON_RESULT["--json"],
    more: "The same as `--format json`",
    conflicts: ["format"],
  },
  "--output <file>": {
    help: "write the report there, not to stdout",
    more: "Without `--format`, the file's extension chooses it",
  },
} as const satisfies FlagTable;

const TRUST_SERVER = {
  "--trust": {
    help: "start the server that a scenario or a project's config names, with no question",
    more: "See [Testing MCP servers](../testing-mcp-servers.md)",
  },
} as const satisfies FlagTable;

const REAL_SERVER = {
  "--url <url>": {
    help: "a running server: http(s):// or ws(s)://",
    more: "With neither this nor a command, the server is the config file's `mcp.server`",
  },
  "--header <name: value>": {
    help: "a header for --url; ${VAR} is expanded (repeatable)",
    parse: headers,
    needs: "url",
  },
  "--timeout <seconds>": {
    help: `how long to wait for each answer (default: ${DEFAULT_SERVER_SECONDS})`,
    parse: positiveNumber,
  },
  ...TRUST_SERVER,
} as const satisfies FlagTable;

export type ServerFlags = FlagValues<typeof REAL_SERVER>;
export type ExperimentFlags = Flags<"ablate"> & Flags<"improve">;

function listExperimentFlags(repeatHelp: string) {
  return {
    ...AUTO,
    ...CASES,
    ...groupFlags("Engine:", {
      ...ENGINE,
      "--offline": { help: "have a local script dictate each case's reference steps to the real CLI" },
    }),
    ...groupFlags("Repeats and budgets:", {
      "--repeat <n>": { ...BUDGET["--repeat <n>"], help: repeatHelp },
      ...SPENDING,
      "--dry-run": { help: "say what it may cost, and run nothing" },
      "--resume": { help: "go on with the latest one that stopped" },
    }),
    ...groupFlags("Output:", { ...JSON_RESULT, ...OUTPUT_DIR }),
  };
}

export const COMMANDS = {
  new: {
    heading: WRITE,
    description: "Write a starter suite, and a SKILL.md if there is no skill or plugin.",
    arguments: [["<skill-dir>", ""]],
    flags: {
      "--draft": { help: "have your agent write cases, mocks and trigger queries from SKILL.md" },
      "--from-session <file|last>": {
        help: "draft a case from a Claude Code or Codex session: its .jsonl file, or your latest",
        more: "See [Let skill-up draft cases](../suites.md#let-skill-up-draft-cases). `CLAUDE_CONFIG_DIR` and `CODEX_HOME` move the folders that are searched. A log may have 256 MiB",
        conflicts: ["draft"],
      },
      "--output-dir <dir>": { help: "with --draft: where the agent's transcript is kept" },
      ...ENGINE,
      ...groupFlags("Budgets, with --draft:", SPENDING),
    },
    examples: ["skill-up new my-skill", "skill-up new my-skill --from-session last"],
  },
  validate: {
    heading: WRITE,
    description: "Check a suite and the files that it names, without running it.",
    arguments: [SUITES],
    flags: {
      ...AUTO,
      "--strict": { help: "make every warning an error" },
      "--skill <dir>": {
        help: "check the SKILL.md and cited files of a skill, or of a folder of skills",
        more: "See [what is checked](suite-files.md#what-validate---skill-checks)",
      },
      "--uncited": { help: "with --skill: also list the files that nothing cites" },
    },
    examples: ["skill-up validate my-skill --strict"],
  },
  "list-cases": {
    heading: WRITE,
    description: "List a suite's cases, without checking them.",
    arguments: [SUITES],
    flags: { ...AUTO, ...JSON_RESULT },
    examples: ["skill-up list-cases my-skill --json"],
  },
  audit: {
    heading: WRITE,
    description: "Test the tests, with no model: find checks that a lazy agent passes or a correct one fails.",
    arguments: [SUITE],
    flags: { ...CASES, ...RUNTIME, ...PARALLELISM, ...GRANTS, ...AUTO, ...JSON_RESULT },
    examples: ["skill-up audit my-skill"],
  },
  calibrate: {
    heading: WRITE,
    description:
      "Run today's judges on the trials that you labelled in view, and count their false passes and false fails.",
    arguments: [["[path]", "an eval file or a skill (default: the nearest skill)"]],
    flags: { ...groupFlags("Engine:", { ...ENGINE, ...SPENDING }), ...groupFlags("Output:", JSON_RESULT) },
    examples: ["skill-up calibrate my-skill --max-cost 2"],
  },
  shell: {
    heading: WRITE,
    description: "Open a shell, or the agent itself, in a case's workspace with its mocks live.",
    arguments: [["<case>", "a case's id, file or printed name"], SUITE],
    flags: {
      "--agent": {
        help: "start the engine's CLI in place of a shell",
        more: "Approvals are off, except on OpenCode. The CLI has a new config folder, so it may ask its questions for new users",
      },
      "--scaffold": { help: "run the scaffold script of a claude plugin eval case" },
      "--no-delete": { help: "keep the workspace" },
      ...ONE_ENGINE,
    },
    examples: ["skill-up shell open-project my-skill --agent"],
  },
  import: {
    heading: WRITE,
    description: "Convert an evals.json or a claude plugin eval suite into eval.yaml and case files.",
    arguments: [["<path>", "an evals.json, or a plugin or skill"]],
    flags: {
      ...GRANTS,
      "--baseline": { help: "have the new suite run each case without the skill too" },
      "--output <dir>": { help: "where to write (default: beside the input)" },
    },
    examples: ["skill-up import my-skill/evals/evals.json"],
  },
  reference: {
    heading: WRITE,
    description: "Write what a passing trial did into its case's file, as the reference steps.",
    arguments: [RUN_FOLDER, ["<case>", "the case's id"]],
    flags: {
      "--trial <n>": { help: "this trial (default: the first that passed)", parse: wholeNumber(1, 100_000) },
      "--force": { help: "replace the reference that the case has" },
      "--print": { help: "print the steps, and change no file", conflicts: ["force"] },
    },
    examples: ["skill-up reference my-skill-workspace/iteration-3 open-project"],
  },
  run: {
    heading: RUN,
    description: "Run a skill's cases on an agent, grade them and write reports.",
    arguments: [["[paths...]", "eval files, case files, skills or folders of skills (default: the nearest skill)"]],
    flags: {
      ...groupFlags("Cases:", {
        ...AUTO,
        ...CASES,
        "--tag <tag>": { help: "run only the cases that have one of these tags (repeatable)", parse: repeated },
        "--strict": { help: "make every warning about the suite an error" },
        "--dry-run": {
          help: "check the suite, list the cases with their likely cost, and run nothing",
          more: "With `--changed`, `--resume` or `--shard`, it lists only those that would run",
          conflicts: ["eventLog", "watch"],
        },
        ...GRANTS,
      }),
      ...groupFlags("Engine:", {
        ...ENGINE,
        "--matrix <engine[:model],...>": {
          help: "run every skill on each of these, in place of the suite's matrix",
          more: "An entry may end in an effort, as in `codex@high`. See [Engines](../engines.md#compare-engines-and-models)",
          parse: repeated,
          conflicts: ["engine", "model"],
        },
        "--offline": { help: "have a local script dictate each case's reference steps to the real CLI; needs no key" },
        ...RUNTIME_KWARG,
        "--workspace <dir>": {
          help: "run every case in this directory, which is never deleted",
          more: "It needs parallelism 1 and no baseline",
        },
        "--no-delete": { help: "keep the workspaces" },
        "--cleanup-sessions": { help: "delete the agent's own record of each session" },
        "--no-cleanup-sessions": { help: "keep it, whatever the suite says" },
        "--record-mcp <dir>": { help: "write fixtures that replay the real MCP servers" },
      }),
      ...groupFlags("Repeats and budgets:", {
        ...BUDGET,
        "--iteration <n>": { help: "make n runs, one after the other", parse: wholeNumber(0, 1000) },
      }),
      ...groupFlags("Comparing:", {
        "--baseline": { help: "also run each case without the skill" },
        "--against <ref|dir>": {
          help: "also run the skill as it was at a git ref or is in a folder, and gate on the change",
        },
        "--adaptive": {
          help: "run in rounds, as is the default, also with --repeat, which is then the most rounds (10)",
          more: "See [Did it change?](../did-it-change.md#choose-how-many-trials)",
          conflicts: ["shard"],
          needs: "against",
        },
        "--confirm [n]": {
          help: "run at least n fresh trials a side of every case that fell",
          preset: "5",
          parse: wholeNumber(1, 1000),
          needs: "against",
        },
        "--margin <points>": {
          help: `the drop in pass rate that unchanged must rule out (default: ${DEFAULT_MARGIN})`,
          parse: percentUpTo(100),
          needs: "against",
        },
        "--accept-case-edits": {
          help: "gate on today's cases alone, and do not also play the changed or deleted ones as they were",
          needs: "against",
        },
      }),
      ...groupFlags("Paying once:", {
        "--resume": {
          help: "go on with the latest run",
          more: "A run that had `--workspace` needs that flag again",
          conflicts: ["onlyFailed", "changed", "watch"],
        },
        "--only-failed": {
          help: "run the cases whose last result was a failure",
          more: "It leaves out unfinished trials, which `--changed` runs. If only a scripted run failed, the cases run scripted again, so that nothing is billed by surprise",
          conflicts: ["changed", "watch"],
        },
        "--stop-early": {
          help: "end a trial once no later step could change its checks",
          more: "See [Stop a trial early](../running.md#stop-a-trial-early)",
          conflicts: ["record", "replay"],
        },
        "--record": {
          help: "store the model's replies of each trial in evals/recordings",
          more: "See [Record and replay](../without-a-model.md#record-and-replay)",
          conflicts: ["offline", "replay", "watch"],
        },
        "--replay": {
          help: "run the real CLI and tools on the recorded replies; needs no key",
          conflicts: ["offline", "baseline", "against"],
        },
        "--allow-stale": {
          help: "with --replay: skip and list the cases that need a live run, and do not fail for them",
          needs: "replay",
        },
        "--changed": {
          help: "run only the cases whose inputs changed, and carry the others over",
          more: "A case whose checks alone changed is graded again",
        },
        "--since <ref>": { help: "run only the skills whose inputs differ from this git ref" },
        "--require-suite": {
          help: "in a folder of skills: fail if one has no suite; with --since, only a touched one",
        },
        "--watch": { help: "run what changed on each save" },
        "--shard <i/n>": { help: "run one part of the trials; merge joins the parts", parse: shard },
        "--timings <result.json>": {
          help: "balance the shards by the durations of this run, or of this output folder",
          needs: "shard",
        },
      }),
      ...groupFlags("Output:", {
        ...OUTPUT,
        "--json": { ...JSON_RUN["--json"], conflicts: ["dryRun", "watch", "iteration"] },
        "--open": { help: "then open the HTML report in a browser", more: "With `--watch`, only the first" },
        "--event-log <file>": { help: "write progress events as JSON lines" },
        "--event-attribute <key=value>": {
          help: "add this to each event (repeatable)",
          parse: repeated,
          needs: "eventLog",
        },
      }),
    },
    common:
      `--include-case-name --tag --dry-run --engine --model --effort --matrix --offline --runtime --trust --parallelism
      --repeat --max-cost --stop-early --baseline --against --resume --only-failed --record --replay --changed --since
      --watch --format --output-dir --verbose --json --open`.split(/\s+/),
    examples: [
      "skill-up run my-skill --engine codex --parallelism 4 --repeat 3",
      "skill-up run skills --matrix claude_code:sonnet,codex --since main",
    ],
  },
  trigger: {
    heading: RUN,
    description: "Test whether a skill fires on the queries that should use it, and only on those.",
    arguments: [
      [
        "[queries]",
        "a JSON file of [{query, should_trigger}], a skill or a folder of skills (default: the nearest skill)",
      ],
    ],
    flags: {
      "--skill <dir>": { help: "the skill to test (default: the nearest above the queries, or here)" },
      "--neighbour <dir>": {
        help: "a skill, plugin, folder of skills or glob to install beside it, to compete (repeatable)",
        more: "Quote a glob",
        parse: repeated,
      },
      "--since <ref>": { help: "run only the queries that the changes since this git ref can affect" },
      "--dry-run": { help: "print a line for each skill or folder whose queries would run, and run nothing" },
      "--timeout <seconds>": { help: "for each trial", parse: wholeNumber(1, 86_400), default: 120 },
      "--resume": { help: "go on with the latest trigger test; give the same flags" },
      "--no-delete": { help: "keep the workspaces" },
      ...ENGINE,
      ...BUDGET,
      ...groupFlags("Output:", { ...OUTPUT, ...JSON_RUN }),
    },
    examples: ["skill-up trigger my-skill/evals/triggers.json --neighbour other-skill --parallelism 4"],
  },
  regrade: {
    heading: RUN,
    description:
      "Apply today's checks and judges to a stored run, without running the agent. The engine flags are for judges.",
    arguments: [RUN_FOLDER, ["[path]", "the skill or eval file, if it has moved"]],
    flags: {
      ...CASES,
      ...groupFlags("Engine:", { ...ENGINE, ...SPENDING }),
      ...groupFlags("Output:", {
        ...OUTPUT,
        "--output-dir <dir>": { help: "where the new run goes (default: beside the old one)" },
        ...JSON_RESULT,
      }),
    },
    examples: ["skill-up regrade my-skill-workspace/iteration-3"],
  },
  merge: {
    heading: RUN,
    description: "Join the shards of a run, a folder of skills or a matrix. It exits as the whole would have.",
    arguments: [["<folders...>", "each shard's output folder, or its iteration-N folder"]],
    flags: {
      "--output-dir <dir>": { help: "where the new runs go", required: true },
      "--format <format>": { help: `${REPORT_FORMATS.join(", ")} (repeatable; default: the suite's)`, ...FORMAT_LIST },
      ...JSON_RUN,
    },
    examples: ["skill-up merge shards/* --output-dir merged"],
  },
  view: {
    heading: READ,
    description: "Serve the results on loopback, follow a run as it goes, and label trials to check the judges.",
    arguments: [["[dir]", RESULTS]],
    flags: {
      "--port <n>": { help: "the port on 127.0.0.1 (default: any free one)", parse: wholeNumber(0, 65_535) },
      "--label": {
        help: "begin at the page for labelling trials, which hides the judges' verdicts",
        more: "See [Judges and scores](../judges.md)",
      },
      "--no-open": { help: "only print the address" },
    },
    examples: ["skill-up view my-skill --port 8080 --no-open"],
  },
  report: {
    heading: READ,
    description: "Write reports from stored results, the Go skill-up's too.",
    arguments: [["[run]", RESULTS]],
    flags: {
      "--format <format>": {
        help: `${REPORT_FORMATS.join(", ")} (repeatable; default: json; for a summary: ${OVERVIEW_FORMATS.join(", ")})`,
        ...FORMAT_LIST,
      },
      "--output-dir <dir>": { help: "where the reports go (default: beside the result)" },
      "--github": {
        help: "print a GitHub Actions annotation for each failing case",
        more: "A case that passed with a failed check gets one too",
      },
    },
    examples: ["skill-up report my-skill-workspace/iteration-2 --format markdown"],
  },
  compare: {
    heading: READ,
    description: "Compare runs: verdict, changed cases, time, tokens and cost.",
    arguments: [
      [
        "[runs...]",
        "runs or output folders, the baseline first; or one skill or output folder, for its latest two runs",
      ],
    ],
    flags: {
      "--format <format>": {
        help: "the report's format",
        choices: ["text", "json", "html", "markdown"],
        default: "text",
      },
      ...OUTPUT_FILE,
      "--output-dir <dir>": { help: "take the latest two runs from this folder" },
      "--baseline-label <label>": { help: "a name for the first run" },
      "--candidate-label <label>": { help: "a name for each later run (repeatable)", parse: repeated },
      "--gate": {
        help: "exit 1 if the verdict is regressed, a run is partial or a case could not be tested",
        more: "See [Compare stored runs](../did-it-change.md#compare-stored-runs)",
      },
      "--margin <points>": {
        help: "the drop in pass rate that unchanged must rule out",
        parse: percentUpTo(100),
        default: DEFAULT_MARGIN,
      },
      "--fail-on-regression": { help: "exit 1 if any case passed and no longer does, even by chance" },
      "--max-token-increase-percent <n>": { help: "exit 1 if total tokens grew by more", parse: percentUpTo(Infinity) },
      "--max-duration-increase-percent <n>": {
        help: "exit 1 if agent time grew by more, or a case newly timed out",
        parse: percentUpTo(Infinity),
      },
    },
    examples: ["skill-up compare my-skill-workspace/iteration-1 my-skill-workspace/iteration-2 --gate"],
  },
  history: {
    heading: READ,
    description: "Show pass rate and duration across a skill's stored runs, and its flaky cases.",
    arguments: [["[path]", "a skill, its eval file or an output folder (default: search upward)"]],
    flags: {
      "--format <format>": { help: "a table, data or charts", choices: ["text", "json", "html"], default: "text" },
      ...OUTPUT_FILE,
      ...RUNS_DIR,
    },
    examples: ["skill-up history my-skill --format html --output history.html"],
  },
  prune: {
    heading: READ,
    description: "Delete old runs. Those that --changed, --resume or the overview still need are kept.",
    arguments: [["[dir]", "an output folder"]],
    flags: {
      "--keep <n>": {
        help: "how many of each suite's latest runs to keep",
        parse: wholeNumber(1, 100_000),
        default: 10,
      },
      "--prepared": {
        help: "delete the workspaces that environment.prepare has cached, but none that is in use",
        more: "See [Real projects](../real-projects.md#the-cache)",
      },
      "--dry-run": { help: "list what would go, and delete nothing" },
    },
    examples: ["skill-up prune results --keep 30", "skill-up prune --prepared"],
  },
  analyze: {
    heading: READ,
    description: "Print a run folder, Allure results or an Allure report as JSON of at most 50 KB, for an agent.",
    arguments: [
      [
        "[dir]",
        "a run folder, an output folder, allure-results or allure-report (default: the nearest skill's latest run)",
      ],
    ],
    flags: {
      "--mode <mode>": { help: "how much to show", choices: MODES, default: "summary" },
      "--status <status>": { help: "list only the tests with this status", choices: TEST_STATUSES },
    },
    examples: ["skill-up analyze my-skill-workspace/iteration-3 --mode compact"],
  },
  coverage: {
    heading: IMPROVE,
    description: "Show which of a skill's files its stored trials read or ran, and what each part costs in tokens.",
    arguments: [SKILL],
    flags: { ...RUNS_DIR, ...JSON_RESULT },
    examples: ["skill-up coverage my-skill"],
  },
  ablate: {
    heading: IMPROVE,
    description: "Run a skill without each of its sections or files, to find those that its cases do not need.",
    arguments: [SKILL],
    flags: {
      "--files": { help: "leave out each file, and not each section of SKILL.md" },
      "--margin <points>": {
        help: `the drop in pass rate that removable must rule out (default: ${DEFAULT_MARGIN})`,
        parse: percentUpTo(100),
      },
      ...listExperimentFlags("trials of each case, for each part (default: 5)"),
    },
    examples: ["skill-up ablate my-skill --parallelism 4 --max-cost 20"],
  },
  improve: {
    heading: IMPROVE,
    description: "Have an editor change a copy of a skill, and keep the edit only if held-out cases show a gain.",
    arguments: [SKILL],
    flags: {
      "--editor <command>": {
        help: "a program that edits the copy, in place of the agent; $SKILL_UP_FEEDBACK has the failures",
      },
      "--rounds <n>": { help: "the most edits to try (default: 3)", parse: wholeNumber(1, 100) },
      "--seed <n>": {
        help: "chooses the held-out cases, unless some have the tag holdout (default: 1)",
        parse: wholeNumber(0, 2 ** 32),
      },
      "--write": { help: "apply an edit that is shown to help to the skill's own files" },
      "--description [queries]": {
        help: "edit the description alone, on trigger queries",
        conflicts: ["includeCaseName", "excludeCaseName", "auto"],
      },
      "--neighbour <dir>": {
        help: "with --description: other skills to install beside it (repeatable)",
        parse: repeated,
        needs: "description",
      },
      ...listExperimentFlags("trials a side of each held-out case (default: 3)"),
    },
    examples: ["skill-up improve my-skill --parallelism 4 --max-cost 20"],
  },
  "mcp mock": {
    heading: MCP,
    description: "Serve a fixture to any MCP client, over stdio or http.",
    arguments: [["<fixture>", "a fixture file"]],
    flags: {
      "--http <port>": {
        help: "serve streamable http on 127.0.0.1; 0 is any free port",
        parse: wholeNumber(0, 65_535),
      },
    },
    examples: ["skill-up mcp mock evals/fixtures/tracker.yaml --http 8080"],
  },
  "mcp snapshot": {
    heading: MCP,
    description: "Write a fixture with a real server's tool names, descriptions and schemas. No tool is called.",
    usage: "--output <fixture> [options] (-- <command...> | --url <url>)",
    arguments: [SERVER_COMMAND],
    flags: {
      "--output <fixture>": { help: "the file to write", required: true },
      "--force": { help: "replace the file if it exists" },
      ...REAL_SERVER,
    },
    examples: ["skill-up mcp snapshot --output evals/fixtures/tracker.yaml -- node server.js"],
  },
  "mcp check": {
    heading: MCP,
    description: "Report where a fixture has drifted from the real server, and exit 1 if it has. No tool is called.",
    usage: "<fixture> [options] (-- <command...> | --url <url>)",
    arguments: [["<fixture>", "a fixture file"], SERVER_COMMAND],
    flags: REAL_SERVER,
    examples: ["skill-up mcp check evals/fixtures/tracker.yaml -- node server.js"],
  },
  "mcp test": {
    heading: MCP,
    description: "Test an MCP server with the steps and assertions of scenario files. No agent takes part.",
    arguments: [["<scenario.yaml...>", "scenario files"]],
    flags: {
      "--output-dir <dir>": { help: "where the run's iteration-N folder goes", default: "scenarios-workspace" },
      ...TRUST_SERVER,
    },
    examples: ["skill-up mcp test scenarios/*.yaml"],
  },
  "mcp serve": {
    heading: MCP,
    description: "Serve run results and Allure reports to an agent, as a stdio MCP server.",
    arguments: [],
    flags: {},
    examples: ["claude mcp add skill-up -- skill-up mcp serve"],
  },
  doctor: {
    heading: SET_UP,
    description: "Check the engines, credentials, sandbox and MCP servers that a run needs. No model is called.",
    arguments: [
      ["[path]", "an eval file, a skill or a folder of skills (default: the nearest skill, or this machine)"],
    ],
    flags: RUNTIME,
    examples: ["skill-up doctor my-skill"],
  },
  init: {
    heading: SET_UP,
    description: "Write a user config file: a template, or a checked copy of --config <file>.",
    arguments: [],
    flags: {
      "--local": { help: "write ./.skill-up.yaml, not the user's file" },
      "--print": { help: "print it and write nothing" },
      "--force": { help: "overwrite an existing file" },
    },
    examples: ["skill-up init --local"],
  },
} as const satisfies Record<string, CommandEntry>;

/** The commands that help lists first, in the order in which a user meets them. */
export const DAILY: CommandName[] = ["new", "validate", "run", "view", "compare", "trigger", "improve", "doctor"];

/** The first words of the commands that have two. */
export const GROUPS: Record<string, CommandEntry> = {
  mcp: {
    description: "Mock, snapshot, check and test MCP servers.",
    arguments: [],
    flags: {},
    examples: ["skill-up mcp mock evals/fixtures/tracker.yaml"],
  },
};

export const PROGRAM = {
  description: "Test Agent Skills on real agent CLIs, with mocked or real MCP servers.",
  arguments: [],
  flags: {
    "--config <file>": {
      help: "a user config file, read after the usual ones",
      more: "See [Config files](settings.md#config-files)",
    },
  },
  examples: ["skill-up new my-skill && skill-up run my-skill --engine reference"],
} as const satisfies CommandEntry;
