// An instruction, and a line of source, as a listing writes them.

import type { DisassembledInstruction, ListedFrame } from "../../api/listing";
import { printable } from "../../base/text";

const MNEMONIC_WIDTH = 7;
const REMARKS = {
  compiled: "",
  differs: "(file changed since the build)",
  newer: "(file is newer than the build)",
};

export function codeText({ mnemonic, operands, destination }: DisassembledInstruction): string {
  let rest = operands;
  if (destination?.title) {
    const name = printable(destination.title);
    rest = destination.isTarget
      ? operands.slice(0, operands.lastIndexOf(" ") + 1) + name
      : `${operands}  ; ${name}`;
  }
  return rest ? `${mnemonic.padEnd(MNEMONIC_WIDTH)} ${rest}` : mnemonic;
}

/** Where the operands start in `codeText`. */
export function operandsColumn({ mnemonic }: DisassembledInstruction): number {
  return Math.max(mnemonic.length, MNEMONIC_WIDTH) + 1;
}

/** The line's text, or the reason why it cannot be quoted. Empty where the file was not found. */
export function sourceText({ text, source }: ListedFrame): string {
  return text || REMARKS[source?.freshness ?? "compiled"];
}
