interface Citation {
  path: string;
  line: number;
  column: number;
}

const FENCE = /^[\s>]*(`{3,}|~{3,})/;
const NOT_PROSE = /<!--[\s\S]*?(?:-->|$)|<\/?[a-z][^<>\n`]*>|\b[a-z][a-z0-9+.-]{1,20}:\/\/\S+/gi;
const LINK_TARGET = /(?<=\]\(<)[^<>\n#]+|(?<=\]\()[^\s()<#]+/g;
const RESOURCE_PATH = /(?<![\w./\\$~}>-])(?:\.\/)?(?:references|assets|scripts)\/[\p{L}\p{N}_./%@+*{<$[-]*/gu;
const PLACEHOLDER = /[*{<$[]|\.\.\.$/;

/** Link targets, and paths in `references/`, `assets/` and `scripts/`, outside code blocks, URLs and HTML. */
export function citationsIn(markdown: string): Citation[] {
  const citations: Citation[] = [];
  const blank = (text: string): string => text.replace(/[^\n]/g, " ");
  // `scripts/<name>.py` and `[a](<my file.md>)` only look like HTML.
  const prose = withoutCodeBlocks(markdown).replace(NOT_PROSE, (found, offset: number, whole: string) =>
    found.startsWith("<") && /[(/_-]/.test(whole[offset - 1] ?? "") ? found : blank(found),
  );
  prose.split("\n").forEach((text, index) => {
    const found = [...text.matchAll(LINK_TARGET), ...text.replace(LINK_TARGET, blank).matchAll(RESOURCE_PATH)];
    for (const match of found.filter(([path]) => !PLACEHOLDER.test(path))) {
      const path = match[0].replace(/^\.\/|\.+$/g, "").replaceAll("%20", " ");
      citations.push({ path, line: index + 1, column: match.index + 1 });
    }
  });
  return citations;
}

function withoutCodeBlocks(markdown: string): string {
  let open: string | undefined;
  const lines = markdown.split(/\r?\n/).map((line) => {
    const fence = FENCE.exec(line)?.[1];
    if (!open && !fence) return line;
    open = open && fence?.startsWith(open) ? undefined : (open ?? fence);
    return "";
  });
  return lines.join("\n");
}
