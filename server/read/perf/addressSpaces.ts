// Which module was at an address, in a given process at a given time.
//
// Every mapping is kept with the time it appeared, so samples can be looked up in any order. That spares us
// sorting them: perf writes each CPU's buffer in turn, so a file is never in time order.

import type { RuntimeAddress } from "../../base/address";
import { getOrCreate, lastIndexAtMost, lazy } from "../../base/collections";
import { Partition } from "../../base/intervals";
import { BEFORE_RECORDING } from "./clock";

export interface Mapping {
  start: RuntimeAddress;
  end: RuntimeAddress;
  /** Add it to an address in the mapping to get a file offset. */
  shift: number;
  module: number;
}

export type SpaceChange = { pid: number; time: number } & (
  { kind: "map"; mapping: Mapping } | { kind: "fork"; parentPid: number } | { kind: "exec" }
);

/** A look-up's answer, with the addresses and times for which it stays the answer. */
export interface Resolution extends Mapping {
  pid: number;
  from: number;
  until: number;
}

/** Knows what a JIT compiler put in anonymous memory. */
export interface GeneratedCode {
  /** Narrows a `result` in such memory, and gives it the module of the code that was there, if that is known. */
  resolve(pid: number, time: number, address: RuntimeAddress, isInherited: boolean, result: Resolution): void;
}

/** The kernel's mappings are recorded under this process id. */
export const KERNEL_PID = -1;
/** Forks of forks with no exec, each of which mapped code. A mapping from further up is not found. */
const MAX_ANCESTORS = 100;

/** Values in the order of their start times. */
class Timeline<T> {
  private readonly times: number[] = [];
  private readonly values: T[] = [];

  add(time: number, value: T): void {
    this.times.push(time);
    this.values.push(value);
  }

  get latest(): T | undefined {
    return this.values.at(-1);
  }

  /** The value at `time`. Narrows `validity` to the times that give the same one. */
  at(time: number, validity?: Pick<Resolution, "from" | "until">): T | undefined {
    const index = lastIndexAtMost(this.times, time);
    if (validity && index >= 0) validity.from = Math.max(validity.from, this.times[index]);
    if (validity && index + 1 < this.times.length)
      validity.until = Math.min(validity.until, this.times[index + 1]);
    return index < 0 ? undefined : this.values[index];
  }
}

/** The memory of one process, from a fork or exec to the next. */
class Image {
  readonly changes: { time: number; mapping: Mapping }[] = [];
  private readonly index = lazy(() => this.buildIndex());

  constructor(readonly inherited?: { image: Image; time: number }) {}

  /** Looks among this image's own mappings, and narrows `result` to where the answer, or lack of one, holds. */
  find(address: RuntimeAddress, time: number, result: Resolution, timeMatters: boolean): Mapping | undefined {
    const { partition, tree } = this.index();
    const piece = partition.pieceAt(address);
    const { start, end } = partition.bounds(piece);
    result.start = Math.max(result.start, start) as RuntimeAddress;
    result.end = Math.min(result.end, end) as RuntimeAddress;
    let latest = -1;
    for (let node = piece < 0 ? 0 : piece + partition.pieceCount; node > 0; node >>= 1)
      latest = Math.max(latest, tree.get(node)?.at(time, timeMatters ? result : undefined) ?? -1);
    return latest < 0 ? undefined : this.changes[latest].mapping;
  }

  /**
   * A segment tree over the pieces of the address space. A mapping is noted, by its place among the changes, at the
   * few nodes that make up its range. A JIT can map the same pages a million times, and this stays quick.
   */
  private buildIndex(): { partition: Partition; tree: Map<number, Timeline<number>> } {
    const partition = new Partition(this.changes.map(({ mapping }) => mapping));
    const tree = new Map<number, Timeline<number>>();
    for (const [place, { time, mapping }] of this.changes.entries()) {
      const note = (node: number): void =>
        getOrCreate(tree, node, () => new Timeline<number>()).add(time, place);
      let [low, high] = [mapping.start, mapping.end].map(
        (edge) => partition.pieceAt(edge) + partition.pieceCount,
      );
      for (; low < high; low >>= 1, high >>= 1) {
        if (low & 1) note(low++);
        if (high & 1) note(--high);
      }
    }
    return { partition, tree };
  }
}

export class AddressSpaces {
  private readonly processes = new Map<number, Timeline<Image>>();

  constructor(
    changes: SpaceChange[],
    private readonly generated?: GeneratedCode,
  ) {
    for (const change of changes.toSorted((a, b) => (a.time === b.time ? 0 : a.time - b.time)))
      this.apply(change);
  }

  /** Fills `result` and returns true if a mapping held the address. Nothing is allocated per call. */
  resolve(pid: number, time: number, address: RuntimeAddress, result: Resolution): boolean {
    result.pid = pid;
    result.start = result.from = -Infinity as RuntimeAddress;
    result.end = result.until = Infinity as RuntimeAddress;
    let image = this.processes.get(pid)?.at(time, result);
    let mapping = image?.find(address, time, result, true);
    const isInherited = !mapping;
    for (
      let depth = 0;
      !mapping && image?.inherited && depth < MAX_ANCESTORS;
      depth++, image = image.inherited.image
    ) {
      mapping = image.inherited.image.find(address, image.inherited.time, result, false);
    }
    if (!mapping) return false;
    result.shift = mapping.shift;
    result.module = mapping.module;
    this.generated?.resolve(pid, time, address, isInherited, result);
    return true;
  }

  private apply(change: SpaceChange): void {
    const images = getOrCreate(this.processes, change.pid, () => new Timeline<Image>());
    if (change.kind === "map") {
      if (!images.latest) images.add(BEFORE_RECORDING, new Image());
      images.latest?.changes.push(change);
    } else {
      const parent = change.kind === "fork" ? this.processes.get(change.parentPid)?.latest : undefined;
      // A parent that has mapped nothing yet has only its own inheritance to pass on.
      const inherited = parent?.changes.length ? { image: parent, time: change.time } : parent?.inherited;
      images.add(change.time, new Image(inherited));
    }
  }
}
