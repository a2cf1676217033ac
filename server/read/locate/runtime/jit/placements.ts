// Which generated function was at an address at a given time. A JIT compiler reuses the memory that it frees.

import { lastIndexAtMost } from "../../../../base/collections";
import { type Interval, Partition } from "../../../../base/intervals";

/** From `time` on, a range holds `code`, or nothing known if that has moved away. */
export interface Placement<T> extends Interval {
  time: number;
  code: T | undefined;
}

interface Validity extends Interval {
  from: number;
  until: number;
}

/** Real functions overlap a few others each. Bounds the memory that overlaps in a hostile file can take. */
const MAX_PIECES_EACH = 16;
const SPARE_PIECES = 2 ** 22;
const MAX_HISTORY = 64;

export class Placements<T> {
  /** The placements that are indexed: all, unless they overlap beyond reason. */
  readonly all: Placement<T>[];
  private readonly partition: Partition;
  /** The placements over piece `p` are `all[members[i]]`, for `i` from `firsts[p]` up to `firsts[p + 1]`. */
  private readonly firsts: Int32Array;
  private readonly members: Int32Array;
  private readonly times: Float64Array;

  /** `placements` are in time order. */
  constructor(placements: Placement<T>[]) {
    this.partition = new Partition(placements);
    this.all = this.withinBudget(placements);
    const firsts = new Int32Array(this.partition.pieceCount + 1);
    for (const placement of this.all) this.forPieces(placement, (piece) => firsts[piece + 1]++);
    for (let piece = 1; piece < firsts.length; piece++) firsts[piece] += firsts[piece - 1];
    const members = new Int32Array(firsts[firsts.length - 1]);
    const next = firsts.slice();
    this.all.forEach((placement, index) =>
      this.forPieces(placement, (piece) => (members[next[piece]++] = index)),
    );
    [this.firsts, this.members] = [firsts, members];
    this.times = Float64Array.from(members, (index) => this.all[index].time);
  }

  /** Narrows `validity` to the addresses and times that give the same answer, or the same lack of one. */
  at(address: number, time: number, validity: Validity): Placement<T> | undefined {
    const piece = this.partition.pieceAt(address);
    const { start, end } = this.partition.bounds(piece);
    validity.start = Math.max(validity.start, start);
    validity.end = Math.min(validity.end, end);
    if (piece < 0) return undefined;
    const times = this.times.subarray(this.firsts[piece], this.firsts[piece + 1]);
    const index = lastIndexAtMost(times, time);
    if (index + 1 < times.length) validity.until = Math.min(validity.until, times[index + 1]);
    if (index < 0) return undefined;
    validity.from = Math.max(validity.from, times[index]);
    return this.all[this.members[this.firsts[piece] + index]];
  }

  /** The functions that were last at an address, oldest first. */
  latestAt(address: number): T[] {
    const piece = this.partition.pieceAt(address);
    const indexes =
      piece < 0
        ? []
        : this.members.subarray(this.firsts[piece], this.firsts[piece + 1]).subarray(-MAX_HISTORY);
    return [...indexes].flatMap((index) => this.all[index].code ?? []);
  }

  /** The range around an address in which the same placements hold. */
  boundsAt(address: number): Interval {
    return this.partition.bounds(this.partition.pieceAt(address));
  }

  /** Whether more than one placement covers an address. */
  isShared(address: number): boolean {
    const piece = this.partition.pieceAt(address);
    return piece >= 0 && this.firsts[piece + 1] - this.firsts[piece] > 1;
  }

  /** Numbers the functions from 0, so that no two with the same number ever overlap. */
  layers(): Map<T, number> {
    const heights = new Int32Array(this.partition.pieceCount);
    const layers = new Map<T, number>();
    for (const placement of this.all) {
      if (placement.code === undefined || layers.has(placement.code)) continue;
      let layer = 0;
      this.forPieces(placement, (piece) => (layer = Math.max(layer, heights[piece])));
      this.forPieces(placement, (piece) => (heights[piece] = layer + 1));
      layers.set(placement.code, layer);
    }
    return layers;
  }

  private withinBudget(placements: Placement<T>[]): Placement<T>[] {
    let budget = SPARE_PIECES + MAX_PIECES_EACH * placements.length;
    const first = placements.findIndex(
      ({ start, end }) => (budget -= this.partition.pieceAt(end) - this.partition.pieceAt(start)) < 0,
    );
    return first < 0 ? placements : placements.slice(0, first);
  }

  private forPieces({ start, end }: Interval, visit: (piece: number) => void): void {
    const last = this.partition.pieceAt(end);
    for (let piece = this.partition.pieceAt(start); piece < last; piece++) visit(piece);
  }
}
