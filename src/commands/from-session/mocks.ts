import { mapStrings, type Values } from "../../base/json/values.js";
import { quoteRegex } from "../../base/patterns/regex.js";
import { REDACTED } from "../../base/secrets/redactor.js";
import type { TypedCommand } from "../../base/shell/commands.js";
import { isInterpreter, unwrapped } from "../../base/shell/wrappers.js";
import { formatList } from "../../base/text/printable.js";
import { buildRules, type Exchange, fixtureFrom } from "../../mcp/replay.js";
import { looksLikeTemplate } from "../../mocks/template.js";
import { listCommands, placeCommands, type SessionCall } from "./calls.js";
import { type Privacy, SOME_WORKSPACE } from "./privacy.js";

/** Programs that work on the workspace's files. Any other is taken to reach outside, so that it is never run for real. */
const LOCAL = new Set(
  `alias awk base64 basename bc break cat cd chmod cmp column comm command continue cp cut date declare diff dirname du
  echo env eval exec exit export false fd file find fold grep gunzip gzip head hexdump jq kill ln local ls md5sum mkdir
  mktemp mv nl od paste patch popd printenv printf ps pushd pwd read readlink realpath return rev rg rm rmdir sed seq set
  sha1sum sha256sum shasum shift sleep sort source split stat strings tac tail tar tee test time timeout touch tr trap
  tree true type ulimit umask uname uniq unset unzip wait wc which xargs xxd yes yq zip
  bundle cargo cc clang cmake convert dotnet eslint ffmpeg g++ gcc go gofmt gradle java javac libreoffice magick make mvn
  npm npx pandoc pdftoppm pdftotext pip pip3 pnpm prettier pytest qpdf ruff rustc soffice sqlite3 tsc uv yarn`.split(
    /\s+/,
  ),
);
/** Piping an answer through one of these again leaves it as it is. */
const REPEATABLE_FILTER = /^(cat|sort|(head|tail)( -n)?( -?\d+)?)$/;
/** What these say comes from the repository's history, which the case does not have. Others run for real. */
const GIT_QUESTION = /^(status|log|diff|show|blame|branch|rev-parse|describe|remote|ls-files|fetch|pull|push)$/;
/** Git runs for real where no rule answers, so this one comes last. */
const ANY_PUSH = { when: { command: { regex: String.raw`^git( -[cC] ('[^']*'|\S+)| -\S+)* push( |$)` } }, stdout: "" };
const WRAPPER = /^(sudo|doas|env|command|exec|nohup|timeout|xargs)$/;
const MCP_TOOL = /^mcp__([^\s/\\"]+?)__(.+)$/;

/** A call of a program that is mocked. */
export interface OutsideCommand {
  /** The words up to the first that would differ in another run. */
  stable: string[];
  isWhole: boolean;
  ended: SessionCall["ended"];
}

export function listOutsideCommands(calls: SessionCall[], { place }: Privacy): OutsideCommand[] {
  return calls.flatMap((call) => {
    const script = call.action?.kind === "shell" ? call.action.script : "";
    const all = placeCommands(call).map(({ command }) => command);
    // A command in another's argument, as in `-m "$(cat …)"`, prints nothing of its own.
    const printing = all.filter(
      (command) => !isFilter(command, script) && !all.some(({ pos, end }) => pos < command.pos && command.end <= end),
    );
    const outside = listCommands(call).flatMap(({ command }) => {
      const words = dropWrappers(command);
      const varying = words.findIndex(
        (word) => !isLiteral(word, command) || place(word) !== word || word.includes(REDACTED),
      );
      const stable = words.slice(0, varying < 0 ? undefined : varying);
      return reachesOutside(stable[0] ?? "", script) ? { command, stable, isWhole: varying < 0 } : [];
    });
    // A log has one output for a whole script. If every command of it is mocked, the last can give that.
    const isAllMocked = printing.every(
      (command) =>
        !sendsOutput(command) &&
        outside.some((one) => one.command === command && (printing.length === 1 || one.stable[0] !== "git")),
    );
    const allPassed =
      call.ended?.exitCode === 0 &&
      printing.every(
        (command, index) => command.unconditional && (index === 0 || printing[0]?.followers.includes(command)),
      );
    const isKnown = isAllMocked && (printing.length === 1 ? !/(^|[;&] *)(for|while|until) /m.test(script) : allPassed);
    return outside.map(({ command, ...words }) => {
      const ended = command === printing.at(-1) ? call.ended : { stdout: "", stderr: "", exitCode: 0 };
      return { ...words, ended: isKnown && printing.includes(command) ? ended : undefined };
    });
  });
}

function dropWrappers({ words }: TypedCommand): string[] {
  return unwrapped(words).find(([program = ""]) => !WRAPPER.test(program)) ?? [];
}

function reachesOutside(program: string, script: string): boolean {
  const isFunction = new RegExp(`(^|\\s)${quoteRegex(program)} *\\(\\)`).test(script);
  return /^\w[\w.+-]*$/.test(program) && !LOCAL.has(program) && !isInterpreter(program) && !isFunction;
}

function isLiteral(word: string, { literals, text }: TypedCommand): boolean {
  return literals.includes(word) || text.includes(`'${word}'`) || (text.includes(`"${word}"`) && !/[$`]/.test(word));
}

function isFilter({ words, pos }: TypedCommand, script: string): boolean {
  return REPEATABLE_FILTER.test(words.join(" ")) && /[^|]\|\s*$/.test(script.slice(0, pos));
}

function sendsOutput({ text, redirects }: TypedCommand): boolean {
  return redirects.length > 0 && /(?<!2)>(?!&)/.test(text);
}

/** The case's `mocks.commands`. */
export function mockCommands(outside: OutsideCommand[]): { commands: Values; notes: string[] } {
  const programs = new Map<string, Map<string, { when: Values; answers: Values[] }>>();
  const unanswered = new Set<string>();
  // An exact rule goes before one that matches only the first words, and a longer one before a shorter.
  const ordered = outside.toSorted(
    (a, b) => Number(b.isWhole) - Number(a.isWhole) || b.stable.length - a.stable.length,
  );
  for (const { stable, isWhole, ended } of ordered) {
    const [program = "", ...args] = stable;
    const series = programs.get(program) ?? new Map();
    programs.set(program, series);
    if (program === "git" && !GIT_QUESTION.test(args[0] ?? "")) continue;
    if (!ended) {
      if (program !== "git") unanswered.add(stable.slice(0, 3).join(" "));
      continue;
    }
    const plain = stable.slice(
      0,
      Math.max(
        1,
        [...stable, " "].findIndex((word) => /[^\w@%+=:,./-]/.test(word)),
      ),
    );
    const when = isWhole ? { args } : { command: { regex: `^${quoteRegex(plain.join(" "))} ` } };
    const answer = { stdout: ended.stdout, stderr: ended.stderr || undefined, exit_code: ended.exitCode || undefined };
    const key = JSON.stringify(when);
    series.set(key, {
      when,
      answers: [...(series.get(key)?.answers ?? []), { ...answer, literal: looksLikeTemplate(answer) || undefined }],
    });
  }
  const commands = [...programs].map(([program, series]) => {
    const rules = [...series.values()].flatMap(({ when, answers }) =>
      buildRules(answers).map((rule) => ({ when, ...rule })),
    );
    if (program === "git") return [program, { passthrough: true, rules: [...rules, ANY_PUSH] }];
    return [program, rules.length > 0 ? { rules } : {}];
  });
  const note = `the log has no output of these alone, so their mocks need a rule: ${formatList([...unanswered])}`;
  return { commands: Object.fromEntries(commands), notes: unanswered.size > 0 ? [note] : [] };
}

/** The case's `mcp.servers`. A log has no tool's schema, so each has the arguments that it was given. */
export function mockServers(calls: SessionCall[], { clean }: Privacy): (Values & { name: string })[] {
  const servers = new Map<string, Exchange[]>();
  for (const { call, result } of calls) {
    const [, server, name] = MCP_TOOL.exec(call.name) ?? [];
    if (!server || !result) continue;
    const answer = { content: [{ type: "text", text: result.output }], isError: !result.succeeded };
    const params = { name, arguments: mapStrings(call.arguments, clean) };
    servers.set(server, [
      ...(servers.get(server) ?? []),
      { method: "tools/call", params, workspace: SOME_WORKSPACE, result: answer },
    ]);
  }
  return [...servers].map(([name, exchanges]) => {
    const tools = [...new Set(exchanges.map(({ params }) => String(params.name)))].map((tool) => {
      const given = exchanges.flatMap(({ params }) =>
        params.name === tool ? Object.entries(params.arguments as Values) : [],
      );
      const properties = Object.fromEntries(given.map(([key, value]) => [key, describeType(value)]));
      return { name: tool, inputSchema: { type: "object" as const, properties } };
    });
    const offer = { instructions: undefined, tools, resources: [], resourceTemplates: [], prompts: [] };
    return { name, mode: "mocked", tools: fixtureFrom(offer, [exchanges]).tools };
  });
}

function describeType(value: unknown): Values {
  if (Array.isArray(value)) return { type: "array", items: {} };
  return value === null ? {} : { type: typeof value };
}
