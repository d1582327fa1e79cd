const SCRIPT = /\.(sh|bash|zsh|py|[cm]?[jt]s|rb|pl|php|ps1|awk|jq)$/i;
const WORD = /[\p{L}\p{N}_@+./-]+/gu;

/** By its name. */
export function isScript(path: string): boolean {
  return SCRIPT.test(path);
}

/** What could be a path or a file's name in a line of prose or code. A sentence's full stop is no part of it. */
export function wordsIn(line: string): { word: string; column: number }[] {
  return [...line.matchAll(WORD)].map((match) => ({
    word: match[0].replace(/(?<=\w)\.$/, ""),
    column: match.index + 1,
  }));
}
