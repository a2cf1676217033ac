// Times asmheat beside perf annotate, in one run, from a recording of CPython to its annotated hottest function.
// Usage: npm run bench [-- ROUNDS]. A round of the workload gives about 8,000 samples.

import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { scratch, SCRATCH_ROOT } from "../support/files";
import { INTERPRETER_LOOP, pythonCommand } from "../support/python";
import { asmheatJson, CLI, perfRecord, run } from "../support/tools";

const RUNS = 5;
const folder = scratch();

function measure(command: string[]) {
  const report = path.join(folder, "time.txt");
  const env = { PATH: process.env.PATH, HOME: folder, DEBUGINFOD_URLS: "" };
  const start = performance.now();
  run("time", ["-o", report, "-f", "%M", ...command], { env, stdio: ["ignore", "ignore", "pipe"] });
  return {
    seconds: (performance.now() - start) / 1000,
    mebibytes: Number(fs.readFileSync(report, "utf8")) / 1024,
  };
}

const median = (values: number[]) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

try {
  const recording = perfRecord(path.join(folder, "perf.data"), pythonCommand(Number(process.argv[2] ?? 30)), [
    "-F",
    "20000",
  ]);
  const commands = {
    "asmheat annotate": [process.execPath, CLI, "annotate", recording],
    "perf annotate --stdio -l": [
      "perf",
      "annotate",
      "-i",
      recording,
      "--stdio",
      "-l",
      "-s",
      INTERPRETER_LOOP,
    ],
  };
  // The two take turns, so that a busy moment hits both.
  const rounds = Array.from({ length: RUNS }, () => Object.values(commands).map(measure));
  console.log(
    `${asmheatJson("top", [recording]).events[0].samples} samples; ${os.cpus().length} cores of ${os.cpus()[0].model}`,
  );
  console.log(`${run("perf", ["--version"]).trim()}; Node.js ${process.version}; medians of ${RUNS} runs`);
  Object.keys(commands).forEach((name, index) => {
    const [seconds, mebibytes] = ["seconds", "mebibytes"].map((field) =>
      median(rounds.map((round) => round[index][field])),
    );
    console.log(`${name.padEnd(26)} ${seconds.toFixed(2)} s  ${mebibytes.toFixed(0)} MiB`);
  });
} finally {
  fs.rmSync(SCRATCH_ROOT, { recursive: true, force: true });
}
