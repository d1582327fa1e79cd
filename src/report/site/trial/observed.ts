import { dirname } from "node:path";
import { tryTo } from "../../../base/files/try-to.js";
import { readMockCalls } from "../../../store/mock-calls.js";
import { findOutput } from "../../../store/outputs.js";
import { groupBy } from "../../../store/results/group-by.js";
import type { Opened, Witness } from "../../../store/results/schema/witness.js";
import type { MockCall, Outcome, StoredRun } from "../../../store/results/types.js";
import { readWitness } from "../../../store/witness.js";
import type { Passage } from "./types.js";

const MOST_LINES = 50;
const [PROGRAMS, MOCKS] = ["Programs started", "Calls to mocks"];
const COMMANDS = [PROGRAMS, MOCKS];

const OPENED: Record<Opened["how"], string> = {
  name: "",
  walk: "while going through its folder",
  unclear: "by name, or while going through its folder",
  code: "run as code",
  vain: "could not be opened",
};

const CALLERS = { other: "not the agent's", unknown: "perhaps not the agent's" };

/** What the witness and the mocks saw, by the id of the call that caused it. The key of the rest is `undefined`. */
export function listObserved(run: StoredRun, trial: Outcome): Map<string | undefined, Passage[]> {
  const stored = trial.witness && findOutput(run, trial, "witness");
  const witness = stored && tryTo(() => readWitness(dirname(dirname(stored.file))));
  const lines = [
    ...(witness ? listWitnessed(witness) : []),
    ...readMockCalls(run, trial).map((call) => ({
      call: undefined,
      label: MOCKS,
      text: describeMock(call),
    })),
  ];
  return new Map(
    groupBy(lines, ({ call }) => call).map(([call, ofCall]) => [
      call,
      groupBy(ofCall, ({ label }) => label).map(([label, all]): Passage => {
        const more = all.length > MOST_LINES ? [`# and ${all.length - MOST_LINES} more`] : [];
        const texts = [...all.slice(0, MOST_LINES).map(({ text }) => text), ...more];
        return { label, text: texts.join("\n"), language: COMMANDS.includes(label) ? "shell" : undefined };
      }),
    ]),
  );
}

function listWitnessed({ commands, opened, connections }: Witness): { call?: string; label: string; text: string }[] {
  const depths: number[] = [];
  return [
    ...commands.map(({ args, outcome, parent, call }) => {
      const depth = parent === undefined ? 0 : (depths[parent] ?? -1) + 1;
      depths.push(depth);
      const words = args.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : JSON.stringify(word))).join(" ");
      return {
        call,
        label: PROGRAMS,
        text: "  ".repeat(depth) + remark(words, outcome !== "ran" && outcome),
      };
    }),
    // The system's files come last, so that they are the ones left out.
    ...opened
      .flatMap(({ how, paths, call }) =>
        paths.map((path) => ({ call, label: "Files opened", text: remark(path, OPENED[how]) })),
      )
      .sort((a, b) => Number(a.text.startsWith("/")) - Number(b.text.startsWith("/"))),
    ...connections.map(({ address, call }) => ({ call, label: "Connections", text: address })),
  ];
}

function describeMock(call: MockCall): string {
  const answer = { mock: "", passthrough: "passed through", none: "unanswered" }[call.answered_by];
  return call.kind === "command"
    ? remark(call.command, call.exit_code !== undefined && `exit ${call.exit_code}`, answer)
    : remark(`${call.method} ${call.path}`, call.mock, call.status, answer, call.caller && CALLERS[call.caller]);
}

function remark(text: string, ...notes: (string | number | false | undefined)[]): string {
  const said = notes.filter(Boolean).join(", ");
  return said ? `${text}  # ${said}` : text;
}
