// Loaded before every test: keeps the tests out of the user's caches and kept runs, and cleans up after them.

import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { SCRATCH_ROOT } from "./files";

// Go keeps its usual cache, or each folder of tests would compile its runtime again.
process.env.GOCACHE ??= path.join(
  process.env.XDG_CACHE_HOME ?? path.join(os.homedir(), ".cache"),
  "go-build",
);
process.env.XDG_CACHE_HOME = path.join(SCRATCH_ROOT, "cache");
process.env.XDG_DATA_HOME = path.join(SCRATCH_ROOT, "data");
process.env.DEBUGINFOD_URLS = "";
delete process.env.FORCE_COLOR;
// Node.js reads these certificates at every start, which takes longer than the rest of it. Only npm needs them here.
export const FOR_NPM = { NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS };
delete process.env.NODE_EXTRA_CA_CERTS;
process.on("exit", () => fs.rmSync(SCRATCH_ROOT, { recursive: true, force: true }));
