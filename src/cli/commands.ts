import type { Command } from "commander";

type Load = () => Promise<{ define(command: Command): void }>;

/** By the heading that help lists them under. Each file's `define` adds the description, flags, example and action. */
export const COMMANDS: Record<string, Record<string, Load>> = {
  "Write tests:": {
    new: () => import("./new.js"),
    validate: () => import("./validate.js"),
    "list-cases": () => import("./list-cases.js"),
    audit: () => import("./audit.js"),
    calibrate: () => import("./calibrate.js"),
    shell: () => import("./shell.js"),
    import: () => import("./import.js"),
    reference: () => import("./reference.js"),
  },
  "Run them:": {
    run: () => import("./run.js"),
    trigger: () => import("./trigger.js"),
    regrade: () => import("./regrade.js"),
    merge: () => import("./merge.js"),
  },
  "Read the results:": {
    view: () => import("./view.js"),
    report: () => import("./report.js"),
    compare: () => import("./compare.js"),
    history: () => import("./history.js"),
    analyze: () => import("./analyze.js"),
  },
  "Improve a skill:": {
    coverage: () => import("./coverage.js"),
    ablate: () => import("./ablate.js"),
    improve: () => import("./improve.js"),
  },
  "Test MCP servers:": {
    "mcp mock": () => import("./mcp/mock.js"),
    "mcp snapshot": () => import("./mcp/snapshot.js"),
    "mcp check": () => import("./mcp/check.js"),
    "mcp test": () => import("./mcp/test.js"),
    "mcp serve": () => import("./mcp/serve.js"),
  },
  "Set up:": {
    doctor: () => import("./doctor.js"),
    init: () => import("./init.js"),
    debug: () => import("./debug.js"),
  },
};

/** Unsupported commands, which only print their replacement. Help leaves them out. */
export const HIDDEN = ["debug"];

export const GROUPS: Record<string, { description: string; example: string }> = {
  mcp: {
    description: "Mock, snapshot, check and test MCP servers.",
    example: "skill-up mcp mock evals/fixtures/tracker.yaml",
  },
};
