// Gathers what the analysis of a function needs from its binary.

import { advance, contains, type ElfAddress } from "../base/address";
import { unlessDamaged } from "../base/errors";
import type { FunctionCode, Image } from "../model/functionCode";
import type { CodeImage } from "../read/binary/image";
import { languageOf } from "../read/binary/language";
import type { Routine } from "../read/binary/symbols";
import { type BareAnnotation, instructionsOf } from "./annotation";

/** What a compiler splits off a function is small. Anything larger is another function. */
const MAX_PART_BYTES = 2 ** 18;

export async function functionCodeOf(annotation: BareAnnotation): Promise<FunctionCode> {
  const { binary, architecture, instructions, subject } = annotation;
  return {
    architecture,
    instructions,
    // As in Go, no register outlasts a call between Java's methods.
    convention: binary.isGo || subject.routine?.managed?.language === "java" ? "go" : "c",
    language: subject.routine && languageOf(binary, subject.routine),
    sideEntries: [...annotation.hiddenEntries, ...(await sideEntriesOf(annotation))],
    resumesInLoop: subject.routine?.managed?.resumesInLoop,
    image: imageOf(binary),
  };
}

function imageOf(binary: CodeImage): Image {
  return {
    read: (address, bytes) => bytesAt(binary, address as ElfAddress, bytes),
    pointerAt: (address) => binary.pointerAt(address as ElfAddress),
  };
}

function bytesAt(binary: CodeImage, start: ElfAddress, length: number): Buffer {
  return unlessDamaged(
    () => binary.bytesAt(start, advance(start, length)),
    () => Buffer.alloc(0),
  );
}

/** Where the function's cold parts jump back in. In a stripped binary they cannot be told from tail calls. */
async function sideEntriesOf({
  binary,
  architecture,
  instructions,
  subject,
}: BareAnnotation): Promise<ElfAddress[]> {
  const own = subject.code?.routine;
  const parts = new Set<Routine>();
  for (const { transfer, target } of instructions) {
    if (!own || target === undefined || transfer === "call" || contains(own, target)) continue;
    const part = binary.routineAt(target);
    const mayBePart =
      part && (part.start !== target || (part.symbols.at(0)?.name ?? ".cold").includes(".cold"));
    if (mayBePart && part.end - part.start <= MAX_PART_BYTES) parts.add(part);
  }
  const code = await Promise.all(
    [...parts].map((part) =>
      instructionsOf(architecture, binary, part, bytesAt(binary, part.start, part.end - part.start)),
    ),
  );
  return code
    .flat()
    .flatMap(({ target }) => (own && target !== undefined && contains(own, target) ? [target] : []));
}
