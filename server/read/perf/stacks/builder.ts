// Puts one sample's stack together from runtime addresses, innermost first.

import type { FileOffset, RuntimeAddress } from "../../../base/address";
import { TWO_TO_32 } from "../../../base/bits";
import { KERNEL_PID } from "../addressSpaces";
import type { PlaceFinder } from "../places";
import { PlaceKind, type StackTable } from "./table";

/** More than fit in a record, whose size is 16 bits. */
const MAX_DEPTH = 8192;
/** Looking an address up among the mappings is slow, so recent answers are kept. */
const CACHE_BITS = 14;
const enum Entry {
  Address,
  Pid,
  Kind,
  From,
  Until,
  Place,
  Size,
}
const MIXER = 0x9e3779b1;
const UNMAPPED = -2;
/** The high half of a 48-bit address. On AArch64, the bits above may hold a signature of the return address. */
const USER_HIGH_BITS = 0xffff;
/** Kernels for phones and small boards give processes 39 bits, and signatures take the rest. */
const SMALL_SPACE = 2 ** 39;

export class StackBuilder {
  depth = 0;
  /** The times between which the addresses of its callers have these places. */
  from = -Infinity;
  until = Infinity;
  /** Set for AArch64, whose return addresses can carry a signature. */
  mayBeSigned = false;
  /** By frame: its place, and its address, which is 0 for a gap. */
  readonly stack = new Int32Array(MAX_DEPTH);
  readonly addresses = new Float64Array(MAX_DEPTH);
  /** By frame that was unwound: the stack pointer of its caller, or NaN. */
  readonly bases = new Float64Array(MAX_DEPTH);
  private readonly cache = new Float64Array(Entry.Size << CACHE_BITS);
  private readonly gap: number;
  private pid = 0;
  private time = 0;

  constructor(
    private readonly table: StackTable,
    private readonly places: PlaceFinder,
    private readonly unknownModule: number,
  ) {
    this.gap = table.placeOf(unknownModule, 0 as FileOffset, PlaceKind.Return);
  }

  /** The place of the outermost frame so far. */
  get outermost(): number {
    return this.stack[this.depth - 1];
  }

  /** Starts at the sampled instruction, just where its heat goes. */
  begin(pid: number, time: number, module: number, offset: FileOffset, address: number): void {
    this.addresses[0] = address;
    this.pid = pid;
    this.time = time;
    this.stack[0] = this.table.placeOf(module, offset, PlaceKind.Exact);
    this.depth = 1;
    this.from = -Infinity;
    this.until = Infinity;
  }

  /** These two add nothing, and return false, if no code is at the address. */
  addKernel(address: number, kind: PlaceKind): boolean {
    return this.add(KERNEL_PID, address, kind);
  }

  addUser(address: number, kind: PlaceKind): boolean {
    if (this.add(this.pid, address, kind)) return true;
    return kind !== PlaceKind.Exact && this.mayBeSigned && this.add(this.pid, address % SMALL_SPACE, kind);
  }

  /** Stands for addresses with no code: frames in memory whose mapping was missed, or whatever a register held. */
  addGap(): void {
    if (this.endsInGap || this.depth === MAX_DEPTH) return;
    this.addresses[this.depth] = 0;
    this.stack[this.depth++] = this.gap;
  }

  get endsInGap(): boolean {
    return this.depth > 1 && this.outermost === this.gap;
  }

  /** A gap with no frame beyond it is how most chains of frame pointers end, so it is left off. */
  finish(): void {
    if (this.endsInGap) this.depth--;
  }

  private add(pid: number, address: number, kind: PlaceKind): boolean {
    const { cache, time } = this;
    const at = (Math.imul(address ^ (pid << 12), MIXER) >>> (32 - CACHE_BITS)) * Entry.Size;
    const isKnown =
      cache[at + Entry.Address] === address &&
      cache[at + Entry.Pid] === pid &&
      cache[at + Entry.Kind] === (kind as number) &&
      time >= cache[at + Entry.From] &&
      time < cache[at + Entry.Until];
    if (!isKnown) this.lookUp(at, pid, address, kind);
    this.from = Math.max(this.from, cache[at + Entry.From]);
    this.until = Math.min(this.until, cache[at + Entry.Until]);
    const place = cache[at + Entry.Place];
    if (place === UNMAPPED || this.depth === MAX_DEPTH) return false;
    this.addresses[this.depth] = address;
    this.stack[this.depth++] = place;
    return true;
  }

  private lookUp(at: number, pid: number, address: number, kind: PlaceKind): void {
    const { cache, places } = this;
    const inside = (kind === PlaceKind.Exact ? address : address - 1) as RuntimeAddress;
    places.find(pid, this.time, inside, pid === KERNEL_PID);
    const { module, offset, from, until } = places;
    cache[at + Entry.Address] = address;
    cache[at + Entry.Pid] = pid;
    cache[at + Entry.Kind] = kind;
    cache[at + Entry.From] = from;
    cache[at + Entry.Until] = until;
    cache[at + Entry.Place] =
      module === this.unknownModule ? UNMAPPED : this.table.placeOf(module, offset, kind);
  }
}

/** An address in a process, without what pointer authentication may have added. */
export function readUserAddress(view: DataView, position: number): number {
  return view.getUint32(position, true) + (view.getUint32(position + 4, true) & USER_HIGH_BITS) * TWO_TO_32;
}
