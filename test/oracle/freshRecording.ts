import path from "node:path";
import { EXAMPLE, PROGRAMS, scratch } from "../support/files";
import { asmheatJson, perfRecord, run } from "../support/tools";
import {
  assertCodeEqualsObjdump,
  assertCountsEqualPerf,
  assertFramesEqualSymbolizer,
  listingsOf,
} from "./compare";

export const GRID = path.join(EXAMPLE, "grid.c");
export const SHAPES = path.join(PROGRAMS, "shapes.cpp");

/** Builds and records a program, and holds every function of it against all three oracles. */
export async function check(
  build: string,
  source: string,
  { args = [], perfFlags = [], isWanted = Boolean } = {},
) {
  const folder = scratch();
  const [compiler, ...flags] = build.split(" ");
  const binary = path.join(folder, "program");
  run(compiler, [...flags, "-o", binary, source], { cwd: folder });
  const recording = perfRecord(path.join(folder, "perf.data"), [binary, ...args], perfFlags);
  const ours = await listingsOf(recording, binary, isWanted);
  assertCountsEqualPerf(recording, binary, ours);
  assertFramesEqualSymbolizer(binary, ours);
  assertCodeEqualsObjdump(binary, ours);
  return { ...ours, recording };
}

export const isSampled = ({ cost }) => cost.sampleCount > 0;

export const walkerName = ({ recording }) =>
  asmheatJson("annotate", [recording, "--function", "Walker::walk"]).function.name;
