// Charges the time in libraries, and in small functions, to the line of the user's code that calls them.

import type { ProfileEvent } from "../../api/event";
import { getOrCreate, groupBy, maxBy, sumBy } from "../../base/collections";
import type { ProfiledFunction } from "../../profile/module";
import type { Profile } from "../../profile/profile";
import { ownFrames, ownOrDependencyFrames } from "../../profile/sourceCost";
import { callGraphOf } from "../../profile/stacks/callGraph";
import type { StackFrame } from "../../profile/stacks/frames";
import {
  calledName,
  isAllocatorWrapper,
  isLibrary,
  isLibraryCall,
  type Ownership,
  type Purpose,
  purposeOf,
} from "./routines";

export interface Charge {
  /** The sampled function. */
  leaf: ProfiledFunction;
  /** The routine that the user's code called. For a leaf of the user's own, it is that leaf. */
  callee: ProfiledFunction;
  /** Absent where the stack reaches no code of the user's. */
  site?: StackFrame;
  /** Where the function that is being explained makes the call that leads to it. */
  entry?: StackFrame;
  /** Absent for a leaf of the user's own. */
  purpose?: Purpose;
  /** The leaf is the user's own, and a library called it. */
  isCallback?: boolean;
  /** Its part of all samples of the event. */
  share: number;
}

/** To say that this much of the time is in calls of dependencies only repeats the user's own lines. */
const LEAST_DEPENDENCY_PART = 0.5;

/** Samples in the kernel are left out. `own` is taken for the user's code, wherever it is from. */
export function chargesOf(profile: Profile, event: ProfileEvent, own?: ProfiledFunction): Charge[] {
  const charges = chargedTo(ownFrames, profile, event, own);
  const unexplained = charges.filter(({ purpose }) => purpose === "other");
  const isOfDependency = !own && shareOfAll(unexplained) >= LEAST_DEPENDENCY_PART * shareOfAll(charges);
  return isOfDependency ? chargedTo(ownOrDependencyFrames, profile, event) : charges;
}

function chargedTo(
  owned: Ownership,
  profile: Profile,
  event: ProfileEvent,
  own?: ProfiledFunction,
): Charge[] {
  const total = profile.total.periods[event.index];
  const [leaves, calls] = [new Map<ProfiledFunction, boolean>(), new Map<StackFrame, boolean>()];
  const isOwnCall = (frame: StackFrame): boolean =>
    frame.host === own || !getOrCreate(calls, frame, () => isLibraryCall(frame, owned));
  const charge = (leaf: ProfiledFunction, callers: StackFrame[], period: number): Charge[] => {
    if (leaf.module.recorded.kind === "kernel") return [];
    // Telling a library decodes its debug info, which the stacks of other functions are not worth.
    const entry = own && callers.find(({ host }) => host === own);
    if (own && leaf !== own && !entry) return [];
    const share = period / total;
    const depth = callers.findIndex(isOwnCall);
    if (leaf === own || !getOrCreate(leaves, leaf, () => isLibrary(leaf, owned)))
      return [{ leaf, callee: leaf, site: callers[depth], entry, isCallback: depth > 0, share }];
    const routines = [leaf, ...callers.slice(0, depth < 0 ? undefined : depth).map(({ host }) => host)];
    const [callee, purpose] = [depth < 0 ? leaf : routines[depth], purposeOf(routines)];
    const isUser = (frame: StackFrame): boolean =>
      isOwnCall(frame) && (frame.host === own || !isAllocatorWrapper(frame));
    const site = (purpose === "allocation" ? callers.find(isUser) : undefined) ?? callers[depth];
    return [{ leaf, callee, site, entry, purpose, share }];
  };
  const graph = callGraphOf(profile, event);
  if (!graph)
    return (own ? [own] : profile.functions(event)).flatMap((leaf) =>
      charge(leaf, [], leaf.cost.periods[event.index]),
    );
  return [...graph.stacks(event)].flatMap(({ frames: [first, ...callers], period }) =>
    first ? charge(first.host, callers, period) : [],
  );
}

export function shareOfAll(charges: Charge[]): number {
  return sumBy(charges, ({ share }) => share);
}

/** The charges that agree on a key, for the key with the largest share. */
export function heaviest<K>(charges: Charge[], keyOf: (charge: Charge) => K): Charge[] {
  return maxBy(groupBy(charges, keyOf).values(), shareOfAll) ?? [];
}

/** The names of the routines that were called, costliest first. */
export function calleesOf(charges: Charge[]): string[] {
  const named = charges.filter(({ callee }) => callee.name !== null);
  const byName = groupBy(named, ({ callee }) => calledName(callee));
  const names = [...byName].sort(([, a], [, b]) => shareOfAll(b) - shareOfAll(a)).map(([name]) => name);
  return names.length > 0 ? names : [charges[0].callee.module.name];
}
