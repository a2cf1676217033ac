// The benchmarks. Usage: npm run bench [-- PART…], where a part is one of those below. The default is `annotate`.

import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { scratch, SCRATCH_ROOT } from "../support/files";
import { INTERPRETER_LOOP, pythonCommand } from "../support/python";
import { CLI, perfRecord, run } from "../support/tools";
import { benchAb } from "./ab";
import { benchAdvice } from "./advice";
import { benchEditor } from "./editor";
import { benchExplain } from "./explain";
import { buildLargeDwarf, HOT_FUNCTION } from "./largeDwarf";
import { buildLongFunction, buildManyPaths } from "./programs";
import { writeRepeated, writeSyntheticSpe } from "./recordings";
import { median, race } from "./timing";
import { benchTrips } from "./trips";

const MILLION = 1_000_000;
/** On a small recording the two are close, and a few runs would mostly show the noise. */
const CLOSE_RACE_RUNS = 31;
const folder = scratch();
const large = path.join(folder, "large.data");
let python: string | undefined;

/** Some 0.6 million real samples. */
const pythonRecording = () =>
  (python ??= perfRecord(path.join(folder, "python.data"), pythonCommand(30), ["-F", "50000"]));

function annotators(recording: string, symbol: string) {
  // A large file that was just written may have left the page cache, and whoever ran first would pay for that.
  run("cat", [recording], { stdio: "ignore" });
  return {
    "asmheat annotate": [process.execPath, CLI, "annotate", recording],
    "perf annotate --stdio -l": ["perf", "annotate", "-i", recording, "--stdio", "-l", "-s", symbol],
  };
}

function raceOnPython(samples: number[], speRecords: number, runs: number) {
  const title = (count, what) =>
    `${count / MILLION} million ${what}, ${(fs.statSync(large).size / 2 ** 30).toFixed(2)} GiB`;
  for (const count of samples) {
    writeRepeated(pythonRecording(), count, large);
    const rounds = count < MILLION ? CLOSE_RACE_RUNS : runs;
    race(title(count, "samples of CPython"), annotators(large, INTERPRETER_LOOP), rounds);
  }
  writeSyntheticSpe(pythonRecording(), speRecords, large);
  race(title(speRecords, "synthetic SPE records"), annotators(large, INTERPRETER_LOOP), runs);
}

function raceOnStacks(count: number, runs: number) {
  for (const makesCall of [false, true]) {
    const program = buildManyPaths(makesCall);
    writeRepeated(
      perfRecord(path.join(folder, "paths.data"), [program], ["-g", "-F", "50000"]),
      count,
      large,
    );
    const title = `${count / MILLION} million samples with stacks, in a function with ${makesCall ? "a" : "no"} call`;
    race(title, annotators(large, "leaf"), runs);
  }
}

/** perf has no step to set beside it, since it gives no answer. */
function timeToAnswer(runs: number) {
  const env = { ...process.env, XDG_DATA_HOME: scratch(), XDG_CACHE_HOME: scratch() };
  const stamp = (name: string) => `date +%s%3N > ${name}`;
  const timeIn = (name: string) => Number(fs.readFileSync(path.join(folder, name), "utf8"));
  const record = [process.execPath, CLI, "record", "--", "sh", "-c", `"$@"; ${stamp("exited")}`, "sh"];
  const reader = `"$@" | { grep -q "of the run"; ${stamp("answered")}; cat >/dev/null; }`;
  const waits = Array.from({ length: runs }, () => {
    run("sh", ["-c", reader, "sh", ...record, ...pythonCommand(8)], { cwd: folder, env });
    return timeIn("answered") - timeIn("exited");
  });
  console.log(
    `From CPython's exit to the answer of "record" (median of ${runs})\n  ${(median(waits) / 1000).toFixed(2)} s`,
  );
}

const PARTS = {
  annotate() {
    raceOnStacks(3 * MILLION, 7);
    raceOnPython([0.6 * MILLION, 12 * MILLION], 6 * MILLION, 7);
    race(
      "A function of 400,000 instructions",
      annotators(perfRecord(large, [buildLongFunction()]), "generated"),
      3,
    );
    timeToAnswer(5);
  },
  tenfold() {
    raceOnStacks(30 * MILLION, 3);
    raceOnPython([120 * MILLION], 60 * MILLION, 3);
  },
  dwarf() {
    for (const compiler of ["g++", "clang++-19"] as const) {
      const program = buildLargeDwarf(folder, compiler);
      const title = `A program of ${(fs.statSync(program).size / 2 ** 20).toFixed(0)} MiB, with 200 MiB of .debug_info from ${compiler}`;
      race(title, annotators(perfRecord(large, [program]), HOT_FUNCTION), 3);
    }
  },
  editor: () => benchEditor(pythonRecording()),
  ab: benchAb,
  advice: benchAdvice,
  explain: benchExplain,
  trips: benchTrips,
};

async function main(parts: string[]) {
  const unknown = parts.find((part) => !(part in PARTS));
  if (unknown) throw new Error(`There is no part "${unknown}". There are: ${Object.keys(PARTS).join(", ")}.`);
  console.log(
    `${os.cpus().length} cores of ${os.cpus()[0].model}; ${run("perf", ["--version"]).trim()}; Node.js ${process.version}`,
  );
  for (const part of parts) await PARTS[part]();
}

void main(process.argv.length > 2 ? process.argv.slice(2) : ["annotate"]).finally(() =>
  fs.rmSync(SCRATCH_ROOT, { recursive: true, force: true }),
);
