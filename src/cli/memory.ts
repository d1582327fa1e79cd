import { setFlagsFromString } from "node:v8";

/**
 * V8 lets garbage grow to several times what is in use. A command that reads long answers one after another would then
 * take memory that the agents beside it need. Only the CLI does this: a program that imports skill-up owns its heap.
 */
export function collectGarbageSooner(): void {
  setFlagsFromString("--heap-growing-percent=40");
}
