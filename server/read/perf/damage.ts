// Counts what the checks of a recording turn down, and says it.

import type { Problem } from "../../base/problem";
import { countOf } from "../../base/text";

export type Flaw =
  "type" | "size" | "event id" | "period" | "count" | "process id" | "CPU mode" | "time" | "protection";

export const READ_AGAIN = "Copy or record it again.";

export class DamageTally {
  private readonly counts = new Map<Flaw, number>();
  private bytes = 0;

  constructor(private readonly noun: "sample" | "record") {}

  add(flaw: Flaw, size: number): void {
    this.counts.set(flaw, (this.counts.get(flaw) ?? 0) + 1);
    this.bytes += size;
  }

  problems(): Problem[] {
    if (this.counts.size === 0) return [];
    const parts = [...this.counts].map(
      ([flaw, count]) =>
        `${countOf(count, this.noun)} with an ${flaw === "type" ? "unknown" : "impossible"} ${flaw}`,
    );
    const message =
      `The recording is damaged: it has ${parts.join(", and ")}. ` +
      `That leaves out ${countOf(this.bytes, "byte")} of it, so shares may be skewed. ${READ_AGAIN}`;
    return [{ code: `damaged-${this.noun}s`, message }];
  }
}
