import { rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { ASSET, assetModule } from "./assets.mjs";
import { writeDeclarations } from "./declarations.mjs";
import { thirdPartyNotices } from "./notices.mjs";

const LIBRARY = { index: "src/index.ts", mcp: "src/mcp/scenario/index.ts" };

const assets = {
  name: "assets",
  setup: (builder) => builder.onLoad({ filter: ASSET }, ({ path }) => ({ contents: assetModule(path), loader: "js" })),
};

rmSync("dist", { recursive: true, force: true });
const bundling = build({
  entryPoints: { cli: "src/cli/main.ts", ...LIBRARY },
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
  metafile: true,
  logLevel: "warning",
});
const [{ metafile }] = await Promise.all([bundling, writeDeclarations(Object.values(LIBRARY), "dist/types")]);
writeFileSync("dist/THIRD-PARTY-NOTICES.txt", thirdPartyNotices(Object.keys(metafile.inputs)));
