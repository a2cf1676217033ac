// Synthetic branch records of a list walk that a caller runs again and again, sampled evenly in time.

/** f: mov x1, xzr; 1: ldr x2, [x0, 8]; add x1, x1, x2; ldr x0, [x0]; cbnz x0, 1b; mov x0, x1; ret */
export const WALK_BYTES = "e1031faa020440f92100028b000040f9a0ffffb5e00301aac0035fd6";
const [HEAD, LOAD, LATCH, RETURN] = [4, 12, 16, 24];
const CALLER = 0x800;

/**
 * `lengthOf(entry)` gives the trips of each entry, and `cyclesOf(iteration, trip)` the cycles of each iteration. Between
 * entries the caller takes `between` branches. It returns the histories of the samples in the walk, and the true figures.
 */
export function walkHistories({ start, lengthOf, cyclesOf, between = 0, depth = 32, iterations = 200_000 }) {
  const steps = [];
  const caller = start + CALLER;
  let [done, entries, loopCycles] = [0, 0, 0];
  const step = (at, from, to, cycles) => steps.push({ at, from, to, cycles });
  while (done < iterations) {
    for (let count = 0; count < between; count++) step(undefined, caller + 8, caller, 3);
    step(undefined, caller + 12, start, 2);
    const length = lengthOf(entries++);
    for (let trip = 1; trip <= length; trip++) {
      const cycles = cyclesOf(done++, trip);
      loopCycles += cycles;
      if (trip < length) step(start + LOAD, start + LATCH, start + HEAD, cycles);
      else step(start + LOAD, undefined, undefined, cycles);
    }
    step(start + RETURN, start + RETURN, caller, 2);
  }
  return { histories: sampled(steps, depth), trips: done / entries, cycles: loopCycles / done };
}

/** The gaps are uneven, so that samples keep no step with the program. */
function sampled(steps, depth: number, count = 2000) {
  const period = steps.reduce((total, { cycles }) => total + cycles, 0) / count;
  const [histories, taken] = [[], []];
  let [now, next, since, samples] = [0, 0, 0, 0];
  for (const { at, from, to, cycles } of steps) {
    for (now += cycles; next < now; next += period * (0.5 + ((samples++ * Math.SQRT2) % 1)))
      if (at !== undefined) histories.push({ address: at, branches: taken.slice(-depth).reverse() });
    since += cycles;
    if (from === undefined) continue;
    taken.push({ from, to, cycles: Math.min(since, 0xffff) });
    since = 0;
  }
  return histories;
}
