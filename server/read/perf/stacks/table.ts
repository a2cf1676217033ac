// The distinct call stacks of a recording, with their counts. They are kept as a tree from the outermost frame, so
// memory follows distinct stacks, and stacks that begin alike share their frames.

import type { StackMethod } from "../../../api/stacks";
import type { FileOffset } from "../../../base/address";
import { getOrCreate, lazy } from "../../../base/collections";
import { FULL, PairTable } from "./pairTable";

/** What an address on a stack is. */
export const enum PlaceKind {
  /** The instruction that was running, or was making a call. */
  Exact,
  /** The byte before a return address. It lies in the call, even where that ends its function. */
  Return,
  /** The same, from AArch64's link register. Only the code can tell whether that held a return address. */
  Link,
}
const PLACE_KINDS = 3;

/** Why a stack has no more frames. */
export const enum Ending {
  /** The frame pointers or branch records gave out, which they also do at the start of a thread. */
  Walked,
  /** The unwind tables say that there is no caller. */
  Complete,
  /** The kernel or the CPU keeps no more frames than this. */
  TooDeep,
  /** The copy of the stack ends here. */
  CopyEnded,
  /** The outermost frame has no unwind table that we can follow. */
  NoTable,
  /** Its user frames are in a form that we do not read. */
  NotUnwound,
  /** The table was full, so only the sampled instruction is kept. */
  OverLimit,
}

/** More than there are. An outermost frame has room for one number, which also holds how many frames were measured. */
const ENDINGS = 8;

export interface Place {
  module: number;
  offset: FileOffset;
  kind: PlaceKind;
}

export interface StackEnd {
  ending: Ending;
  /** If the outer frames were taken from a stack copy, how many are the sample's own. Otherwise 0. */
  measured: number;
}

/** The samples of one event on one stack. */
export interface StackCount {
  event: number;
  samples: number;
  period: number;
}

/** Frames in the tree. They take 40 MiB, and their counts at most twice that for each event. */
export const MAX_NODES = 2_000_000;

export class StackTable {
  /** How each event's stacks were taken, for those that have samples with stacks. */
  readonly methods = new Map<number, StackMethod>();
  /** By event, where `record` took stack copies beside the samples: how many of those its stacks draw on. */
  readonly copiesUsed = new Map<number, number>();
  /** Whether the stacks could be read only with the binaries at hand. */
  needsBinaries = false;
  /** The offsets that are on any stack, by module. Ask only once all samples are read. */
  readonly offsetsByModule = lazy(() => this.groupOffsets());
  private readonly places = new PairTable();
  /** A place and its caller's node. An outermost frame has its `Ending`, complemented, for a caller. */
  private readonly nodes = new PairTable();
  /** An event and a node. */
  private readonly counts = new PairTable();
  private readonly samples: number[] = [];
  private readonly periods: number[] = [];
  /** The last stack's nodes, outermost first. The next one mostly begins alike. */
  private readonly path: number[] = [];

  constructor(private readonly maxNodes = MAX_NODES) {}

  get countsLength(): number {
    return this.counts.size;
  }

  get placeCount(): number {
    return this.places.size;
  }

  placeOf(module: number, offset: FileOffset, kind: PlaceKind): number {
    // Each place needs a node, so with this many the tree is full too.
    const limit = kind === PlaceKind.Exact ? Infinity : this.maxNodes;
    return this.places.idOf(module * PLACE_KINDS + kind, offset, limit);
  }

  place(id: number): Place {
    const key = this.places.firsts[id];
    const offset = this.places.seconds[id] as FileOffset;
    return { module: Math.floor(key / PLACE_KINDS), offset, kind: key % PLACE_KINDS };
  }

  kindOf(place: number): PlaceKind {
    return this.places.firsts[place] % PLACE_KINDS;
  }

  /** The node for the first `depth` of `places`, which are innermost first. `measured` is as in `StackEnd`. */
  nodeOf(places: ArrayLike<number>, depth: number, ending: Ending, measured = 0): number {
    const { nodes, path } = this;
    let node = ~(measured * ENDINGS + ending);
    for (let level = 0; level < depth; level++) {
      const place = places[depth - 1 - level];
      const known = level < path.length ? path[level] : FULL;
      if (known !== FULL && nodes.firsts[known] === place && nodes.seconds[known] === node) node = known;
      else node = path[level] = place === FULL ? FULL : nodes.idOf(place, node, this.maxNodes);
      if (node === FULL) return nodes.idOf(places[0], ~Ending.OverLimit);
    }
    return node;
  }

  /** The node of a node's callers. For an outermost frame it is negative, and tells how the stack ends. */
  callersOf(node: number): number {
    return this.nodes.seconds[node];
  }

  nodeUnder(callers: number, place: number): number {
    const node = this.nodes.idOf(place, callers, this.maxNodes);
    return node === FULL ? this.nodes.idOf(place, ~Ending.OverLimit) : node;
  }

  add(event: number, node: number, period: number, samples = 1): void {
    const id = this.counts.idOf(event, node);
    if (id === this.samples.length) this.samples[id] = this.periods[id] = 0;
    this.samples[id] += samples;
    this.periods[id] += period;
  }

  count(index: number): StackCount {
    return { event: this.counts.firsts[index], samples: this.samples[index], period: this.periods[index] };
  }

  /** Gives the places of a count's stack to `visit`, innermost first. */
  walk(index: number, visit: (place: number) => void): StackEnd {
    const { firsts, seconds } = this.nodes;
    let node = this.counts.seconds[index];
    for (; node >= 0; node = seconds[node]) visit(firsts[node]);
    return { ending: ~node % ENDINGS, measured: Math.floor(~node / ENDINGS) };
  }

  /** The places that have a frame inside them on some stack. */
  callerPlaces(): Set<number> {
    const { firsts, seconds, size } = this.nodes;
    const places = new Set<number>();
    for (let node = 0; node < size; node++) if (seconds[node] >= 0) places.add(firsts[seconds[node]]);
    return places;
  }

  private groupOffsets(): Map<number, FileOffset[]> {
    const byModule = new Map<number, FileOffset[]>();
    for (let id = 0; id < this.places.size; id++) {
      const { module, offset } = this.place(id);
      getOrCreate(byModule, module, () => []).push(offset);
    }
    return byModule;
  }
}
