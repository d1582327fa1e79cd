import { createRequire } from "node:module";

/**
 * Loads an installed library when it is first needed. Suites are read synchronously, so `import()` will not do, and
 * compiling the large libraries that few suites use would slow every start.
 */
export const loadLibrary: <Library>(name: string) => Library = createRequire(import.meta.url);
