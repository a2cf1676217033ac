// Profiles four slow loops, prints the top hazard of each, and times it beside the version that follows the advice.

import assert from "node:assert/strict";
import path from "node:path";
import { PROGRAMS, scratch } from "../support/files";
import { asmheatJson, run } from "../support/tools";
import { median } from "./timing";

const RUNS = 5;

export function benchAdvice() {
  const program = path.join(scratch(), "advice");
  run("gcc", ["-O2", "-g", "-fno-tree-vectorize", path.join(PROGRAMS, "advice.c"), "-o", program]);
  for (const name of ["sum", "filter", "columns", "chase"]) {
    const versions = [`${name}_before`, `${name}_after`];
    const recording = ["--no-keep", "-o", `${program}.data`, "-f", versions[0], "--", program, versions[0]];
    const hazard = asmheatJson("record", recording).findings.find(({ rule }) => rule !== "skid");
    const rounds = Array.from({ length: RUNS }, () =>
      versions.map((version) => run(program, [version]).split(" ")),
    );
    assert.equal(new Set(rounds.flat().map(([, result]) => result)).size, 1, "The two versions disagree.");
    const [before, after] = [0, 1].map((version) => median(rounds.map((round) => Number(round[version][0]))));
    console.log(
      `${name}: ${before.toFixed(3)} s to ${after.toFixed(3)} s, ${(before / after).toFixed(1)} times as fast`,
    );
    console.log(`  ${hazard?.rule}: ${hazard?.message.replaceAll("\n", "\n  ")}`);
  }
}
