import { stringify } from "yaml";
import { isValues, mapStrings, type Values } from "../../base/json/values.js";
import { quoteRegex } from "../../base/patterns/regex.js";
import { REDACTED } from "../../base/secrets/redactor.js";
import { oneLine } from "../../base/text/printable.js";
import type { SavedSession, SavedTurn } from "../../engines/saved-session.js";
import { quoted } from "../../model/recording/places.js";
import { mcpToolName } from "../../store/results/transcript.js";
import { TURN_VARIABLE } from "../../suite/variables.js";
import { playTurns, type SessionCall } from "./calls.js";
import { listOutputs, mayWrite } from "./effects.js";
import { type Context, listMentions, readDisk, rebuildContext } from "./files.js";
import { listOutsideCommands, mockCommands, mockServers, type OutsideCommand } from "./mocks.js";
import { createPrivacy, isKeyFile, type Privacy } from "./privacy.js";
import { type DraftStep, listSteps, type Steps } from "./steps.js";

const SKIP = "A draft from a session. Say what should have happened, then remove this line.";
/** It fails, so that the session's mistake does not pass once the skip is gone. */
const TO_DO = "TODO: replace this with a check that the session would have failed";
const COMMENTS: Record<string, string> = {
  input: "Keep the turns up to the one that went wrong, and as many `say` steps in the reference.",
  reference: "What the agent did, mistakes included. Change it to what a correct agent would do.",
};
const SUGGESTED =
  "The session did these things. Turn on those that were right, and forbid those that were wrong,\nwith command_not_ran, tool_not_called or must_not_contain.";

interface Subject {
  root: string;
  skillNames: string[];
  env: NodeJS.ProcessEnv;
}

interface SessionDraft {
  title: string;
  files: Context["files"];
  notes: string[];
  /** The case file's text, given the path of the folder that holds `files`. */
  render(fixture: string): string;
}

export function draftCase(session: SavedSession, subject: Subject): SessionDraft {
  const findSkill = (name: string): string | undefined =>
    subject.skillNames.find((own) => own === name.split(":").at(-1));
  const turns = playTurns(session).map((turn, index) => ({
    ...turn,
    skills: session.turns[index]?.mentions.flatMap(({ name }) => findSkill(name) ?? []) ?? [],
  }));
  const calls = turns.flatMap((turn) => turn.calls);
  const privacy = createPrivacy({ ...subject, project: session.project, ...gatherTexts(session, calls) });
  const context = rebuildContext(calls, session, privacy);
  const outside = listOutsideCommands(calls, privacy);
  const mocked = mockCommands(outside);
  const servers = mockServers(calls, privacy);
  const played = listSteps({ turns, context, privacy, servers, findSkill });
  const prompts = session.turns.map((turn) => privacy.clean(rewritePrompt(turn)));
  const used = played.steps.find(({ skill }) => skill)?.skill;
  const title = oneLine(prompts[0] ?? "", 70);

  const buildCase = (fixture: string): Values => ({
    title,
    tags: ["draft"],
    skip: SKIP,
    input: prompts.length > 1 ? { turns: prompts.map((content) => ({ content })) } : { prompt: prompts[0] },
    constraints: prompts.length > 1 ? { max_turns: prompts.length } : undefined,
    expect: { must_contain: [TO_DO], skill_used: used ?? subject.skillNames[0] },
    context: omitEmpty({
      repo_fixture: context.files.size > 0 ? fixture : undefined,
      git: "git" in mocked.commands ? { init: true } : undefined,
    }),
    mcp: servers.length > 0 ? { servers } : undefined,
    mocks: omitEmpty({ commands: omitEmpty(mocked.commands) }),
    reference: played.steps,
  });
  const cleanAll = (value: unknown): Values => mapStrings(value, privacy.clean) as Values;
  const isRedacted = [
    JSON.stringify(cleanAll(buildCase(""))),
    ...[...context.files.values()].map(({ content }) => content),
  ].some((text) => text.includes(REDACTED));
  const notes = [
    ...(used ? [] : ["the session never used the skill. If it should have, the fault is in its description"]),
    ...new Set(session.notes),
    ...context.notes,
    ...mocked.notes,
    ...played.notes,
    ...(isRedacted ? [`what looked like a secret is now ${REDACTED}. Look for others before you commit`] : []),
  ].map(privacy.clean);
  const suggested = cleanAll(suggestChecks(played, outside, calls));
  return {
    title,
    files: context.files,
    notes,
    render: (fixture) => renderCase(cleanAll(buildCase(fixture)), suggested, notes, privacy),
  };
}

