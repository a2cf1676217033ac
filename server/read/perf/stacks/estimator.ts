// Gives a sample its callers from the stack copies that were taken, less often, beside it.
//
// A sample tells which function ran and where on the stack its frame was: its base. A copy that has the same function at
// the same base was nearly always reached by the same calls. Where several paths lead there, the copy that is nearest in
// time decides, so each path gets its share. A small copy that ends early is continued from a larger one in the same way.

import { getOrCreate, groupBy, lastIndexAtMost, maxBy } from "../../../base/collections";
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
interface Copy extends Pick<Activation, "pid" | "tid" | "time"> {
  addresses: Float64Array;
  starts: Float64Array;
  bases: Float64Array;
  ending: Ending;
  /** The size of the sample that held it. Copies of one event have one size. */
  size: number;
  /** Set once a sample has drawn on it. */
  isUsed?: boolean;
}

/** A list of return addresses: a node of the tree, or with none the complement of an `Ending`. */
export type Callers = number;

/** Stands for one or more frames that no copy shows. */
const GAP = 0;
const ANY_BASE = -1;
/** Beyond this many frames, copies are thinned out evenly. That leaves thousands, and bounds time and memory. */
const MAX_FRAMES = 2 ** 20;
/** More than `record` asks for. Each size takes a round of indexing. */
const MAX_SIZES = 8;
/** A caller that is on this many copies in a row, before and after a sample, is taken to be on its stack too. */
const NEIGHBOURS = 4;

/** The callers that one kind of frame had, in order of time. */
class Sightings {
  readonly times: number[] = [];
  readonly callers: Callers[] = [];
  readonly copies: Copy[] = [];
  shared?: Callers;

  add(copy: Copy, callers: Callers): void {
    this.times.push(copy.time);
    this.callers.push(callers);
    this.copies.push(copy);
  }

  /** Gives an index. */
  nearest(time: number): number {
    const { times } = this;
    const before = lastIndexAtMost(times, time);
    const isAfter =
      before < 0 || (before + 1 < times.length && times[before + 1] - time < time - times[before]);
    return isAfter ? before + 1 : before;
  }
}

/** What some copies of one process show. */
class Index {
  readonly byThread = new Map<number, Sightings>();
  private readonly byFrame = new Map<number, Map<number, Sightings>>();

  add(copy: Copy, depth: number, callers: Callers): void {
    const frame = frameOf(copy, depth);
    for (const key of [roleOf(frame), functionOf(frame)]) {
      const byBase = getOrCreate(this.byFrame, key, () => new Map<number, Sightings>());
      for (const base of Number.isNaN(frame.base) ? [ANY_BASE] : [frame.base, ANY_BASE])
        getOrCreate(byBase, base, () => new Sightings()).add(copy, callers);
    }
  }

