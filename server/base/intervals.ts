import { lastIndexAtMost } from "./collections";

export interface Interval {
  start: number;
  /** Just past the last value. */
  end: number;
}

/** Cuts the number line at every start and end, so that no interval covers only part of a piece. */
export class Partition {
  private readonly cuts: Float64Array;
  private lastPiece = 0;

  constructor(intervals: readonly Interval[]) {
    const all = new Float64Array(intervals.length * 2);
    for (let index = 0, at = 0; at < all.length; index++) {
      const interval = intervals[index];
      all[at++] = interval.start;
      all[at++] = interval.end;
    }
    all.sort();
    let count = 0;
    for (let index = 0; index < all.length; index++) {
      if (count === 0 || all[index] !== all[count - 1]) all[count++] = all[index];
    }
    this.cuts = all.slice(0, count);
  }

  get pieceCount(): number {
    return this.cuts.length;
  }

  /** The piece that holds `value`, or -1 before the first. */
  pieceAt(value: number): number {
    const { cuts, lastPiece } = this;
    // Most questions come in order, and so fall into the same piece as the last, or into the next.
    if (value >= cuts[lastPiece]) {
      if (value < cuts[lastPiece + 1]) return lastPiece;
      if (value < cuts[lastPiece + 2]) return ++this.lastPiece;
    }
    if (!(value >= cuts[0])) return -1;
    const piece = lastIndexAtMost(cuts, value);
    if (piece >= 0 && piece + 1 < cuts.length) this.lastPiece = piece;
    return piece;
  }

  /** As `pieceAt`, but quicker for a cut that is at `guess` or just before it. */
  pieceNear(value: number, guess: number): number {
    if (this.cuts[guess] === value) return guess;
    return this.cuts[guess - 1] === value ? guess - 1 : this.pieceAt(value);
  }

  /** The pieces before the first cut and after the last are endless. */
  bounds(piece: number): Interval {
    const { cuts } = this;
    return {
      start: piece < 0 ? -Infinity : cuts[piece],
      end: piece + 1 < cuts.length ? cuts[piece + 1] : Infinity,
    };
  }
}

/** Finds the interval that holds a value. Where intervals overlap, the later one in the list wins. */
export class IntervalIndex<T extends Interval> {
  private readonly partition: Partition;
  private readonly owners: Int32Array;
  /** The last answer, and the values that it holds for. A listing asks about one instruction after the other. */
  private owner: T | undefined = undefined;
  private from = 0;
  private until = 0;

  constructor(private readonly intervals: readonly T[]) {
    this.partition = new Partition(intervals);
    this.owners = new Int32Array(this.partition.pieceCount).fill(-1);
    // Going from the last interval to the first, each piece is taken once, however many overlap it.
    const takenUntil = new Int32Array(this.owners.length);
    for (let index = intervals.length - 1, first = 0; index >= 0; index--) {
      const end = this.partition.pieceNear(intervals[index].end, first);
      first = this.partition.pieceNear(intervals[index].start, end);
      for (let piece = first; piece >= 0 && piece < end;) {
        if (this.owners[piece] < 0) this.owners[piece] = index;
        const next = Math.max(piece + 1, takenUntil[piece]);
        takenUntil[piece] = Math.max(next, end);
        piece = next;
      }
    }
  }

  at(value: number): T | undefined {
    if (value >= this.from && value < this.until) return this.owner;
    const piece = this.partition.pieceAt(value);
    const { start, end } = this.partition.bounds(piece);
    const index = piece < 0 ? -1 : this.owners[piece];
    this.from = start;
    this.until = end;
    return (this.owner = index < 0 ? undefined : this.intervals[index]);
  }
}
