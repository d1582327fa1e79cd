import { resolve } from "node:path";
import { InputError, type Problem } from "../../errors/problems.js";
import { type Fixture, isEmptyFixture, loadFixture } from "../../suite/fixture.js";
import { printProblems } from "../context.js";

/** A fixture named on the command line. Prints its warnings, and throws its errors. */
export function readFixture(path: string): Fixture {
  const file = resolve(path);
  const problems: Problem[] = [];
  const fixture = loadFixture(file, problems);
  if (fixture && !isEmptyFixture(fixture)) {
    printProblems(problems);
    return fixture;
  }
  const message = 'a fixture needs "tools", "tool_responses", "resources" or "prompts"';
  throw new InputError(fixture ? [...problems, { file, line: 1, column: 1, severity: "error", message }] : problems);
}
