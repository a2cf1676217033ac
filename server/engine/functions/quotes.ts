// The analysis quotes x86 code in Intel syntax. This spells its quotes as the listing does, with the names of their operands.

import type { InstructionRef } from "../../api/instructionRef";
import type { Disassembly } from "../../api/listing";

/** Respells every instruction of `code` that some conclusions refer to, however deep in their facts. */
export function withQuotesFrom<T>(code: Disassembly, conclusions: T): T {
  const visit = (value: unknown): unknown => {
    if (typeof value !== "object" || value === null) return value;
    if (Array.isArray(value)) return value.map(visit);
    if (isInstructionRef(value)) return respelled(value, code);
    return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, visit(part)]));
  };
  return visit(conclusions) as T;
}

function isInstructionRef(value: object): value is InstructionRef {
  return "index" in value && "address" in value && "text" in value;
}

/** A branch to a named target reads the same in both syntaxes. */
function respelled(ref: InstructionRef, { instructions, syntax }: Disassembly): InstructionRef {
  const instruction = instructions.at(ref.index);
  if (instruction?.address !== ref.address || instruction.destination?.isTarget) return ref;
  const { mnemonic, operands, access } = instruction;
  const text = syntax === "att" ? `${mnemonic} ${operands}`.trimEnd() : ref.text;
  return { ...ref, text, access: ref.access ?? access?.expression };
}
