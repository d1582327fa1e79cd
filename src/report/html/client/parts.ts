import { type PartKind, partName } from "../list-data.js";

/** A part's script puts its text here. */
const loaded = new Map<string, string>();
Object.assign(window, { skillUpParts: loaded });

/** `start` is the URL prefix of the part's script, or null if the part is embedded in the page. */
export async function readPart(kind: PartKind, part: number, start: string | null): Promise<string[]> {
  const name = partName(kind, part);
  const packed = start === null ? document.getElementById(name)?.textContent : await load(name, `${start}${name}.js`);
  const binary = atob(packed ?? "");
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

async function load(name: string, src: string): Promise<string | undefined> {
  const script = document.createElement("script");
  await new Promise((onload, onerror) => document.head.append(Object.assign(script, { src, onload, onerror })));
  script.remove();
  const text = loaded.get(name);
  loaded.delete(name);
  return text;
}
