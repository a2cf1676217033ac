// How a rewritten recording stores a stack that is already unwound. Its addresses are an ordinary call chain, which perf
// reads too. What a chain cannot say is in a tag: four bytes of raw data in the same sample, which perf ignores.

import type { StackMethod } from "../../../api/stacks";
import type { VariableFields } from "./fields";
import type { StackEnd } from "./table";

/** Entries of a chain that say whose addresses follow. All such markers lie from `lowest` to -1. */
export const Context = { kernel: -128, user: -512, deferredUser: -640, lowest: -4095 } as const;

export interface StackTag extends StackEnd {
  method: StackMethod;
  /** The second address in user code is that of AArch64's link register. */
  hasLink: boolean;
  /** Stack copies were taken beside this sample's event. */
  hadCopies: boolean;
  /** It draws on a copy that no earlier sample did. Counting these tells how good the estimate is. */
  isFirstUse: boolean;
}

export const TAG_BYTES = 4;
export const MAX_MEASURED = 0xff;
const MARK = 0xa5e7;
const METHODS: StackMethod[] = ["fp", "dwarf", "lbr"];
const enum Offset {
  Flags = 2,
  Measured,
}
const enum Flag {
  EndingMask = 7,
  MethodShift = 3,
  MethodMask = 3 << MethodShift,
  HasLink = 1 << 5,
  HadCopies = 1 << 6,
  IsFirstUse = 1 << 7,
}

/** Fills `tag`, if the sample has one. */
export function readTag(view: DataView, { raw, rawBytes }: VariableFields, tag: StackTag): boolean {
  if (rawBytes !== TAG_BYTES || view.getUint16(raw, true) !== MARK) return false;
  const flags = view.getUint8(raw + Offset.Flags);
  tag.ending = flags & Flag.EndingMask;
  tag.method = METHODS.at((flags & Flag.MethodMask) >> Flag.MethodShift) ?? "fp";
  tag.hasLink = (flags & Flag.HasLink) !== 0;
  tag.hadCopies = (flags & Flag.HadCopies) !== 0;
  tag.isFirstUse = (flags & Flag.IsFirstUse) !== 0;
  tag.measured = view.getUint8(raw + Offset.Measured);
  return true;
}

export function writeTag(view: DataView, at: number, tag: StackTag): void {
  const flags =
    tag.ending |
    (METHODS.indexOf(tag.method) << Flag.MethodShift) |
    (tag.hasLink ? Flag.HasLink : 0) |
    (tag.hadCopies ? Flag.HadCopies : 0) |
    (tag.isFirstUse ? Flag.IsFirstUse : 0);
  view.setUint16(at, MARK, true);
  view.setUint8(at + Offset.Flags, flags);
  view.setUint8(at + Offset.Measured, tag.measured);
}
