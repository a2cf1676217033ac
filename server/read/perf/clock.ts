import { TWO_TO_32 } from "../../base/bits";

/** The time of a record that has none: perf writes what was there before it started with time 0. */
export const BEFORE_RECORDING = -Infinity;

/**
 * Reads timestamps as nanoseconds from an origin near the first one. Whole timestamps outgrow a double's
 * 53 bits after 104 days of uptime, and their order decides which mapping a sample belongs to.
 */
export class Clock {
  /** The high half of the first timestamp that was read. */
  originHigh = -1;

  read(view: DataView, offset: number): number {
    return this.fromHalves(view.getUint32(offset + 4, true), view.getUint32(offset, true));
  }

  fromNanoseconds(time: bigint): number {
    return this.fromHalves(Number(time >> 32n), Number(BigInt.asUintN(32, time)));
  }

  private fromHalves(high: number, low: number): number {
    if (low === 0 && high === 0) return BEFORE_RECORDING;
    if (this.originHigh < 0) this.originHigh = high;
    return (high - this.originHigh) * TWO_TO_32 + low;
  }
}
