// Gathers what naming a function's accesses needs from its binary.

import { contains, type ElfAddress } from "../base/address";
import { getOrCreate, memoized } from "../base/collections";
import type { ProgramData, Variable } from "../model/dataType";
import { Binary } from "../read/binary/binary";
import type { Annotation } from "./annotation";
import { ownFrames } from "./sourceCost";

/** Undefined where the function has no debug info, or is 32-bit Arm code. */
export function programDataOf({
  binary,
  architecture,
  instructions,
  subject,
}: Annotation): ProgramData | undefined {
  if (!(binary instanceof Binary) || architecture === "arm" || instructions.length === 0) return undefined;
  const data = binary.debugInfo?.dataOf(instructions[0].address);
  if (!data) return undefined;
  const isLibraryFile = memoized((file) => ownFrames([{ file, line: 1, symbol: "" }]).length === 0);
  const constants = binary.code.sections.filter(({ name }) => name.startsWith(".rodata"));
  const slots = new Map<number, Variable | undefined>();
  const findInSlot = (slot: number): Variable | undefined => {
    const target = binary.slotTarget(slot as ElfAddress);
    if (target?.address === undefined) return target && data.global(target.name);
    const symbol = binary.variableAt(target.address);
    return symbol?.address === target.address ? data.global(symbol.name, symbol.address) : undefined;
  };
  return {
    ...data,
    hasOtherSignature: /\.(isra|part)\b/.test(subject.label),
    isInLibrary: ({ file }) => file !== undefined && isLibraryFile(file),
    comesBefore(address, { file, line = 0 }, depth) {
      const frame = binary.framesAt(address as ElfAddress).at(-1 - depth);
      return frame !== undefined && frame.file === file && frame.line > 0 && frame.line < line;
    },
    symbolAt: (address) => binary.variableAt(address as ElfAddress),
    isReadOnly: (address) => constants.some((section) => contains(section, address as ElfAddress)),
    globalInSlot: (slot) => getOrCreate(slots, slot, findInSlot),
  };
}
