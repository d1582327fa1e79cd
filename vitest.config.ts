import { dirname, resolve } from "node:path";
import { defineConfig } from "vitest/config";
import { ASSET, assetModule } from "./scripts/assets.mjs";

// The suffix keeps Vite's own handling of CSS away.
const SUFFIX = ".asset";
const assets = {
  name: "assets",
  enforce: "pre",
  resolveId: (id, importer) => (importer && ASSET.test(id) ? resolve(dirname(importer), id) + SUFFIX : undefined),
  load: (id) => (id.endsWith(SUFFIX) ? assetModule(id.slice(0, -SUFFIX.length)) : undefined),
};

export default defineConfig({
  plugins: [assets],
  test: {
    include: ["src/**/*.test.ts", "e2e/*.test.ts"],
    // Generous, because real agent CLIs share the machine. No test asserts on speed.
    testTimeout: 300_000,
    hookTimeout: 300_000,
    maxWorkers: 3,
  },
});
