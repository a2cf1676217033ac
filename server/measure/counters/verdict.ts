// The sentence that ends top-down: what bounds the program, and which recording to take next.

import type { TopDownMetric } from "../../api/counters";
import { maxBy } from "../../base/collections";
import type { Per } from "./topDown";

/** N1 has no slot events. With fewer stalled cycles than this, in percent, it is mostly doing work. */
const NOTABLE_STALLS = 20;
/** Misses per thousand instructions at which a stalled back end is put down to memory. Rules of thumb. */
const MEMORY_SIGNS = [
  { event: "L2D_CACHE_REFILL", what: "L2 misses", atLeast: 2 },
  { event: "DTLB_WALK", what: "TLB walks", atLeast: 1 },
  { event: "L1D_CACHE_REFILL", what: "L1 misses", atLeast: 20 },
];
const MISPREDICTS = { event: "BR_MIS_PRED_RETIRED", atLeast: 5 };

const RECORD_CYCLES = 'record cycles ("asmheat record", or Profile Function)';
const RECORD_BRANCHES =
  "record with --mode counters, and switch the heat to branch-misses to find the branches";

export function verdictOf(metrics: TopDownMetric[], per: Per, hasSpe: boolean): string {
  const tops = metrics.filter(({ depth }) => depth === 0);
  const worst = maxBy(tops, ({ percent }) => percent ?? 0);
  if (!worst?.percent || tops.some(({ percent }) => percent === null))
    return (
      "Top-down cannot say what bounds the program, because this PMU does not count all " +
      `of its events (small instances and emulators hide some); next, ${RECORD_CYCLES}.`
    );
  const share = `${worst.percent.toFixed(0)}% of ${worst.of}`;
  const mpki = (event: string): number => 1000 * per(event, "INST_RETIRED");
  const mispredicts = mpki(MISPREDICTS.event);
  if (worst.name === "retiring" || (worst.of === "cycles" && worst.percent < NOTABLE_STALLS)) {
    const evidence = worst.name === "retiring" ? `${share} retire` : `neither end stalls for over ${share}`;
    return (
      `The program is bound by how many instructions it runs (${evidence}); ` +
      `next, ${RECORD_CYCLES}, and look for work to remove or vectorise.`
    );
  }
  if (worst.name === "bad_speculation")
    return `The program is bound by bad speculation (${share}); next, ${RECORD_BRANCHES}.`;
  if (worst.name.startsWith("frontend")) {
    return mispredicts >= MISPREDICTS.atLeast
      ? `The program is bound by the front end (${share}), probably through mispredicted branches ` +
          `(${mispredicts.toFixed(1)} per thousand instructions); next, ${RECORD_BRANCHES}.`
      : `The program is bound by the front end (${share}), which cannot fetch code fast enough; ` +
          `next, ${RECORD_CYCLES}, and see how widely the hot code is spread.`;
  }
  const { isMemory, why } = backendCause(metrics, mpki);
  const forMemory = hasSpe
    ? "record with --mode spe to find the slow loads"
    : "record with --mode counters, and switch the heat to cache-misses to find the loads";
  const next = isMemory ? forMemory : `${RECORD_CYCLES}, and read the hot loops' chains and busy pipes`;
  return `The program is bound by the back end (${share})${why}; next, ${next}.`;
}

function backendCause(
  metrics: TopDownMetric[],
  mpki: (event: string) => number,
): { isMemory: boolean; why: string } {
  const [memory, core] = ["backend_mem_bound", "backend_core_bound"].map(
    (wanted) => metrics.find(({ name }) => name === wanted)?.percent ?? NaN,
  );
  if (memory >= core)
    return { isMemory: true, why: `, waiting for memory in ${memory.toFixed(0)}% of its stalls` };
  if (memory < core)
    return { isMemory: false, why: `, waiting for the core itself in ${core.toFixed(0)}% of its stalls` };
  const sign = MEMORY_SIGNS.find(({ event, atLeast }) => mpki(event) >= atLeast);
  if (sign) {
    const rate = `${mpki(sign.event).toFixed(1)} ${sign.what} per thousand instructions`;
    return { isMemory: true, why: `, probably waiting for memory (${rate})` };
  }
  const isKnown = MEMORY_SIGNS.every(({ event }) => Number.isFinite(mpki(event)));
  return isKnown
    ? { isMemory: false, why: ", probably in the core itself, as misses are rare" }
    : { isMemory: true, why: "" };
}
