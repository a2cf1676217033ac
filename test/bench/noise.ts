// How often `diff --threshold` passes, fails and cannot tell on this machine, with and without a planted regression.
// Usage: npx tsx test/bench/noise.ts [FOLDER]. The recordings in FOLDER are reused, and made if they are missing.

import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { isSignificant } from "../../server/api/comparison";
import { Comparison } from "../../server/engine/compare/comparison";
import { gateOf } from "../../server/engine/compare/gate";
import type { ComparedRun } from "../../server/engine/compare/sides";
import { subjectsOfRecordings } from "../../server/engine/compare/subjects";
import { runIn } from "../compare/sides";
import { PROGRAMS, scratch } from "../support/files";
import { asmheatJson, run } from "../support/tools";

const ROUNDS = 20;
const TRIALS = 100;
const REPEATS = [1, 5, 10];
const THRESHOLDS = [10, 25];
const COMMANDS = {
  computes: ["mixed"],
  "computes 30% more": ["mixed", "all", "130"],
  waits: ["work", "150", "10", "200"],
  "waits, 10x in the kernel": ["work", "150", "100", "200"],
  "waits twice as long": ["work", "150", "10", "400"],
};

/** The commands take turns, so that all meet the same load. */
async function recordAll(folder: string) {
  const env = { ...process.env, XDG_DATA_HOME: scratch() };
  const runs: Record<string, ComparedRun[]> = {};
  for (let round = 0; round < ROUNDS; round++) {
    for (const [index, [kind, [name, ...args]]] of Object.entries(COMMANDS).entries()) {
      const [program, file] = [name, `${index}-${round}.data`].map((each) => path.join(folder, each));
      if (!fs.existsSync(program)) run("gcc", ["-O2", "-g", path.join(PROGRAMS, `${name}.c`), "-o", program]);
      if (!fs.existsSync(file)) asmheatJson("record", ["-o", file, "--", program, ...args], { env });
      (runs[kind] ??= []).push(await runIn(file));
    }
  }
  return runs;
}

/** Each trial takes neighbouring rounds, and deals them to the sides at random. */
function trialsOf(repeats: number): number[][][] {
  const order = fc.shuffledSubarray([...Array(2 * repeats).keys()], { minLength: 2 * repeats });
  return fc
    .sample(fc.tuple(fc.noBias(fc.nat(ROUNDS - 2 * repeats)), order), { seed: 1, numRuns: TRIALS })
    .map(([first, steps]) =>
      [steps.slice(0, repeats), steps.slice(repeats)].map((side) => side.map((step) => first + step)),
    );
}

async function score(baseline: ComparedRun[], changed: ComparedRun[], repeats: number) {
  const comparisons = await Promise.all(
    trialsOf(repeats).map(([a, b]) =>
      Comparison.of({ before: a.map((at) => baseline[at]), after: b.map((at) => changed[at]) }),
    ),
  );
  const share = (happens: (comparison: Comparison) => boolean) =>
    Math.round((100 * comparisons.filter(happens).length) / comparisons.length);
  const gates = THRESHOLDS.map((threshold) => [
    `at ${threshold}%`,
    ["passed", "inconclusive", "regression"]
      .map((outcome) =>
        share(
          (each) => gateOf(subjectsOfRecordings(each, undefined), threshold, each.totals).outcome === outcome,
        ),
      )
      .join(" / "),
  ]);
  return {
    ...Object.fromEntries(gates),
    "whole run changed": share(({ deciding }) => deciding.some(({ change }) => isSignificant(change))),
    "a function changed": share(({ functions }) => functions.some(({ change }) => isSignificant(change))),
  };
}

async function main() {
  const runs = await recordAll(path.resolve(process.argv[2] ?? scratch()));
  const [spreads, scores] = [{}, {}];
  for (const [kind, changed] of Object.entries(runs)) {
    const baseline = runs[/^\w+/.exec(kind)[0]];
    const times = changed.map(({ profile }) => profile.outcome.time);
    const range = (values: number[]) =>
      `${Math.min(...values).toFixed(2)}-${Math.max(...values).toFixed(2)} s`;
    spreads[kind] = {
      wall: range(times.map(({ wall }) => wall)),
      cpu: range(times.map(({ user, system }) => user + system)),
    };
    for (const repeats of REPEATS)
      scores[`${kind}, ${repeats} a side`] = await score(baseline, changed, repeats);
  }
  // With no command to go by, runs are judged as those of two builds are.
  for (const { profile } of Object.values(runs).flat()) profile.recording.setup.command = undefined;
  for (const kind of ["computes", "waits"])
    scores[`${kind}, 1 a side, as two builds`] = await score(runs[kind], runs[kind], 1);
  console.table(spreads);
  console.log("In percent of the trials. A gate's figures are: passed / cannot tell / regression.");
  console.table(scores);
}

void main();
