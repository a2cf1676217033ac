// Turns the places on a recorded stack into frames of functions, and leaves out those that were never frames.

import { advance, type ElfAddress } from "../../base/address";
import { getOrCreate, lazy } from "../../base/collections";
import { unlessDamaged } from "../../base/errors";
import { Binary } from "../../read/binary/binary";
import { Machine } from "../../read/binary/elf";
import { type FrameRule, lacksFramePointer } from "../../read/binary/frameRules";
import type { CodeImage } from "../../read/binary/image";
import { withoutCloneSuffix } from "../../read/binary/names";
import { UNKNOWN_PATH } from "../../read/perf/modules";
import { type Place, PlaceKind, type StackEnd, type StackTable } from "../../read/perf/stacks/table";
import type { ProfiledFunction, ProfiledModule } from "../module";
import type { Profile } from "../profile";
import { endsWithCall, LONGEST_CALL } from "./callBytes";

/** Where programs, threads and coroutines begin. What lies beyond these is of no interest. */
const ENTRY_POINT_PARTS = [
  /main|_start|_dl_start(_user)?|__libc_start_\w+/,
  /start_thread|thread_start|start|_{0,2}clone3?|__start_?context/,
  /runtime\.(goexit|mstart\d?|rt0_go|mcall|systemstack|morestack)(\.abi0)?/,
];
const ENTRY_POINT = new RegExp(`^(${ENTRY_POINT_PARTS.map(({ source }) => source).join("|")})$`);

/** One object for each address, however many stacks it is on. */
export class StackFrame {
  readonly isEntryPoint = lazy(() => ENTRY_POINT.test(this.host.routine?.symbols.at(0)?.name ?? ""));

  readonly rule = lazy((): FrameRule | undefined => {
    const { binary } = this.host.module;
    return binary instanceof Binary && this.address !== undefined
      ? binary.frameRules().at(this.address)
      : undefined;
  });

  /** False only where the code shows that no call could return here. */
  readonly mayFollowCall = lazy((): boolean => {
    const { binary } = this.host.module;
    if (!(binary instanceof Binary) || this.address === undefined || !this.isReturn) return true;
    const end = advance(this.address, 1);
    const start = Math.max(end - LONGEST_CALL, this.host.routine?.start ?? 0) as ElfAddress;
    return unlessDamaged(
      () => endsWithCall(binary.bytesAt(start, end), binary.machine),
      () => true,
    );
  });

  /** With `isReturn`, `address` is the last byte of a call. Otherwise it is the start of an instruction. */
  constructor(
    readonly host: ProfiledFunction,
    readonly address: ElfAddress | undefined,
    readonly isReturn: boolean,
  ) {}

  get isInKernel(): boolean {
    return this.host.module.recorded.kind === "kernel";
  }

  /** The unwind table says that the frame pointer is not this function's here. */
  get lacksFramePointer(): boolean {
    const rule = this.rule();
    const { binary } = this.host.module;
    return rule !== undefined && binary !== undefined && lacksFramePointer(rule, binary.machine, binary.isGo);
  }
}

export interface Stack extends StackEnd {
  /** Innermost first. */
  frames: StackFrame[];
  /** The index of the frame whose caller came from the link register. */
  linked?: number;
}

export class FrameResolver {
  private readonly modules: Map<number, ProfiledModule>;
  private readonly byPlace: (StackFrame | undefined)[];
  private readonly isLink: Uint8Array;
  private readonly returns = new Map<ProfiledFunction, Map<number, StackFrame>>();

  constructor(
    profile: Profile,
    private readonly table: StackTable,
  ) {
    this.modules = new Map(profile.modules.map((module) => [module.recorded.index, module]));
    this.byPlace = new Array<StackFrame | undefined>(table.placeCount);
    this.isLink = new Uint8Array(table.placeCount);
  }

  /** The stack of one of the table's counts. `isWalked`: it was found by following frame pointers. */
  stack(index: number, isWalked: boolean): Stack {
    const frames: StackFrame[] = [];
    let link = 0;
    const { ending, measured } = this.table.walk(index, (place) => {
      frames.push(this.frameOf(place));
      if (this.isLink[place]) link = frames.length - 1;
    });
    const isLinked = link > 0 && isCaller(frames[link], frames[link - 1], frames.at(link + 1));
    if (link > 0 && !isLinked) frames.splice(link, 1);
    if (isWalked && measured === 0) dropStray(frames);
    return { frames, ending, measured, linked: isLinked ? link - 1 : undefined };
  }

  frameOf(place: number): StackFrame {
    return (this.byPlace[place] ??= this.frameAt(place));
  }

  private frameAt(id: number): StackFrame {
    const place = this.table.place(id);
    const module = this.modules.get(place.module) as ProfiledModule;
    const { binary } = module;
    const address = binary && addressIn(binary, place);
    const host = module.functionOf(address === undefined ? undefined : binary?.routineAt(address));
    this.isLink[id] = Number(place.kind === PlaceKind.Link);
    if (place.kind === PlaceKind.Exact) return new StackFrame(host, address, false);
    const known = getOrCreate(this.returns, host, () => new Map<number, StackFrame>());
    return getOrCreate(known, place.offset, () => new StackFrame(host, address, true));
  }
}

/** What the kernel and the C library plant as a return address, at their very first instruction. */
const TRAMPOLINE = /^(__restore(_rt)?|__kernel_(rt_)?sigreturn|__start_?context)$/;

function addressIn(binary: CodeImage, { offset, kind }: Place): ElfAddress | undefined {
  const address = binary.addressOf(offset);
  if (address === undefined || kind === PlaceKind.Exact) return address;
  // A return to Thumb code has its lowest bit set, so one byte back is not yet in the call.
  if (binary.machine === Machine.arm && address % 2 === 0) return advance(address, -1);
  const next = binary.routineAt(advance(address, 1));
  return next?.start === address + 1 && TRAMPOLINE.test(next.symbols.at(0)?.name ?? "")
    ? next.start
    : address;
}

/**
 * An AArch64 function that has made no frame has its return address only in the link register. In any other, that
 * holds the same as the next frame, or is left over from one of the function's own calls, or is put to other use.
 */
function isCaller(link: StackFrame, leaf: StackFrame, next: StackFrame | undefined): boolean {
  const isOwn =
    link.host.module === leaf.host.module &&
    withoutCloneSuffix(link.host.label) === withoutCloneSuffix(leaf.host.label);
  return isOwn ? leaf.rule()?.returnAddress === "unchanged" : link !== next && link.mayFollowCall();
}

/** Code without a frame pointer may keep anything in that register, such as the address of a table of functions. */
function dropStray(frames: StackFrame[]): void {
  for (let depth = 1; depth < frames.length; depth++) {
    const frame = frames[depth];
    if (frame.mayFollowCall() || TRAMPOLINE.test(frame.host.label)) continue;
    const callee = frames[depth - 1];
    if (callee.isReturn && callee.host.module.recorded.path === UNKNOWN_PATH) frames.length = depth - 1;
    else if (callee.lacksFramePointer) frames.length = depth;
  }
}
