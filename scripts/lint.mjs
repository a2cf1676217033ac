// ESLint takes as long as the other checks together, so it runs beside them.

import { spawn } from "node:child_process";
import { once } from "node:events";

const LANES = [
  "eslint .",
  "prettier --check . && tsc && tsc -p src/webview && depcruise server src && knip --no-progress",
];

const ends = await Promise.all(
  LANES.map((command) => once(spawn(command, { shell: true, stdio: "inherit" }), "close")),
);
process.exitCode = Number(ends.some(([status]) => status !== 0));
