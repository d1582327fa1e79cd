// Writes schemas/*.json from the zod schemas.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const bundle = "dist/editor-schemas.mjs";
await build({
  stdin: {
    contents: 'export * from "./src/suite/editor-schemas.ts"; export * from "./src/engines/built-in.ts";',
    resolveDir: process.cwd(),
  },
  outfile: bundle,
  bundle: true,
  packages: "external",
  format: "esm",
  platform: "node",
});
const { editorSchemas, ENGINE_NAMES } = await import(`../${bundle}`);
rmSync(bundle);
mkdirSync("schemas", { recursive: true });
for (const [name, text] of Object.entries(editorSchemas(ENGINE_NAMES))) writeFileSync(`schemas/${name}`, text);
