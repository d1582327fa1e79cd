import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { SessionSetup } from "./description.js";

/** Writes a question's images to the session's folder, for a CLI that takes them as files. */
export function imageFiles({ context, dir }: SessionSetup): string[] {
  return (context.question?.images ?? []).map(({ mediaType, bytes }, index) => {
    const file = join(dir, "images", `image-${index + 1}.${mediaType.slice("image/".length)}`);
    mkdirSync(join(dir, "images"), { recursive: true });
    writeFileSync(file, bytes);
    return file;
  });
}
