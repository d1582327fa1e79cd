import { rmSync } from "node:fs";
import { build } from "esbuild";
import { ASSET, assetModule } from "./assets.mjs";

const assets = {
  name: "assets",
  setup: (builder) => builder.onLoad({ filter: ASSET }, ({ path }) => ({ contents: assetModule(path), loader: "js" })),
};

rmSync("dist", { recursive: true, force: true });
await build({
  entryPoints: { cli: "src/cli/main.ts", mcp: "src/mcp/scenario/index.ts" },
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  minifyWhitespace: true,
  minifySyntax: true,
  // CommonJS dependencies call require() for Node's own modules.
  banner: {
    js: 'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);',
  },
  // write-file-atomic puts it in its temporary names.
  define: { __filename: "import.meta.filename" },
  plugins: [assets],
  logLevel: "warning",
});
