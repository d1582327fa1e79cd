import { printable } from "./printable.js";

/** GitHub Actions obeys a line that starts with `::`, and `##[` anywhere. Azure and TeamCity obey `##vso[` and `##teamcity[`. */
const BEFORE_CI_COMMAND = /^[^\S\n]*(?=::)|##(?:vso|teamcity)?(?=\[)/gim;

/** Text for a log in which a backslash breaks every command to a CI system. Colours stay. */
export function withoutCiCommands(text: string): string {
  return text.replace(BEFORE_CI_COMMAND, "$&\\");
}

/** Users' and agents' text, safe to print on a terminal and in a CI log. */
export function inert(text: string): string {
  return withoutCiCommands(printable(text));
}
