// Runs the checks in two lanes of about the same length.

import { spawn } from "node:child_process";
import { once } from "node:events";

const LANES = [
  "eslint . && depcruise server src",
  "prettier --check . && tsc && tsc -p src/webview && knip --no-progress",
];

const ends = await Promise.all(
  LANES.map((command) => once(spawn(command, { shell: true, stdio: "inherit" }), "close")),
);
process.exitCode = Number(ends.some(([status]) => status !== 0));
