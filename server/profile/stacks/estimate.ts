// How much of what stacks say is an estimate. In a default recording of code with no frame pointers, each sample is
// measured, but its callers come from stack copies that were taken less often.

import type { ProfileEvent } from "../../api/event";
import { getOrCreate, sumBy } from "../../base/collections";
import { countOf, formatShare } from "../../base/text";
import { Ending } from "../../read/perf/stacks/table";
import type { Profile } from "../profile";
import { type CallGraph, callGraphOf } from "./callGraph";
import type { Stack } from "./frames";
import { isEntryPoint } from "./gaps";

export interface StackEstimate {
  /** From 0 to 1: the part of the event whose callers are estimated. */
  share: number;
  /** How many stack copies that rests on. */
  copies: number;
}

/** Below this, estimates move no total by as much as its last digit is worth. Start-up code always has a few. */
const NOTABLE_SHARE = 0.01;

const SHARES = new WeakMap<CallGraph, Map<number, number>>();

/** Undefined where the callers were measured with each sample. */
export function stackEstimate(profile: Profile, event: ProfileEvent): StackEstimate | undefined {
  const graph = callGraphOf(profile, event);
  const copies = graph?.copiesOf(event);
  if (!graph || !copies) return undefined;
  const shares = getOrCreate(SHARES, graph, () => new Map<number, number>());
  const share = getOrCreate(shares, event.index, () => {
    const period = sumBy(graph.stacks(event), (stack) => (isEstimated(stack) ? stack.period : 0));
    return period / (profile.total.periods[event.index] || 1);
  });
  return share >= NOTABLE_SHARE ? { share, copies } : undefined;
}

/** What to say beside totals, callers and flame graphs. */
export function estimateNote(profile: Profile, event: ProfileEvent): string | undefined {
  const estimate = stackEstimate(profile, event);
  if (!estimate) return undefined;
  // Half the width of a 95% interval around an even split, where it is widest.
  const margin = Math.min(estimate.share, estimate.share / Math.sqrt(estimate.copies));
  return (
    `Totals and callers are estimated from ${countOf(estimate.copies, "stack sample")} ` +
    `(about ±${formatShare(margin)}). Self cost is measured.`
  );
}

/** What lies beyond `main`, or beyond a thread's first function, is the same for every sample. */
function isEstimated({ frames, measured, ending }: Stack): boolean {
  if (measured === 0 || (ending === Ending.Complete && frames.length - measured <= 1)) return false;
  return !frames.slice(0, measured).some(isEntryPoint);
}
