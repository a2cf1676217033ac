// Programs with no frame pointers, whose shapes tell the right totals.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { ROOT, scratch } from "../support/files";
import { asmheatJson, codesOf, run } from "../support/tools";

const SHAPES = path.join(ROOT, "test/fixtures/stacks/shapes.c");
export const ROUNDS = "60000000";
export const only = (byEvent) => Object.values<number>(byEvent)[0];

export let cwd;

/** Gives the recording, and the total of each function as a share of the program. */
export function record(command: string[], flags: string[] = []) {
  const file = path.join(scratch(), "perf.data");
  const env = { ...process.env, FAKE_TOKEN: "hunter2" };
  asmheatJson("record", ["-o", file, "--no-keep", ...flags, "--", ...command], { cwd, env });
  const top = asmheatJson("top", [file, "--sort", "total"]);
  const rows = top.functions.map(({ name, total }) => [name, only(total.periods) / top.events[0].period]);
  return { file, top, totals: Object.fromEntries(rows) };
}

/** Four standard deviations of the split, by the number of stacks that the product says it rests on. */
export function assertWhole({ top, totals }, ...outer: string[]) {
  assert.deepEqual(codesOf(top.stacks), []);
  const gap = top.functions.find(({ module }) => module === "[unknown]");
  assert.ok(!gap || only(gap.total.samples) < 0.03 * top.events[0].samples);
  for (const name of [...outer, "mixed"]) assert.ok(totals[name] > 0.95, `${name}: ${totals[name]}`);
  assert.ok(Math.abs(totals.most - 0.75) < 2 / Math.sqrt(top.stacks.estimate.copies), `most: ${totals.most}`);
  assert.ok(Math.abs(totals.most + totals.some - totals.spin) < 0.02);
  for (const row of top.functions) assert.ok(only(row.total.samples) >= only(row.samples));
}

/** Gives the recording. */
export function assertWholeAndSmall(perf: string) {
  const recorded = record(["./shapes", "callback", ROUNDS], ["--perf", perf]);
  const { file, top } = recorded;
  assertWhole(recorded, "main", "compare");
  assert.equal(top.events.length, 1);
  assert.match(run(perf, ["evlist", "-F", "-i", file]), /^\S+ sample_freq=3999\n(dummy.*\n)?$/);
  assert.equal(
    run(perf, ["script", "-i", file, "-G", "-F", "ip"]).trim().split("\n").length,
    top.events[0].samples,
  );
  const bytes = fs.readFileSync(file);
  assert.ok(!bytes.includes("hunter2") && bytes.length < 30_000 + 200 * top.events[0].samples);
  assert.equal(fs.statSync(file).mode & 0o777, 0o600);
  return file;
}

/** Call it in a suite, after `requires`. */
export function useShapes() {
  before(() => run("gcc", ["-O2", "-g", "-pthread", SHAPES, "-o", "shapes"], { cwd: (cwd = scratch()) }));
}
