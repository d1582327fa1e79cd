// Prints a failed run's log, and what the flake tracker knows of its test.
import { execFileSync } from "node:child_process";

const log = execFileSync("gh", ["run", "view", process.argv[2], "--log-failed"], { encoding: "utf8" });
const test = /^FAIL (\S+)/m.exec(log)?.[1] ?? "";
const response = await fetch(`${process.env.FLAKES_URL}/tests?${new URLSearchParams({ name: test })}`);
console.log(`${log}\nFlake tracker (${response.status}): ${await response.text()}`);
