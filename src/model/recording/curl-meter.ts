const WIDTH = 78;
const WHOLE_LINE = /^[\d .kMG]{45}(?: [\d :-]{8}){3} [\d .kMG]{5}$/;
/** The start of a line of the meter, and all that follows until the next one. */
const CUT_LINE = /\r([\d .kMG:-]{0,77})(?![\d .kMG:\n-])(.*?)(?=\r(?!\n)|$)/gs;

/**
 * curl writes its meter byte by byte, so a CLI that reads stdout and stderr apart may put the body inside a line of it.
 * This moves the body out, unless the line could end in several places.
 */
export function rejoinMeter(text: string): string {
  if (!text.includes("% Total")) return text;
  return text.replace(CUT_LINE, (cut, start: string, rest: string) => {
    const lacking = WIDTH - start.length;
    const lineAt = (end: number): string => start + rest.slice(end - lacking, end);
    const ends = [...rest.matchAll(/\n|$/g)].map(({ index }) => index);
    const [end, other] = ends.filter((at) => at > lacking && WHOLE_LINE.test(lineAt(at)));
    if (end === undefined || other !== undefined) return cut;
    return `${rest.slice(0, end - lacking)}\r${lineAt(end)}${rest.slice(end)}`;
  });
}
