// Turns a sampled address into a module and a file offset. It is part of the hot loops, so it allocates nothing.

import type { FileOffset, RuntimeAddress } from "../../base/address";
import { AddressSpaces, type GeneratedCode, type Resolution } from "./addressSpaces";
import type { Sideband } from "./sideband";

const NO_OFFSET = 0 as FileOffset;
const RECENT_COUNT = 4;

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
  /** Neighbouring samples mostly share a mapping, or go back and forth between a few, so the last ones are kept. */
  private readonly recent = Array.from({ length: RECENT_COUNT }, emptyResolution);
  private last = this.recent[0];
  private oldest = 0;

  /** Unless `keepsUnmapped`, all addresses in no mapping are one place, since there is no code to show at any. */
  constructor(
    private readonly sideband: Sideband,
    generated?: GeneratedCode,
    private readonly keepsUnmapped = false,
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
        this.keepsUnmapped || this.module === this.sideband.kernel?.module
          ? (address as number as FileOffset)
          : NO_OFFSET;
  }

  /** A time for a sample that has none. Where mappings have times, the latest ones are the best guess. */
  untimed(): number {
    return this.sideband.isTimed ? Number.MAX_VALUE : this.recordsPassed;
  }

  private resolve(pid: number, time: number, address: RuntimeAddress): boolean {
    return holds(this.last, pid, time, address) || this.resolveAnew(pid, time, address);
  }

  private resolveAnew(pid: number, time: number, address: RuntimeAddress): boolean {
    const { recent } = this;
    let index = 0;
    while (index < RECENT_COUNT && !holds(recent[index], pid, time, address)) index++;
    const isKnown = index < RECENT_COUNT;
    const last = (this.last = recent[isKnown ? index : this.oldest]);
    const isMapped = isKnown || this.spaces.resolve(pid, time, address, last);
    this.from = last.from;
    this.until = last.until;
    if (!isMapped) last.until = -Infinity;
    else if (!isKnown) this.oldest = (this.oldest + 1) % RECENT_COUNT;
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

function holds(known: Resolution, pid: number, time: number, address: RuntimeAddress): boolean {
  return (
    pid === known.pid &&
    address >= known.start &&
    address < known.end &&
    time >= known.from &&
    time < known.until
  );
}

export function emptyResolution(): Resolution {
  const [start, end] = [Infinity as RuntimeAddress, -Infinity as RuntimeAddress];
  return { pid: 0, start, end, from: Infinity, until: -Infinity, shift: NaN, module: 0 };
}
