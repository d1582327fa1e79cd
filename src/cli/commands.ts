import type { Command } from "commander";

/** Each file's `define` adds the description, flags, example and action. Help lists them in this order. */
export const COMMANDS: Record<string, () => Promise<{ define(command: Command): void }>> = {
  // Running
  run: () => import("./run.js"),
  trigger: () => import("./trigger.js"),
  shell: () => import("./shell.js"),
  audit: () => import("./audit.js"),
  regrade: () => import("./regrade.js"),
  merge: () => import("./merge.js"),
  // Better skills
  coverage: () => import("./coverage.js"),
  ablate: () => import("./ablate.js"),
  improve: () => import("./improve.js"),
  // Suites
  new: () => import("./new.js"),
  validate: () => import("./validate.js"),
  "list-cases": () => import("./list-cases.js"),
  import: () => import("./import.js"),
  reference: () => import("./reference.js"),
  // Results
  report: () => import("./report.js"),
  view: () => import("./view.js"),
  compare: () => import("./compare.js"),
  history: () => import("./history.js"),
  analyze: () => import("./analyze.js"),
  // MCP
  "mcp mock": () => import("./mcp/mock.js"),
  "mcp snapshot": () => import("./mcp/snapshot.js"),
  "mcp check": () => import("./mcp/check.js"),
  "mcp test": () => import("./mcp/test.js"),
  "mcp serve": () => import("./mcp/serve.js"),
  // Set-up
  doctor: () => import("./doctor.js"),
  init: () => import("./init.js"),
  debug: () => import("./debug.js"),
};

export const GROUPS: Record<string, { description: string; example: string }> = {
  mcp: {
    description: "Mock, snapshot, check and test MCP servers.",
    example: "skill-up mcp mock evals/fixtures/tracker.yaml",
  },
};
