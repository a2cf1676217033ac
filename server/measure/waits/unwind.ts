// Finds the callers of a thread that sleeps in a system call. The kernel tells only its stack pointer and program counter, so
// where a frame is found from the frame pointer, that is worked out from the function's prologue.

import type { RuntimeAddress } from "../../base/address";
import { getOrCreate } from "../../base/collections";
import { unlessRefused } from "../../base/errors";
import type { WaitSite } from "../../model/waits";
import { annotate } from "../../profile/annotation";
import type { ProfiledFunction } from "../../profile/module";
import type { Profile } from "../../profile/profile";
import { StackFrame } from "../../profile/stacks/frames";
import { Machine } from "../../read/binary/elf";
import { FRAME_REGISTERS, type Saved } from "../../read/binary/frameRules";
import { PlaceFinder } from "../../read/perf/places";
import type { Sideband } from "../../read/perf/sideband";
import { readUserAddress } from "../../read/perf/stacks/builder";
import type { Sleeper } from "./log";

/** These reach from a library's lock or stream out to the code that uses it. */
const MAX_FRAMES = 16;
const WORD_BYTES = 8;
const EPILOGUE = /^(pop|leave|add rsp,|lea rsp,)/;
const NANOSECONDS = 1e9;
/** A look's time is known only roughly, and a wait lasts, so the mappings of a little later are the safer ones. */
const LATER_SECONDS = 0.1;

export class SleepUnwinder {
  private readonly places: PlaceFinder;
  private readonly frameSizes = new Map<ProfiledFunction, Promise<number>>();

  constructor(
    private readonly profile: Profile,
    private readonly sideband: Sideband,
  ) {
    this.places = new PlaceFinder(sideband);
  }

  readonly framesOf = async (sleeper: Sleeper): Promise<WaitSite["frames"]> => {
    const view = new DataView(sleeper.stack.buffer, sleeper.stack.byteOffset, sleeper.stack.length);
    const wordAt = (address: number): number => {
      const offset = address - sleeper.stackPointer;
      return offset >= 0 && offset + WORD_BYTES <= view.byteLength ? readUserAddress(view, offset) : NaN;
    };
    const frames: WaitSite["frames"] = [];
    for (let { pc, stackPointer } = sleeper, framePointer = NaN; pc > 0 && frames.length < MAX_FRAMES;) {
      // Both a system call and a call lie just before the address at which the thread will go on.
      const frame = this.frameAt(sleeper, pc - 1, frames.length > 0);
      if (!frame?.mayFollowCall()) break;
      frames.push([frame.host.module.recorded.path, this.places.offset]);
      const [rule, registers] = [frame.rule(), FRAME_REGISTERS[frame.host.module.binary?.machine ?? 0]];
      if (!rule?.base || rule.base.isIndirect) break;
      const isFromFrame = rule.base.register === registers?.framePointer;
      if (isFromFrame && Number.isNaN(framePointer))
        framePointer = stackPointer + (await this.frameSizeOf(frame.host));
      if (!isFromFrame && rule.base.register !== registers?.stackPointer) break;
      const base = (isFromFrame ? framePointer : stackPointer) + rule.base.offset;
      const restored = (saved: Saved, current: number): number =>
        saved === "unchanged"
          ? current
          : typeof saved === "object" && saved.from === "base"
            ? wordAt(base + saved.offset)
            : NaN;
      [pc, framePointer, stackPointer] = [
        restored(rule.returnAddress, NaN),
        restored(rule.framePointer, framePointer),
        base,
      ];
    }
    return frames;
  };

  private frameAt(
    { pid, seconds }: Sleeper,
    runtimeAddress: number,
    isReturn: boolean,
  ): StackFrame | undefined {
    const { places, sideband, profile } = this;
    const start = sideband.lifetime.startTime;
    const find = (time: number): typeof profile.modules => {
      places.find(pid, time, runtimeAddress as RuntimeAddress, false);
      return profile.modules.filter(
        ({ recorded }) => recorded.index === places.module && recorded.kind === "file",
      );
    };
    const times =
      start === undefined
        ? [Number.MAX_VALUE]
        : [0, LATER_SECONDS].map((later) => start + (seconds + later) * NANOSECONDS);
    const module = find(times[0]).at(0) ?? find(times[times.length - 1]).at(0);
    const address = module?.binary?.addressOf(places.offset);
    return module && address !== undefined
      ? new StackFrame(module.functionOf(module.binary?.routineAt(address)), address, isReturn)
      : undefined;
  }

  /** How far below its frame pointer an x86 function keeps its stack pointer. NaN if that varies, or cannot be told. */
  private frameSizeOf(subject: ProfiledFunction): Promise<number> {
    return getOrCreate(this.frameSizes, subject, async () => {
      const isX86 = subject.module.binary?.machine === Machine.x86_64;
      const { instructions = [] } =
        (isX86 && (await unlessRefused(() => annotate(this.profile, subject)))) || {};
      const body = instructions.slice(
        instructions.findIndex(({ mnemonic, operands }) => mnemonic === "mov" && operands === "rbp, rsp"),
      );
      const varies = body.some(({ mnemonic, operands }) =>
        /^(and rsp,|sub rsp, r)/.test(`${mnemonic} ${operands}`),
      );
      let size = body.at(0)?.operands === "rbp, rsp" && !varies ? 0 : NaN;
      for (const { mnemonic, operands, transfer } of body) {
        if (transfer ?? EPILOGUE.test(`${mnemonic} ${operands}`)) break;
        if (mnemonic === "push") size += WORD_BYTES;
        else if (operands.startsWith("rsp, "))
          size += mnemonic === "sub" ? Number(operands.slice("rsp, ".length)) : NaN;
      }
      return size;
    });
  }
}
