#!/usr/bin/env node
// Starts `main.ts` from the bytecode that the build stored, which halves the time of a short run. V8 passes over
// bytecode that another version made, and compiles the source.
import packageJson from "../../package.json" with { type: "json" };

// An `import` would load every lazy export of these modules.
const { readFileSync } = process.getBuiltinModule("node:fs");
const { createRequire } = process.getBuiltinModule("node:module");
const { Script } = process.getBuiltinModule("node:vm");

if (process.argv.slice(2).join(" ") === "--version") {
  console.log(packageJson.version);
} else {
  const filename = `${import.meta.dirname}/program.cjs`;
  const script = new Script(readFileSync(filename, "utf8"), { filename, cachedData: readFileSync(`${filename}.v8`) });
  script.runInThisContext()(createRequire(filename), filename);
}
