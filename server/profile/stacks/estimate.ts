// How much of what stacks say is an estimate. In a default recording of code with no frame pointers, each sample is
// measured, but its callers come from stack copies that were taken less often.

import type { ProfileEvent } from "../../api/event";
import type { StackEstimate } from "../../api/stacks";
import { getOrCreate, sumBy } from "../../base/collections";
import { Ending } from "../../read/perf/stacks/table";
import type { Profile } from "../profile";
import { callGraphOf } from "./callGraph";
import type { Stack } from "./frames";

/** Below this, estimates move no total by as much as its last digit is worth. Start-up code always has a few. */
const NOTABLE_SHARE = 0.01;

/** Undefined where the callers were measured with each sample. */
export function stackEstimate(profile: Profile, event: ProfileEvent): StackEstimate | undefined {
  const graph = callGraphOf(profile, event);
  const copies = graph?.copiesOf(event);
  if (!graph || !copies) return undefined;
  const share = getOrCreate(graph.estimatedShares, event.index, () => {
    const period = sumBy(graph.stacks(event), (stack) => (isEstimated(stack) ? stack.period : 0));
    return period / (profile.total.periods[event.index] || 1);
  });
  return share >= NOTABLE_SHARE ? { share, copies } : undefined;
}

/** What lies beyond `main`, or beyond a thread's first function, is the same for every sample. */
function isEstimated({ frames, measured, ending }: Stack): boolean {
  if (measured === 0 || (ending === Ending.Complete && frames.length - measured <= 1)) return false;
  return !frames.slice(0, measured).some((frame) => frame.isEntryPoint());
}
