// A function's samples, as measured and after skid correction.

import { ENOUGH_SAMPLES } from "../api/counts";
import type { ProfileEvent } from "../api/event";
import type { SampleBasis } from "../api/facts";
import { getOrCreate, lazy, sumBy } from "../base/collections";
import type { CoreModel } from "../isa/cores/model";
import type { CacheSizes, Footprint } from "../model/registerFindings";
import type { Code, Op } from "./code";
import type { Evidence } from "./evidence";
import { correctSkid, type Skid } from "./skid/correct";
import { tracesOf } from "./traces";

export class Measurements {
  /** There is none without branch records. */
  readonly traces = lazy(() => tracesOf(this.code, this.evidence.branchHistories ?? []));
  private readonly skids = new Map<number, Skid>();

  constructor(
    readonly code: Code,
    readonly core: CoreModel,
    readonly evidence: Evidence,
    /** False for an instruction set that we have no tables for. */
    readonly knowsEffects = true,
  ) {}

  skid(event: ProfileEvent): Skid {
    return getOrCreate(this.skids, event.index, () => correctSkid(this, event));
  }

  /** How much of the function's time, or of another event, some instructions are blamed for: 0 to 1. */
  shareOf(ops: Iterable<Op>, event = this.evidence.mainEvent): number {
    const { blame } = this.skid(event);
    return this.asShare(
      sumBy(ops, ({ index }) => blame[index]),
      event,
    );
  }

  /** The same share as it was sampled, with no correction. */
  sampledShareOf(ops: Iterable<Op>, event = this.evidence.mainEvent): number {
    return this.asShare(this.periodsOn(ops, event), event);
  }

  /** How many events the samples on some instructions stand for. */
  periodsOn(ops: Iterable<Op>, event = this.evidence.mainEvent): number {
    return sumBy(ops, ({ index }) => this.evidence.costs[index].periods[event.index]);
  }

  samplesOn(ops: Iterable<Op>, event = this.evidence.mainEvent): number {
    return sumBy(ops, ({ index }) => this.evidence.costs[index].samples[event.index]);
  }

  /** What the shares of an event are parts of. */
  basisOf(event = this.evidence.mainEvent): SampleBasis {
    const { status, samples } = this.skid(event);
    return { event: event.label, samples, isCorrected: status === "corrected" };
  }

  isEnough(ops: Iterable<Op>): boolean {
    return this.samplesOn(ops) >= ENOUGH_SAMPLES;
  }

  footprintOf({ address }: Op): Footprint | undefined {
    return this.evidence.registers?.footprints.get(address);
  }

  /** Whether the memory that an access ranges over fits in a cache. Undefined where that was not measured. */
  fitsIn(op: Op, cache: keyof CacheSizes): boolean | undefined {
    const [bytes, caches] = [this.footprintOf(op)?.bytes, this.evidence.registers?.caches];
    return bytes && caches ? bytes <= caches[cache] : undefined;
  }

  private asShare(periods: number, event: ProfileEvent): number {
    return periods > 0 ? periods / this.evidence.total.periods[event.index] : 0;
  }
}