function gatherTexts(session: SavedSession, calls: SessionCall[]): { texts: string[]; keyTexts: string[] } {
  const texts = session.turns.map(({ prompt }) => prompt);
  mapStrings([session.turns.map(({ events }) => events), calls.map(({ ended }) => ended)], (text) => texts.push(text));
  const shown = calls.flatMap((call) =>
    listMentions(call).flatMap((mention) => {
      if (!isKeyFile(mention.path)) return [];
      return mention.kind === "shown" ? mention.text : (call.ended?.stdout ?? []);
    }),
  );
  // A script may have printed a value of the project's .env with no name beside it.
  return { texts, keyTexts: [...shown, readDisk(session, ".env")?.content.toString() ?? ""] };
}

/** `/name` and `$name` load a skill on one CLI each, so the prompt asks for it in words. */
function rewritePrompt({ prompt, mentions }: SavedTurn): string {
  const rewritten = mentions.reduce((text, { name, mention }) => {
    const skill = `the ${name.split(":").at(-1)} skill`;
    const pattern = `(?:\\[${quoted(mention)}\\]\\([^)]*\\)|${quoted(mention)}(?![\\w-]))`;
    const begun = text.replace(new RegExp(`^${pattern}`), () => `Use ${skill}.`);
    return mention.startsWith("$") ? begun.replace(new RegExp(pattern, "g"), () => skill) : begun;
  }, prompt);
  // In a turn, `{{name}}` would be a captured value.
  return rewritten.replace(TURN_VARIABLE, "{{ $1 }}");
}

function suggestChecks({ steps, changed }: Steps, outside: OutsideCommand[], calls: SessionCall[]): Values {
  const tools = steps.flatMap(({ call }) =>
    call ? mcpToolName(...(call.split(/\/(.*)/s, 2) as [string, string])) : [],
  );
  const commands = outside.map(({ stable }) => {
    const end = stable.findIndex((word, index) => index > 2 || (index > 0 && !/^[a-z][\w-]*$/.test(word)));
    return `^${quoteRegex(stable.slice(0, end < 0 ? undefined : end).join(" "))}`;
  });
  // A session's log does not say which files a command wrote.
  const isWhole = !calls.some((call) =>
    call.commands.some((one) => mayWrite(one) || listOutputs(one).some((path) => !path.startsWith("/dev/"))),
  );
  return {
    command_ran: commands.length > 0 ? [...new Set(commands)] : undefined,
    tool_order: tools.length > 0 ? [...new Set(tools)] : undefined,
    files_changed: isWhole ? { only: changed } : undefined,
  };
}

function omitEmpty(values: Values): Values | undefined {
  return Object.values(values).some((value) => value !== undefined) ? values : undefined;
}

function renderCase(written: Values, suggested: Values, notes: string[], { clean }: Privacy): string {
  const toYaml = (value: unknown): string => stringify(value, { lineWidth: 0, aliasDuplicateObjects: false });
  const comment = (text: string, indent = ""): string => `${text.trimEnd().replace(/^/gm, `${indent}# `)}\n`;
  // Keys come from the session too: the names of tools and of their arguments.
  const cleanKeys = (_: string, value: unknown): unknown =>
    isValues(value) ? Object.fromEntries(Object.entries(value).map(([key, item]) => [clean(key), item])) : value;
  const print = (value: unknown): string => toYaml(JSON.parse(JSON.stringify(value), cleanKeys));
  const printStep = ({ held, ...step }: DraftStep): string =>
    held ? comment(print([step]), "  ") : print([step]).replace(/(?<=^|\n)(?=[^\n])/g, "  ");
  const sections = Object.entries(written).flatMap(([key, value]) => {
    if (value === undefined) return [];
    const above = COMMENTS[key] ? comment(COMMENTS[key]) : "";
    const below = key === "expect" && omitEmpty(suggested) ? comment(`${SUGGESTED}\n${toYaml(suggested)}`, "  ") : "";
    const body =
      key === "reference" ? `${key}:\n${(value as DraftStep[]).map(printStep).join("")}` : print({ [key]: value });
    return `${/^(title|tags|skip|constraints)$/.test(key) ? "" : "\n"}${above}${body}${below}`;
  });
  return [...notes.map((note) => comment(`To review: ${oneLine(note, 600)}`)), ...sections].join("");
}
