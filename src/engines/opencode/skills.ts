import { parseDocument } from "yaml";
import { tryTo } from "../../base/files/try-to.js";
import type { InstalledSkill } from "../../play/workspace/types.js";
import type { TrialError } from "../../store/results/trial-error.js";
import type { AskCli } from "../description.js";
import { skillFailure } from "../failures.js";
import { readHeader } from "../skill-header.js";
import type { SessionContext } from "../types.js";

const REASON =
  "OpenCode does not offer it. Its SKILL.md needs frontmatter in valid YAML, with a name and a description";

/**
 * OpenCode repairs some frontmatter and drops the other skills without a word. Its list takes a second to print,
 * so it is asked for only if a skill's frontmatter is unsound.
 */
export async function findDroppedSkill({ skills }: SessionContext, ask: AskCli): Promise<TrialError | undefined> {
  const doubtful = skills.filter((skill) => skill.discoverable && !hasSoundHeader(skill));
  if (doubtful.length === 0) return undefined;
  const listed: { name: string; description?: string }[] = JSON.parse(await ask(["debug", "skill", "--pure"]));
  const offered = listed.flatMap(({ name, description }) => (description === undefined ? [] : name));
  const dropped = doubtful.find(({ source }) => !source.names.some((name) => offered.includes(name)));
  return dropped && skillFailure(dropped, REASON);
}

/** YAML 1.1 reads dates, as OpenCode's parser does. */
function hasSoundHeader(skill: InstalledSkill): boolean {
  const document = parseDocument(readHeader(skill), { version: "1.1" });
  const header = tryTo(() => document.toJS());
  const faults = document.errors.length + document.warnings.length;
  return faults === 0 && typeof header?.name === "string" && typeof header.description === "string";
}
