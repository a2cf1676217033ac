// Gives a sample its callers from the stack copies that were taken, less often, beside it.
//
// A sample tells which function ran and where on the stack its frame was: its base. A copy that has the same function at
// the same base was nearly always reached by the same calls. Where several paths lead there, the copy that is nearest in
// time decides, so each path gets its share. A small copy that ends early is continued from a larger one in the same way.

import { getOrCreate, lastIndexAtMost } from "../../support/collections";
import { PairTable } from "./pairTable";
import { Ending } from "./table";

/** One frame of one thread at one time. All addresses are runtime addresses. */
export interface Activation {
  pid: number;
  tid: number;
  time: number;
  /** Where its function starts. */
  start: number;
  /** Where it goes on after its call. NaN if it was running. */
  returnAddress: number;
  /** NaN if it is not known. */
  base: number;
}

/** An unwound stack copy. The arrays are by frame, innermost first. */
export interface Copy extends Pick<Activation, "pid" | "tid" | "time"> {
  addresses: Float64Array;
  starts: Float64Array;
  bases: Float64Array;
  ending: Ending;
}

/** A list of return addresses: a node of the tree, or with none the complement of an `Ending`. */
export type Callers = number;

/** Stands for one or more frames that no copy shows. */
const GAP = 0;
const ANY_BASE = -1;
/** Beyond this many frames, copies are thinned out evenly. That leaves thousands, and bounds time and memory. */
const MAX_FRAMES = 2 ** 20;
/** A caller that is on this many copies in a row, before and after a sample, is taken to be on its stack too. */
const NEIGHBOURS = 16;

/** The callers that one kind of frame had, in order of time. */
class Sightings {
  readonly times: number[] = [];
  readonly callers: Callers[] = [];
  /** How many samples have drawn on these. */
  uses = 0;
  shared?: Callers;

  add(time: number, callers: Callers): void {
    this.times.push(time);
    this.callers.push(callers);
  }

  nearest(time: number): Callers {
    const { times } = this;
    const before = lastIndexAtMost(times, time);
    const isAfter =
      before < 0 || (before + 1 < times.length && times[before + 1] - time < time - times[before]);
    return this.callers[isAfter ? before + 1 : before];
  }
}

/** What some copies of one process show. */
class Index {
  readonly byThread = new Map<number, Sightings>();
  private readonly byFrame = new Map<number, Map<number, Sightings>>();

  add(frame: Activation, callers: Callers): void {
    for (const key of [roleOf(frame), functionOf(frame)]) {
      const byBase = getOrCreate(this.byFrame, key, () => new Map<number, Sightings>());
      for (const base of Number.isNaN(frame.base) ? [ANY_BASE] : [frame.base, ANY_BASE])
        getOrCreate(byBase, base, () => new Sightings()).add(frame.time, callers);
    }
  }

  /** The same base matters most. Next, a running function is matched with copies in which it ran, as they have its odds. */
  find(frame: Activation): Sightings | undefined {
    const [inRole, inAny] = [this.byFrame.get(roleOf(frame)), this.byFrame.get(functionOf(frame))];
    return inRole?.get(frame.base) ?? inAny?.get(frame.base) ?? inRole?.get(ANY_BASE) ?? inAny?.get(ANY_BASE);
  }
}

function roleOf({ start, returnAddress }: Activation): number {
  return Number.isNaN(returnAddress) ? start : -returnAddress;
}

/** It differs from every role, as those are whole numbers. */
function functionOf({ start }: Activation): number {
  return start + 1 / 2;
}

export class StackEstimator {
  /** Whether the last answer drew on a copy that no earlier one did. */
  isFirstUse = false;
  /** A return address, under the node of its own callers. */
  private readonly tree = new PairTable();
  private readonly depths: number[] = [];
  private copies: Copy[] = [];
  private frameCount = 0;
  private offered = 0;
  private stride = 1;
  private indexes = new Map<number, Index>();

  constructor(private readonly maxFrames = MAX_FRAMES) {}

  add(copy: Copy): void {
    // One that ends within the running function's own frame shows no caller.
    if (copy.addresses.length < 2 || this.offered++ % this.stride !== 0) return;
    this.copies.push(copy);
    this.frameCount += copy.addresses.length;
    if (this.frameCount <= this.maxFrames) return;
    this.stride *= 2;
    this.copies = this.copies.filter((_, index) => index % 2 === 0);
    this.frameCount = this.copies.reduce((sum, { addresses }) => sum + addresses.length, 0);
  }

