// Tells binaries apart by what they hold. A build id cannot: strip, objcopy, patchelf and BOLT keep it, and a
// linker can be told which one to write.

import { createHash } from "node:crypto";
import type { AddressRange } from "../../base/address";
import { unlessDamaged } from "../../base/errors";
import { type ElfFile, isCodeSection, isLoadedSection, SectionType } from "./elf";

/**
 * A hash of the code and data that are loaded, and of their addresses. Stripping leaves it as it is, and so do a
 * new comment and another build folder. Undefined if the file is cut short.
 */
export function codeIdOf(elf: ElfFile): string | undefined {
  const sections = elf.sections.filter((each) => isLoadedSection(each) && each.type !== SectionType.note);
  const hash = createHash("sha256");
  return unlessDamaged<string | undefined>(
    () => {
      for (const { type, start, offset, size } of sections.length > 0 ? sections : elf.loadedRanges) {
        hash.update(`${start} ${size}\n`);
        if (type !== SectionType.noBits)
          for (const chunk of elf.file.chunks(offset, size)) hash.update(chunk);
      }
      return hash.digest("hex");
    },
    () => undefined,
  );
}

/** Whether both have the same instructions at the same addresses, as far as they hold any: a debug file has none. */
export function hasSameCode(a: ElfFile, b: ElfFile): boolean {
  const [ours, theirs] = [a, b].map(({ sections }) => sections.filter(isCodeSection));
  if (ours.length > 0 && theirs.length > 0 && layoutOf(ours) !== layoutOf(theirs)) return false;
  if (!a.hasCode || !b.hasCode) return true;
  const ranges = [ours, theirs].find(({ length }) => length > 0) ?? a.codeRanges;
  return unlessDamaged(
    () =>
      ranges.every(({ start, end }) => start === end || a.bytesAt(start, end).equals(b.bytesAt(start, end))),
    () => false,
  );
}

/** Whether a sample, which is a file offset, means the same instruction in both. patchelf moves code within a file. */
export function isInterchangeable(a: ElfFile, b: ElfFile): boolean {
  const shifts = ({ codeRanges }: ElfFile): string =>
    codeRanges.map(({ start, offset }) => start - offset).join();
  return shifts(a) === shifts(b) && hasSameCode(a, b);
}

function layoutOf(ranges: AddressRange[]): string {
  return ranges
    .filter(({ start, end }) => start < end)
    .map(({ start, end }) => `${start}-${end}`)
    .sort()
    .join();
}
