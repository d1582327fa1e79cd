import { spawn } from "node:child_process";
import { inert } from "../text/inert.js";

const OPENERS: Partial<Record<NodeJS.Platform, string[]>> = {
  darwin: ["open"],
  win32: ["rundll32", "url.dll,FileProtocolHandler"],
};
/** An opener that fails does so at once. One that becomes the browser never ends. */
const FAILS_WITHIN_MS = 1000;

/** A machine with no browser gets a warning: the command's work is done all the same. */
export async function openInBrowser(address: string): Promise<void> {
  const { BROWSER } = process.env;
  const [program = "xdg-open", ...args] = BROWSER ? [BROWSER] : (OPENERS[process.platform] ?? []);
  const child = spawn(program, [...args, address], { detached: true, stdio: "ignore" });
  const fault = await new Promise<string | undefined>((resolve) => {
    child.on("error", () => resolve("could not be started"));
    child.on("exit", (code) => resolve(code ? `exited with ${code}` : undefined));
    setTimeout(resolve, FAILS_WITHIN_MS, undefined).unref();
  });
  child.unref();
  if (fault)
    process.stderr.write(inert(`warning: no browser was opened, since ${program} ${fault}. Open ${address}\n`));
}
