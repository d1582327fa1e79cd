#!/usr/bin/env node
// Starts the bundle of `main.ts`. Source maps and the compile cache apply only to what is loaded after they are on.
import packageJson from "../../package.json" with { type: "json" };

// An `import` would load every lazy export of the module.
const modules = process.getBuiltinModule("node:module");

if (process.argv.slice(2).join(" ") === "--version") {
  process.stdout.on("error", (error) => {
    console.error(`Cannot write stdout: ${error.message}`);
    process.exitCode = 1;
  });
  console.log(packageJson.version);
} else {
  // Reading the map slows the start, and only this variable makes an error print its stack.
  if (process.env.SKILL_UP_DEBUG) process.setSourceMapsEnabled(true);
  // Node 20 has no compile cache.
  else if ("enableCompileCache" in modules && typeof modules.enableCompileCache === "function")
    modules.enableCompileCache();
  modules.createRequire(import.meta.url)("./program.cjs");
}
