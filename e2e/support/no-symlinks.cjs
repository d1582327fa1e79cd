// Refuses links to files, as Windows does for a user without the right to make them. A junction needs no right.
const fs = require("node:fs");
const { symlinkSync } = fs;

fs.symlinkSync = (target, path, type) => {
  if (type === "junction") return symlinkSync(target, path, type);
  throw Object.assign(new Error("EPERM: operation not permitted, symlink"), { code: "EPERM" });
};
require("node:module").syncBuiltinESMExports();
