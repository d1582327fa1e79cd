#!/usr/bin/env node
// Starts `main.ts` from the bytecode that the build stored, which halves the time of a short run. Only the Node
// binary that made it may use it: V8 accepts bytecode from another release with the same V8, and then crashes.
import packageJson from "../../package.json" with { type: "json" };

// An `import` would load every lazy export of these modules.
const { existsSync, readFileSync, statSync } = process.getBuiltinModule("node:fs");
const { createRequire } = process.getBuiltinModule("node:module");
const { Script } = process.getBuiltinModule("node:vm");

if (process.argv.slice(2).join(" ") === "--version") {
  process.stdout.on("error", (error) => {
    console.error(`Cannot write stdout: ${error.message}`);
    process.exitCode = 1;
  });
  console.log(packageJson.version);
} else {
  const filename = `${import.meta.dirname}/program.cjs`;
  const bytecode = `${filename}.${process.version}-${process.arch}-${statSync(process.execPath).size}.v8`;
  const cachedData = existsSync(bytecode) ? readFileSync(bytecode) : undefined;
  const script = new Script(readFileSync(filename, "utf8"), { filename, cachedData });
  script.runInThisContext()(createRequire(filename), filename);
}
