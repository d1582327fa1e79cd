import { relative, sep } from "node:path";

export interface Link {
  text: string;
  href: string;
}

/** A lone surrogate would make encodeURIComponent throw. */
function encode(part: string): string {
  return encodeURIComponent(Buffer.from(part).toString());
}

/** The address of `file` on a page in `dir`. The leading `./` keeps a name from being read as a scheme. */
export function hrefFrom(dir: string, file: string): string {
  return `./${relative(dir, file).split(sep).map(encode).join("/")}`;
}

/** `#case=open-blocker&trial=with_skill/2`. */
export function caseAddress(id: string, place: { trial?: string; vs?: string; step?: number } = {}): string {
  const pairs = Object.entries({ case: id, ...place }).filter(([, value]) => value !== undefined);
  return `#${pairs.map(([key, value]) => `${key}=${encode(String(value)).replaceAll("%2F", "/")}`).join("&")}`;
}
