// An instruction, and a line of source, as a listing writes them.

import type { DisassembledInstruction, ListedFrame } from "../../api/listing";
import { printable, truncate } from "../../base/text";

const MNEMONIC_WIDTH = 7;
const MAX_ACCESS_LENGTH = 48;
const OPERAND_SIZE = /\w+ ptr /;
const REMARKS = {
  compiled: "",
  differs: "(file changed since the build)",
  newer: "(file is newer than the build)",
};

/** A name from the source takes the place of a global's symbol. */
export function codeText({ mnemonic, operands, destination, access }: DisassembledInstruction): string {
  const name = printable(destination?.title ?? "");
  const remark = access ? truncate(access.expression, MAX_ACCESS_LENGTH) : name;
  const rest =
    destination?.isTarget && name
      ? operands.slice(0, operands.lastIndexOf(" ") + 1) + name
      : operands + (remark && `  ; ${remark}`);
  return rest ? `${mnemonic.padEnd(MNEMONIC_WIDTH)} ${rest}` : mnemonic;
}

/** For an editor's pane, which is narrow. An operand that has a name needs no `dword ptr` too. */
export function briefCodeText(instruction: DisassembledInstruction): string {
  const { access, operands } = instruction;
  return codeText(access ? { ...instruction, operands: operands.replace(OPERAND_SIZE, "") } : instruction);
}

/** Where a column of the operands is in `briefCodeText`. */
export function briefColumnOf(
  { mnemonic, operands, access }: DisassembledInstruction,
  column: number,
): number {
  const size = access ? OPERAND_SIZE.exec(operands) : null;
  const dropped = size ? Math.min(size[0].length, Math.max(0, column - size.index)) : 0;
  return Math.max(mnemonic.length, MNEMONIC_WIDTH) + 1 + column - dropped;
}

/** The line's text, or the reason why it cannot be quoted. Empty where the file was not found. */
export function sourceText({ text, source }: ListedFrame): string {
  return text || REMARKS[source?.freshness ?? "compiled"];
}
