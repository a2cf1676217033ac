// The times at which a recording's records can have been written. A time outside them is reported, but its record is
// kept: the damage may as well be in the record that the window was taken from.

import type { Problem } from "../../base/problem";
import { countOf } from "../../base/text";
import { READ_AGAIN } from "./damage";
import type { Sideband } from "./sideband";

/** Between things that happen at once, such as a program's end and perf's. It allows for a machine that stalls. */
export const MAX_DELAY_NANOSECONDS = 30e9;
const YEAR_NANOSECONDS = 365 * 86_400e9;

export class TimeWindow {
  readonly from: number = -Infinity;
  readonly until: number = Infinity;
  /** How many records other than samples lie outside the window. Such records tell how long the program ran. */
  readonly strayRecords: number;
  straySamples = 0;

  constructor({ changes, lifetime, isTimed }: Sideband) {
    const times = isTimed ? changes.map(({ time }) => time).filter(Number.isFinite) : [];
    const { span } = lifetime;
    const middle = times.at(times.length >> 1);
    if (span)
      [this.from, this.until] = [span.start - MAX_DELAY_NANOSECONDS, span.end + MAX_DELAY_NANOSECONDS];
    else if (middle !== undefined)
      [this.from, this.until] = [middle - YEAR_NANOSECONDS, middle + YEAR_NANOSECONDS];
    // The kernel maps a program as it starts it.
    const isStartAlone =
      span &&
      times.length > 1 &&
      !times.some((time) => time > span.start && time < span.start + MAX_DELAY_NANOSECONDS);
    this.strayRecords = times.filter((time) => !this.holds(time)).length || Number(isStartAlone ?? 0);
  }

  private holds(time: number): boolean {
    return time >= this.from && time < this.until;
  }

  problems(): Problem[] {
    const count = this.strayRecords + this.straySamples;
    const message =
      `The recording is damaged: it has ${countOf(count, "record")} with a time outside the run, ` +
      `so samples may be charged to the wrong binary, or to none. ${READ_AGAIN}`;
    return count > 0 ? [{ code: "damaged-times", message }] : [];
  }
}
