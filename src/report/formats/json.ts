import type { StoredRun } from "../../results/types.js";
import { writeResultJson } from "../../store/write.js";

export function write({ result }: StoredRun, file: string): void {
  writeResultJson(file, result);
}