  /** Call it after the last copy. */
  finish(): void {
    const copies = this.copies.splice(0).sort((a, b) => a.time - b.time || 0);
    const isWhole = ({ ending }: Copy): boolean => ending === Ending.Complete;
    this.indexes = this.indexOf(copies.filter(isWhole), () => ~Ending.Complete);
    if (copies.every(isWhole)) return;
    this.indexes = this.indexOf(copies, (copy) => {
      const rest = isWhole(copy) ? undefined : this.likeliest(frameOf(copy, copy.addresses.length - 1));
      return rest ?? ~copy.ending;
    });
  }

  /** For a sample of time, which is what copies are taken by. Undefined if no copy tells. */
  likeliest(frame: Activation): Callers | undefined {
    return this.sightingsOf(frame)?.nearest(frame.time) ?? this.fromNeighbours(frame);
  }

  /** For any other event. Time says nothing of which path had the cache misses, so only what all paths share is given. */
  certain(frame: Activation): Callers | undefined {
    const sightings = this.sightingsOf(frame);
    if (!sightings) return this.fromNeighbours(frame);
    const shared = (sightings.shared ??= sightings.callers.reduce((a, b) => this.sharedBy(a, b)));
    return shared === sightings.callers[0] ? shared : this.withGap(shared);
  }

  /** Innermost first. A gap is 0. */
  expand(callers: Callers): { addresses: number[]; ending: Ending } {
    const addresses: number[] = [];
    let node = callers;
    for (; node >= 0; node = this.tree.firsts[node]) addresses.push(this.tree.seconds[node]);
    return { addresses, ending: ~node };
  }

  private sightingsOf(frame: Activation): Sightings | undefined {
    const sightings = this.indexes.get(frame.pid)?.find(frame);
    this.isFirstUse = sightings !== undefined && sightings.uses++ < sightings.times.length;
    return sightings;
  }

  private fromNeighbours({ pid, tid, time }: Activation): Callers | undefined {
    const { times = [], callers = [] } = this.indexes.get(pid)?.byThread.get(tid) ?? {};
    const after = lastIndexAtMost(times, time) + 1;
    if (after === 0 || after === times.length) return undefined;
    const around = callers.slice(Math.max(0, after - NEIGHBOURS), after + NEIGHBOURS);
    return this.withGap(around.reduce((a, b) => this.sharedBy(a, b)));
  }

  private withGap(callers: Callers): Callers | undefined {
    if (callers < 0) return undefined;
    return this.tree.seconds[callers] === GAP ? callers : this.link(GAP, callers);
  }

  /** `restOf` gives the callers of a copy's outermost frame. */
  private indexOf(copies: Copy[], restOf: (copy: Copy) => Callers): Map<number, Index> {
    const indexes = new Map<number, Index>();
    for (const copy of copies) {
      const index = getOrCreate(indexes, copy.pid, () => new Index());
      let callers = restOf(copy);
      for (let depth = copy.addresses.length - 1; ; depth--) {
        if (callers >= 0 || copy.ending === Ending.Complete) index.add(frameOf(copy, depth), callers);
        if (depth === 0) break;
        callers = this.link(copy.addresses[depth], callers);
      }
      getOrCreate(index.byThread, copy.tid, () => new Sightings()).add(copy.time, callers);
    }
    return indexes;
  }

  private link(address: number, callers: Callers): Callers {
    const node = this.tree.idOf(callers, address);
    this.depths[node] = this.depthOf(callers) + 1;
    return node;
  }

  private depthOf(callers: Callers): number {
    return callers < 0 ? 0 : this.depths[callers];
  }

  /** The outer frames that both have. */
  private sharedBy(one: Callers, other: Callers): Callers {
    let [a, b] = [one, other];
    while (a !== b && (a >= 0 || b >= 0)) {
      if (this.depthOf(a) >= this.depthOf(b)) a = this.tree.firsts[a];
      else b = this.tree.firsts[b];
    }
    return a;
  }
}

function frameOf({ pid, tid, time, addresses, starts, bases }: Copy, depth: number): Activation {
  const returnAddress = depth === 0 ? NaN : addresses[depth];
  return { pid, tid, time, start: starts[depth], returnAddress, base: bases[depth] };
}

/**
 * Leaves out each round of a recursion that repeats only calls already seen. No total, caller or callee changes, and a
 * stack that is thousands deep takes no more room in each sample than any other.
 */
export function withoutRepeats(addresses: number[]): number[] {
  const kept: number[] = [];
  const calls = new PairTable();
  const ids = new Map<number, number>();
  let lastNew = 0;
  for (const address of addresses) {
    const id = getOrCreate(ids, address, () => ids.size);
    const known = calls.size;
    if (calls.idOf(id, kept.at(-1) ?? GAP) === known) lastNew = kept.length;
    const earlier = kept.indexOf(address, lastNew);
    if (earlier >= 0) kept.length = earlier + 1;
    else kept.push(address);
  }
  return kept;
}
