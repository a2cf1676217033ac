// What must be seen of test/fixtures/programs/phases.c, wherever it ran.

import assert from "node:assert/strict";
import path from "node:path";
import { lineOf, PROGRAMS } from "../support/files";

export const PHASES = path.join(PROGRAMS, "phases.c");

/** Each of the longer waits is at its own line, and about as long as the program makes it. `slack` is in seconds. */
export function assertWaits({ waits }, slack: number, scale = 1) {
  for (const [comment, name, routine, kind, seconds, isIdle] of [
    ["the long nap", "nap", /usleep/, "sleep", 0.45 * scale, true],
    ["the pipe", "listener", /read/, "io", 0.6 * scale, false],
  ]) {
    const wait = waits.find(({ source }) => source?.line === lineOf(PHASES, comment));
    assert.deepEqual(
      [wait?.function, wait?.kind, wait?.idleSeconds > seconds / 2],
      [name, kind, isIdle],
      JSON.stringify(waits),
    );
    assert.match(wait.routine, routine);
    assert.ok(Math.abs(wait.seconds - seconds) < slack, JSON.stringify(wait));
  }
}
