// Turns a sampled address into a module and a file offset. It is part of the hot loops, so it allocates nothing.

import type { FileOffset, RuntimeAddress } from "../support/address";
import { AddressSpaces, type GeneratedCode, type Resolution } from "./addressSpaces";
import type { Sideband } from "./sideband";

const NO_OFFSET = 0 as FileOffset;

export class PlaceFinder {
  /** The answer to the last `find`. */
  module = 0;
  offset = NO_OFFSET;
  /** The time that it was asked for, and the times for which it holds. */
  time = NaN;
  from = -Infinity;
  until = Infinity;
  /** How many records other than samples the second pass has met. */
  recordsPassed = 0;

  private readonly spaces: AddressSpaces;
  /** Neighbouring samples nearly always share a mapping, so the last one is kept. */
  private readonly last: Resolution = {
    pid: 0,
    start: Infinity as RuntimeAddress,
    end: -Infinity as RuntimeAddress,
    from: Infinity,
    until: -Infinity,
    shift: NaN,
    module: 0,
  };

  constructor(
    private readonly sideband: Sideband,
    generated?: GeneratedCode,
  ) {
    this.spaces = new AddressSpaces(sideband.changes, generated);
  }

  find(pid: number, time: number, address: RuntimeAddress, isKernel: boolean): void {
    const isMapped = this.resolve(pid, time, address);
    this.time = time;
    this.module = isMapped ? this.last.module : this.unmappedModule(isKernel, address);
    if (isMapped) this.offset = (address + this.last.shift) as FileOffset;
    // The kernel is not mapped from a file, so its samples keep their addresses.
    else
      this.offset =
        this.module === this.sideband.kernel?.module ? (address as number as FileOffset) : NO_OFFSET;
  }

  /** A time for a sample that has none. Where mappings have times, the latest ones are the best guess. */
  untimed(): number {
    return this.sideband.isTimed ? Number.MAX_VALUE : this.recordsPassed;
  }

  private resolve(pid: number, time: number, address: RuntimeAddress): boolean {
    const { last } = this;
    const isCached =
      pid === last.pid &&
      address >= last.start &&
      address < last.end &&
      time >= last.from &&
      time < last.until;
    if (isCached) return true;
    const isMapped = this.spaces.resolve(pid, time, address, last);
    this.from = last.from;
    this.until = last.until;
    if (!isMapped) last.until = -Infinity;
    return isMapped;
  }

  private unmappedModule(isKernel: boolean, address: RuntimeAddress): number {
    const { kernel, modules } = this.sideband;
    if (!isKernel || !kernel) return modules.unknown.index;
    const { start, end } = kernel;
    // An end before the start has crossed into negative addresses. An empty range means perf did not know.
    const isInside = start < end ? address >= start && address < end : address >= start || address < end;
    return isInside ? kernel.module : modules.unknown.index;
  }
}
