import { formatList, plural } from "../../base/text/printable.js";
import type { AgainstVerdict } from "../../verdict/against.js";
import type { Rounds } from "../../verdict/stats/gate.js";
import type { CompareReport } from "../../verdict/types.js";
import { type Flip, movedCases } from "./flips.js";
import { type Figure, figures, type VerdictView, verdictView } from "./view.js";
import { formatP, formatTallies } from "./words.js";

/** The old skill against the current one, as every format shows it. */
export interface AgainstView extends VerdictView {
  ref: string;
  /** How a run in rounds ended. */
  rounds?: string;
  figures: Figure[];
  flips: Flip[];
  notes: string[];
  gates: CompareReport["gates"];
}

export function viewAgainst(against: AgainstVerdict): AgainstView {
  const { ref, pass_rate, broken, failures, failing, passed } = against;
  const verdict = verdictView(against);
  const names = broken.map((entry) => `${entry.case_id} (${entry.new.merits ? "by score" : formatTallies(entry)})`);
  const fresh = new Map(against.fresh.map((entry) => [entry.case_id, `fresh trials ${formatTallies(entry)}`]));
  const excused = pass_rate.untested.filter(({ reason }) => reason === "known_failure").map(({ case_id }) => case_id);
  return {
    ...verdict,
    ref,
    // "Not worse" is no good news where the gate asked for a gain.
    tone: !passed && verdict.tone === "pass" ? "error" : verdict.tone,
    caveat: failing.length > 0 ? `${plural(failing.length, "case")} did not pass: ${formatList(failing)}` : "",
    reason:
      broken.length > 0
        ? `${plural(broken.length, "case")} fell by more than chance explains: ${formatList(names)}.`
        : against.stale
          ? "The old skill's trials are from an earlier run, so the fall may not be the edit's doing."
          : verdict.reason,
    rounds: against.adaptive?.settled ? describeRounds(against.adaptive, against) : undefined,
    figures: figures(against),
    flips: movedCases(pass_rate).map((flip) => ({ ...flip, note: fresh.get(flip.case_id) ?? flip.note })),
    notes: [
      ...(fresh.size > 0 && passed ? [`Fresh trials on ${plural(fresh.size, "case")} do not confirm a drop.`] : []),
      ...(excused.length > 0 ? [`Left out of the gate by known_failure: ${formatList(excused)}.`] : []),
    ],
    gates: { checked: against.gated, passed, failures },
  };
}

function describeRounds({ round, rounds }: Rounds, { verdict, pass_rate, passed }: AgainstVerdict): string {
  const level = `In that round a drop counts at ${formatP(pass_rate.level)} or less.`;
  if (round >= rounds) return `All ${plural(rounds, "round")} ran. ${level}`;
  const found = !passed || verdict === "improved";
  return `Stopped after round ${round} of ${rounds}${found ? "" : ": more were unlikely to show a change"}. ${level}`;
}
