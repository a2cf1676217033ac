// A loop's trips and cycles from branch records, which need no counter in the loop. A record reaches back only a few
// dozen branches from a sample, and samples favour what is slow, so each figure is given only where that cannot mislead.

import { sumBy } from "../base/collections";
import type { MeasuredLoop } from "../model/registerFindings";
import { isInLoop, type Loop } from "./flow/loops";
import type { Trace } from "./traces";

const LEAST_TRACES = 50;
/** An exit that is no older than this leaves most of the records to reach back to its entry. */
const RECENT = 0.25;
/** A figure stands for the loop only if this part of its traces shows it. */
const NEARLY_ALL = 0.95;
/** Past this, some iterations are far slower than the rest, and traces mostly end just before one of those. */
const MOST_UNEVEN = 1.1;

/** A loop with a call gets neither figure, since the callee would fill the records with its own branches. */
export function fromBranches(loop: Loop, traces: Trace[]): Omit<MeasuredLoop, "address"> {
  const inside = traces.filter((trace) => endsIn(trace, loop));
  if (inside.length < LEAST_TRACES || loop.entries.length > 1) return {};
  if (loop.ops().some(({ callsOut }) => callsOut)) return {};
  return {
    trips: areShort(loop, inside) ? meanLength(loop, traces) : undefined,
    cycles: meanCycles(loop, inside),
  };
}

function endsIn([newest]: Trace, loop: Loop): boolean {
  return isInLoop(newest.last, loop);
}

/** Where each iteration of the newest entry began, and whether the first of them is among those. */
function iterationsIn(loop: Loop, trace: Trace): { starts: number[]; isWhole: boolean } {
  const header = loop.header.first;
  const starts: number[] = [];
  for (const [index, { first, last, source }] of trace.entries()) {
    if (header.index < first.index || header.index > last.index) continue;
    starts.push(index);
    const before = first === header ? source : header.code.ops[header.index - 1];
    if (!before || !isInLoop(before, loop)) return { starts, isWhole: true };
  }
  return { starts, isWhole: false };
}

/** A few long entries hold most of a loop's samples, so they show here however rare they are. */
function areShort(loop: Loop, inside: Trace[]): boolean {
  return inside.filter((trace) => iterationsIn(loop, trace).isWhole).length >= NEARLY_ALL * inside.length;
}

/** It counts entries that had ended by the sample, since the one that a sample is in tends to be long. */
function meanLength(loop: Loop, traces: Trace[]): number | undefined {
  const ended = traces.flatMap((trace) => {
    const earlier = endsIn(trace, loop) ? beforeEntry(loop, trace) : trace;
    const iterations = iterationsIn(loop, earlier);
    return iterations.starts.length > 0 && earlier[iterations.starts[0]].age <= RECENT ? [iterations] : [];
  });
  const whole = ended.filter(({ isWhole }) => isWhole);
  if (whole.length < Math.max(LEAST_TRACES, NEARLY_ALL * ended.length)) return undefined;
  return sumBy(whole, ({ starts }) => starts.length) / whole.length;
}

function beforeEntry(loop: Loop, trace: Trace): Trace {
  const { starts, isWhole } = iterationsIn(loop, trace);
  return isWhole ? trace.slice(starts[starts.length - 1] + 1) : [];
}

/** Slow iterations get more samples, so the mean of all iterations is the harmonic mean of the sampled ones. */
function meanCycles(loop: Loop, inside: Trace[]): number | undefined {
  const paces = inside.flatMap((trace) => paceIn(loop, trace) ?? []);
  if (paces.length < Math.max(LEAST_TRACES, NEARLY_ALL * inside.length)) return undefined;
  const harmonic = paces.length / sumBy(paces, ({ steady }) => 1 / steady);
  return sumBy(paces, ({ most }) => most) / paces.length <= MOST_UNEVEN * harmonic ? harmonic : undefined;
}

/**
 * `steady` is the mean of the iterations that were timed from end to end. `most` adds the two that were not: the
 * oldest, which may include the way in, and the sampled one, which is taken to be as slow as any.
 */
function paceIn(loop: Loop, trace: Trace): { steady: number; most: number } | undefined {
  const starts = iterationsIn(loop, trace).starts.filter((index) => index > 0);
  if (starts.length < 2) return undefined;
  const oldest = starts[starts.length - 1];
  const timed = trace.slice(starts[0], oldest).map(({ cycles }) => cycles);
  const total = sumBy(timed, (cycles) => cycles);
  if (total === 0) return undefined;
  const [steady, ends] = [total / (starts.length - 1), trace[oldest].cycles + Math.max(...timed)];
  return { steady, most: (total + ends) / (starts.length + 1) };
}
