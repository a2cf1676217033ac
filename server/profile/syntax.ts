// x86 code in AT&T syntax. The analysis reads Intel syntax only, so this is a second spelling, made just for showing.

import { advance } from "../base/address";
import { attSpellings } from "../isa/disassemble";
import type { AnnotatedInstruction, Annotation } from "./annotation";

/** The instructions of an x86-64 function, with their text in AT&T syntax. */
export async function inAttSyntax({ binary, instructions }: Annotation): Promise<AnnotatedInstruction[]> {
  const last = instructions.at(-1);
  if (!last) return instructions;
  const bytes = binary.bytesAt(instructions[0].address, advance(last.address, last.size));
  const spellings = await attSpellings(instructions, bytes);
  return instructions.map((instruction, index) => ({ ...instruction, ...spellings[index] }));
}
