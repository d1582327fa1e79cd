import { readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { setFlagsFromString } from "node:v8";
import { Script } from "node:vm";
import { build } from "esbuild";
import { ASSET, assetModule } from "./assets.mjs";
import { writeDeclarations } from "./declarations.mjs";
import { thirdPartyNotices } from "./notices.mjs";

const LIBRARY = { index: "src/index.ts", mcp: "src/mcp/scenario/index.ts" };
const PROGRAM = "dist/program.cjs";

const assets = {
  name: "assets",
  setup: (builder) => builder.onLoad({ filter: ASSET }, ({ path }) => ({ contents: assetModule(path), loader: "js" })),
};

const bundle = (options) =>
  build({
    bundle: true,
    format: "esm",
    platform: "node",
    target: "node20.19",
    minifyWhitespace: true,
    minifySyntax: true,
    plugins: [assets],
    metafile: true,
    logLevel: "warning",
    ...options,
  });

/** One function, for `launch.ts` to call: Node 20 takes stored bytecode for a script, but not for a module. */
async function bundleProgram() {
  const built = await bundle({
    entryPoints: ["src/cli/main.ts"],
    outfile: PROGRAM,
    format: "cjs",
    supported: { "dynamic-import": false },
    banner: { js: "(function(require,__filename){" },
    footer: { js: "})" },
    // It is only given to createRequire, which takes a path too.
    define: { "import.meta.url": "__filename" },
  });
  // V8 otherwise compiles a function only when it is first called.
  setFlagsFromString("--no-lazy");
  const script = new Script(readFileSync(PROGRAM, "utf8"));
  setFlagsFromString("--lazy");
  // The name by which `launch.ts` knows that this Node made it.
  const node = `${process.version}-${process.arch}-${statSync(process.execPath).size}`;
  writeFileSync(`${PROGRAM}.${node}.v8`, script.createCachedData());
  return built;
}

const bundleLibrary = () =>
  bundle({
    entryPoints: { ...LIBRARY, worker: "src/worker.ts" },
    outdir: "dist",
    splitting: true,
    // CommonJS dependencies call require() for Node's own modules.
    banner: {
      js: 'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);',
    },
  });

rmSync("dist", { recursive: true, force: true });
const [program, library] = await Promise.all([
  bundleProgram(),
  bundleLibrary(),
  bundle({ entryPoints: ["src/cli/launch.ts"], outfile: "dist/cli.js" }),
  writeDeclarations(Object.values(LIBRARY), "dist/types"),
]);
const inputs = Object.keys({ ...program.metafile.inputs, ...library.metafile.inputs });
writeFileSync("dist/THIRD-PARTY-NOTICES.txt", thirdPartyNotices(inputs));
