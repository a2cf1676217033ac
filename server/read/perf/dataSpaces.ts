// Which memory a data address means. The same address is other memory in another process, or after an exec, while
// a shared mapping is the same memory at any address.

import type { RuntimeAddress } from "../../base/address";
import { getOrCreate, groupBy, lastIndexAtMost, lazy } from "../../base/collections";
import type { Cursor } from "../../base/cursor";
import { DamageError } from "../../base/errors";
import { AddressSpaces, type Mapping, type Resolution, type SpaceChange } from "./addressSpaces";
import { HALF_FIELD, Misc, RECORD_MISC, RecordType } from "./format";
import { recordBody, type RecordVisitor } from "./records";
import type { Sideband } from "./sideband";

/** What the kernel said was mapped. Only `perf record -d` keeps this for data. */
interface Region {
  /** A path, or a name such as `[heap]`. */
  name: string;
  isShared: boolean;
}

const KERNEL_SPACE = 0;
const MAP_SHARED = 1;
/** A device and inode, or a build id. */
const FILE_IDENTITY_SIZE = 24;
const MAX_MAPPINGS = 4_000_000;
const NO_REGION = -1;
/** How many stretches of address space to look through, each way, for the code next to some data. */
const MAX_HOPS = 16;

export class DataSpaces {
  /** The answer to the last `find`: a piece of memory, and a place in it. */
  space = KERNEL_SPACE;
  position = 0;

  private readonly regions: Region[] = [];
  private readonly regionIndexes = new Map<string, number>();
  private readonly mappings: SpaceChange[] = [];
  private hasShared = false;
  private readonly last = emptyResolution();
  private readonly code = lazy(() => new AddressSpaces(this.sideband.changes));
  private readonly data = lazy(
    () => new AddressSpaces([...this.sideband.changes.map(withoutRegion), ...this.mappings]),
  );
  /** By process: when it got a new address space, and the number of the one before the first of those. */
  private readonly processes = new Map<number, { restarts: number[]; firstSpace: number }>();
  private readonly restarts = lazy(() =>
    groupBy(
      this.sideband.changes.filter(({ kind }) => kind !== "map"),
      ({ pid }) => pid,
    ),
  );
  private nextSpace = KERNEL_SPACE + 1;

  constructor(private readonly sideband: Sideband) {}

  readonly visit: RecordVisitor = (view, offset, type, size) => {
    const isMapping = type === RecordType.Mmap || type === RecordType.Mmap2;
    if (isMapping && view.getUint16(offset + RECORD_MISC, true) & Misc.mmapData)
      this.readMapping(type, recordBody(view, offset, size));
  };

  /** It is called for every access, so it allocates nothing. */
  find(pid: number, time: number, address: number): void {
    const isShared = this.hasShared && this.regionAt(pid, time, address)?.isShared;
    this.position = isShared ? address + this.last.shift : address;
    // Shared regions take the negative numbers.
    if (isShared) this.space = -1 - this.last.module;
    else this.space = address < 0 ? KERNEL_SPACE : this.privateSpace(pid, time);
  }

  regionAt(pid: number, time: number, address: number): Region | undefined {
    const { last } = this;
    const isCached =
      pid === last.pid &&
      address >= last.start &&
      address < last.end &&
      time >= last.from &&
      time < last.until;
    if (!isCached && !this.data().resolve(pid, time, address as RuntimeAddress, last))
      last.module = NO_REGION;
    return last.module === NO_REGION ? undefined : this.regions[last.module];
  }

  /** The mappings of code around an address, nearest first each way. A binary's variables lie beside its code. */
  codeAround(pid: number, time: number, address: number): Mapping[] {
    const found: Mapping[] = [];
    for (const isDownward of [true, false]) {
      for (let next = address, hop = 0; Number.isFinite(next) && hop < MAX_HOPS; hop++) {
        const result = emptyResolution();
        if (this.code().resolve(pid, time, next as RuntimeAddress, result)) found.push(result);
        next = isDownward ? result.start - 1 : result.end;
      }
    }
    return found;
  }

  private privateSpace(pid: number, time: number): number {
    const process = this.processes.get(pid) ?? this.addProcess(pid);
    return process.firstSpace + lastIndexAtMost(process.restarts, time) + 1;
  }

  private addProcess(pid: number): { restarts: number[]; firstSpace: number } {
    const restarts = (this.restarts().get(pid) ?? []).map(({ time }) => time).sort((a, b) => a - b || 0);
    const process = { restarts, firstSpace: this.nextSpace };
    this.nextSpace += restarts.length + 1;
    this.processes.set(pid, process);
    return process;
  }

  private readMapping(type: RecordType, body: Cursor): void {
    if (this.mappings.length === MAX_MAPPINGS) throw new DamageError("it has too many mappings");
    const pid = body.i32();
    body.skip(HALF_FIELD); // The thread.
    const start = body.i64() as RuntimeAddress;
    const end = (start + body.i64()) as RuntimeAddress;
    const shift = body.i64() - start;
    const file = type === RecordType.Mmap2 ? readSharedFile(body) : undefined;
    const region = { name: body.string(), isShared: file !== undefined };
    this.hasShared ||= region.isShared;
    const module = getOrCreate(
      this.regionIndexes,
      `${file}\0${region.name}`,
      () => this.regions.push(region) - 1,
    );
    if (start < end)
      this.mappings.push({
        kind: "map",
        pid,
        time: this.sideband.timeOf(body),
        mapping: { start, end, shift, module },
      });
  }
}

/** What tells the file from any other, or undefined if the mapping is private. */
function readSharedFile(body: Cursor): string | undefined {
  const identity = body.take(FILE_IDENTITY_SIZE);
  body.skip(HALF_FIELD); // The protection.
  // The inode's generation comes last. perf leaves it 0 for what was mapped before it attached.
  return body.u32() & MAP_SHARED
    ? identity.toString("hex", 0, FILE_IDENTITY_SIZE - 2 * HALF_FIELD)
    : undefined;
}

/** Code takes the place of any data that was mapped there. */
function withoutRegion(change: SpaceChange): SpaceChange {
  return change.kind === "map" ? { ...change, mapping: { ...change.mapping, module: NO_REGION } } : change;
}

function emptyResolution(): Resolution {
  const nowhere = NaN as RuntimeAddress;
  return { pid: 0, start: nowhere, end: nowhere, from: NaN, until: NaN, shift: NaN, module: NO_REGION };
}
