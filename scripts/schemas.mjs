// Writes schemas/*.json from the zod schemas.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const bundle = "dist/editor-schemas.mjs";
await build({
  entryPoints: ["src/suite/editor-schemas.ts"],
  outfile: bundle,
  bundle: true,
  packages: "external",
  format: "esm",
  platform: "node",
});
const { editorSchemas } = await import(`../${bundle}`);
rmSync(bundle);
mkdirSync("schemas", { recursive: true });
for (const [name, text] of Object.entries(editorSchemas())) writeFileSync(`schemas/${name}`, text);