  /** A running function is matched first with copies in which it ran, as those have its odds. */
  find(frame: Activation, base: number): Sightings | undefined {
    return this.byFrame.get(roleOf(frame))?.get(base) ?? this.byFrame.get(functionOf(frame))?.get(base);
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

  /** Call it after the last copy. Those that end early are continued, the largest first, each from all before it. */
  finish(): void {
    const copies = this.copies.splice(0).sort((a, b) => a.time - b.time || 0);
    const rests = new Map<Copy, Callers>();
    for (const copy of copies) if (copy.ending === Ending.Complete) rests.set(copy, ~Ending.Complete);
    const cutBySize = [
      ...groupBy(
        copies.filter((copy) => !rests.has(copy)),
        ({ size }) => size,
      ),
    ];
    for (const [, cut] of cutBySize.sort(([a], [b]) => b - a).slice(0, MAX_SIZES)) {
      this.indexes = this.indexOf(copies, rests);
      for (const copy of cut)
        rests.set(copy, this.likeliest(frameOf(copy, copy.addresses.length - 1)) ?? ~copy.ending);
    }
    this.indexes = this.indexOf(copies, rests);
    for (const copy of copies) copy.isUsed = false;
  }

  /**
   * For a sample of time, which is what copies are taken by. Undefined if no copy tells. `possibleCallers` is asked only
   * if no copy has the function at that base.
   */
  likeliest(frame: Activation, possibleCallers = (): Activation[] => []): Callers | undefined {
    this.isFirstUse = false;
    const index = this.indexes.get(frame.pid);
    return (
      index &&
      (this.drawOn(index.find(frame, frame.base), frame.time) ??
        this.throughCaller(index, possibleCallers()) ??
        this.drawOn(index.find(frame, ANY_BASE), frame.time) ??
        this.fromNeighbours(frame))
    );
  }

  /** For any other event. Time says nothing of which path had the cache misses, so only what all paths share is given. */
  certain(frame: Activation): Callers | undefined {
    this.isFirstUse = false;
    const sightings = this.indexes
      .get(frame.pid)
      ?.find(frame, Number.isNaN(frame.base) ? ANY_BASE : frame.base);
    if (!sightings) return this.fromNeighbours(frame);
    this.drawOn(sightings, frame.time);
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

  private drawOn(sightings: Sightings | undefined, time: number): Callers | undefined {
    if (!sightings) return undefined;
    const nearest = sightings.nearest(time);
    const copy = sightings.copies[nearest];
    this.isFirstUse = !copy.isUsed;
    copy.isUsed = true;
    return sightings.callers[nearest];
  }

  /** Among the callers that some copy shows at just the right base, the one that was seen nearest in time. */
  private throughCaller(index: Index, possible: Activation[]): Callers | undefined {
    const seen = possible.flatMap((caller) => {
      const sightings = index.find(caller, caller.base);
      if (!sightings) return [];
      return {
        caller,
        sightings,
        apart: Math.abs(sightings.times[sightings.nearest(caller.time)] - caller.time),
      };
    });
    const best = maxBy(seen, ({ apart }) => -apart);
    const rest = best && this.drawOn(best.sightings, best.caller.time);
    return best && rest !== undefined ? this.link(best.caller.returnAddress, rest) : undefined;
  }

  /** The callers that its thread had both before and after, as far as they lie beyond its own frame. */
  private fromNeighbours(frame: Activation): Callers | undefined {
    const thread = this.indexes.get(frame.pid)?.byThread.get(frame.tid);
    const after = thread ? lastIndexAtMost(thread.times, frame.time) + 1 : 0;
    if (!thread || after === 0 || after === thread.times.length) return undefined;
    const { starts, bases } = thread.copies[after];
    const within = starts.findLastIndex(
      (start, depth) => start === frame.start || bases[depth] <= frame.base,
    );
    let beyond = thread.callers[after];
    for (let depth = 0; depth < within; depth++) beyond = this.tree.firsts[beyond];
    const around = thread.callers.slice(Math.max(0, after - NEIGHBOURS), after + NEIGHBOURS);
    return this.withGap(around.reduce((a, b) => this.sharedBy(a, b), beyond));
  }

  private withGap(callers: Callers): Callers | undefined {
    if (callers < 0) return undefined;
    return this.tree.seconds[callers] === GAP ? callers : this.link(GAP, callers);
  }

  /** An index of the copies that are in `rests`, which has the callers of each one's outermost frame. */
  private indexOf(copies: Copy[], rests: Map<Copy, Callers>): Map<number, Index> {
    const indexes = new Map<number, Index>();
    for (const copy of copies) {
      let callers = rests.get(copy);
      if (callers === undefined) continue;
      const index = getOrCreate(indexes, copy.pid, () => new Index());
      for (let depth = copy.addresses.length - 1; ; depth--) {
        if (callers >= 0 || copy.ending === Ending.Complete) index.add(copy, depth, callers);
        if (depth === 0) break;
        callers = this.link(copy.addresses[depth], callers);
      }
      getOrCreate(index.byThread, copy.tid, () => new Sightings()).add(copy, callers);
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
