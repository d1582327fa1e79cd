import { fstatSync, writeFileSync } from "node:fs";
import { WriteError } from "../files/write-error.js";

/**
 * Makes the command fail if its output was lost, to a full disk or to a reader that left. The command still goes on to
 * its end, so that a run stores its results.
 */
export function failOnLostOutput(): void {
  let lost = false;
  for (const name of ["stdout", "stderr"] as const) {
    const stream = process[name];
    stream.on("error", (error) => {
      if (!lost && name === "stdout") process.stderr.write(`${new WriteError(name, error).message}\n`);
      lost = true;
    });
    if (fstatSync(stream.fd).isFile()) stream._write = wholeWriter(stream.fd);
  }
  process.on("exit", (code) => {
    if (lost && code === 0) process.exitCode = 1;
  });
}

/** Replaces Node's writer for files, which reports success when a full disk cuts a write short. */
function wholeWriter(descriptor: number): NodeJS.WriteStream["_write"] {
  return (chunk: Buffer, _encoding, done) => {
    try {
      writeFileSync(descriptor, chunk);
    } catch (error) {
      return done(error as Error);
    }
    done();
  };
}
