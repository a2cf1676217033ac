import assert from "node:assert/strict";

/** Holds a run's CPU times against those that spend.c printed. They are cut to ticks of 10 ms, and include a shell's. */
export function assertTimesAsPrinted(time, output: string) {
  const [, user, system] = /user ([\d.]+) system ([\d.]+)/.exec(output).map(Number);
  const gaps = [time.user - user, time.system - system];
  assert.ok(
    gaps.every((gap) => Math.abs(gap) < 0.025),
    `${JSON.stringify(time)} against ${output}`,
  );
}
