import { distance } from "fastest-levenshtein";

/** The known word that `word` is most likely a typo of, if any is close. */
export function nearest(word: string, known: string[]): string | undefined {
  const typed = fold(word);
  const ranked = known
    .map((candidate) => ({ candidate, folded: fold(candidate), edits: distance(typed, fold(candidate)) }))
    .sort((a, b) => a.edits - b.edits);
  const close = ranked.find(({ edits }) => edits <= Math.max(typed.length > 3 ? 2 : 1, Math.floor(typed.length / 3)));
  // Fall back to a word that contains it, because "timeout" is too many edits away from "timeout_seconds".
  return (close ?? ranked.find(({ folded }) => typed.length > 3 && folded.includes(typed)))?.candidate;
}

/** The sentence ` Did you mean "x"?` to append to a message, or "" if no known word is close. */
export function didYouMean(word: string, known: string[]): string {
  const match = nearest(word, known);
  return match === undefined ? "" : ` Did you mean "${match}"?`;
}

/**
 * Whether two names differ only by a slip: in letter case or separators, by one letter, or by two that are swapped.
 * That is narrower than `nearest`, since it decides a verdict: `get_user` and `set_user`, or `v1` and `v2`, are not slips.
 */
export function isSlip(one: string, other: string): boolean {
  const [a, b] = [fold(one), fold(other)];
  if (a === b) return one !== other;
  const sorted = (word: string): string => [...word].sort().join("");
  const edits = distance(a, b);
  return (edits === 1 || (edits === 2 && sorted(a) === sorted(b))) && initials(one) === initials(other);
}

/** The first letter of each word of a name, and its digits. */
function initials(name: string): string {
  return (name.match(/(?<![A-Za-z])[A-Za-z]|(?<=[a-z])[A-Z]|\d/g) ?? []).join("").toLowerCase();
}

function fold(word: string): string {
  return word.toLowerCase().replace(/[_\s-]/g, "");
}
