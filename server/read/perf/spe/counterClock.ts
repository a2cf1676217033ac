// Converts SPE timestamps, which are ticks of the system counter, to the time of perf's other records.

import type { Cursor } from "../../../base/cursor";
import type { Clock } from "../clock";
import { FIELD_SIZE } from "../format";

/** A TIME_CONV record: nanoseconds are `zero + (ticks * multiplier >> shift)`. */
export interface TimeConversion {
  shift: bigint;
  multiplier: bigint;
  zero: bigint;
  /** For a counter of under 64 bits: its width, and a full reading from about when the recording began. */
  wrap?: { bits: number; reference: bigint };
}

/** Undefined if the record's values cannot be a clock's. */
export function readTimeConversion(body: Cursor): TimeConversion | undefined {
  const next = (): bigint => body.take(FIELD_SIZE).readBigUInt64LE();
  const conversion: TimeConversion = { shift: next(), multiplier: next(), zero: next() };
  if (body.remaining > 0) {
    const [reference, mask] = [next(), next()];
    body.skip(1); // Whether `zero` is valid: perf writes no record where it is not.
    if (body.u8()) conversion.wrap = { bits: mask.toString(2).length, reference };
  }
  return conversion.shift < 64n && conversion.multiplier > 0n ? conversion : undefined;
}

/** Needs BigInt only when a timestamp's high half changes. Others are measured from that one. */
export class CounterClock {
  readonly nanosecondsPerTick: number;
  /** NaN makes the fields doubles from the start, which spares the hot loop a recompilation. */
  readonly anchor = { high: -1, low: NaN, time: NaN, fraction: NaN };

  constructor(
    private readonly conversion: TimeConversion,
    private readonly clock: Clock,
  ) {
    this.nanosecondsPerTick = Number(conversion.multiplier) / 2 ** Number(conversion.shift);
  }

  timeOf(high: number, low: number): number {
    const { anchor } = this;
    if (high !== anchor.high) this.moveAnchor(high, low);
    return anchor.time + Math.floor(anchor.fraction + (low - anchor.low) * this.nanosecondsPerTick);
  }

  private moveAnchor(high: number, low: number): void {
    const { shift, multiplier, zero, wrap } = this.conversion;
    let ticks = (BigInt(high) << 32n) | BigInt(low);
    if (wrap) ticks = wrap.reference + BigInt.asIntN(wrap.bits, ticks - wrap.reference);
    const scaled = ticks * multiplier;
    const time = this.clock.fromNanoseconds(BigInt.asUintN(64, zero + (scaled >> shift)));
    const fraction = Number(BigInt.asUintN(Number(shift), scaled)) / 2 ** Number(shift);
    Object.assign(this.anchor, { high, low, time, fraction });
  }
}
