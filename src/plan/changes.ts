import type { Fingerprint } from "../results/types.js";
import { caseKey, type Manifest } from "../store/manifest.js";
import { listOf } from "../text/printable.js";

type Part = "inputs" | "checks" | "skill" | "variables";

/** Messages for the facts that are digests, whose old and new values would mean nothing to a user. */
const CHANGE_WORDS: Record<string, string> = {
  "engine settings": "the engine's kwargs, custom block, script, variables or own settings changed",
  "endpoint's query": "the endpoint's query changed",
  program: "the agent's program changed",
};

/** Whether both have exact digests, made by the same method. Otherwise only format 1's can be compared. */
export function bothExact(a: Fingerprint | undefined, b: Fingerprint | undefined): boolean {
  return a?.exact !== undefined && b?.exact !== undefined && a.version === b.version;
}

export function differIn(parts: Part[], a: Fingerprint | undefined, b: Fingerprint | undefined): boolean {
  const [before, after]: (Partial<Record<Part, string>> | undefined)[] = bothExact(a, b)
    ? [a?.exact, b?.exact]
    : [a, b];
  return parts.some((part) => before?.[part] !== after?.[part]);
}

/** Describes how two runs' variants differ, such as in engine, model or runtime. */
export function variantChanges(before: Manifest, after: Manifest, ignored: string[] = []): string[] {
  const [was, now] =
    before.variant && after.variant
      ? [before.variant, after.variant]
      : [before, after].map(({ engine, choices }): Manifest["engine"] => ({ ...engine, runtime: choices.runtime }));
  return Object.keys({ ...was, ...now })
    .filter((fact) => was?.[fact] !== now?.[fact] && !ignored.includes(fact))
    .map(
      (fact) => CHANGE_WORDS[fact] ?? `the ${fact} changed from ${was?.[fact] ?? "none"} to ${now?.[fact] ?? "none"}`,
    );
}

/** Describes why two plans' trials cannot share a run. `ignored` names variant facts to leave out. */
export function planChanges(before: Manifest, after: Manifest, ignored: string[] = []): string[] {
  const old = new Map(before.cases.map((entry) => [caseKey(entry), entry]));
  const now = new Map(after.cases.map((entry) => [caseKey(entry), entry]));
  const reasons = new Map<string, Set<string>>();
  const note = (reason: string, id: string): void =>
    void reasons.set(reason, (reasons.get(reason) ?? new Set()).add(id));
  let skillChanged = false;
  for (const [key, { identity }] of old) if (!now.has(key)) note("cases were removed", identity.case_id);
  for (const [key, { identity, repeat, min_pass_rate, min_mean_score }] of now) {
    const was = old.get(key);
    const differs = (...parts: Part[]): boolean => differIn(parts, was?.identity.fingerprint, identity.fingerprint);
    if (!was) note("cases or configurations were added", identity.case_id);
    else if (
      differs("inputs", "checks") ||
      was.min_pass_rate !== min_pass_rate ||
      was.min_mean_score !== min_mean_score
    )
      note("cases changed", identity.case_id);
    else if (differs("variables"))
      note(
        before.choices.replay ? "recordings or variables changed" : "variables that cases depend on changed",
        identity.case_id,
      );
    else if (was.repeat !== repeat) note("the number of repeats changed", identity.case_id);
    skillChanged ||= was !== undefined && differs("skill");
  }
  const shard = (manifest: Manifest): string => JSON.stringify(manifest.choices.shard);
  return [
    ...(skillChanged ? ["the skill's files changed"] : []),
    ...variantChanges(before, after, ignored),
    ...[...reasons].map(([reason, ids]) => `${reason} (${listOf([...ids])})`),
    ...(!before.choices.adaptive === !after.choices.adaptive ? [] : ["only one of them is --adaptive"]),
    ...(shard(before) === shard(after) ? [] : ["the shard changed"]),
  ];
}
