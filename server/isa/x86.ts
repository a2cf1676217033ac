import { advance, parseAddress } from "../support/address";
import type { InstructionSet } from "./instruction";
import { instructionLength } from "./x86Length";

/** Prefixes such as `bnd` and `notrack` come as part of the mnemonic. */
const BRANCH = /(^| )(j\w+|call|loop\w*|xbegin)$/;
const CALL = /(^| )call$/;
const LITERAL = /^(0x[0-9a-f]+|\d+)$/;
const RIP_RELATIVE = /\[rip(?: ([+-]) (0x[0-9a-f]+|\d+))?\]/;

export const x86: InstructionSet = {
  flowOf({ mnemonic, operands }, next) {
    const relative = RIP_RELATIVE.exec(operands);
    const displacement = Number(relative?.[2] ?? 0) * (relative?.[1] === "-" ? -1 : 1);
    return {
      target: BRANCH.test(mnemonic) && LITERAL.test(operands) ? parseAddress(operands) : undefined,
      reference: relative ? advance(next, displacement) : undefined,
      isCall: CALL.test(mnemonic),
    };
  },
  unknownLength: instructionLength,
  spellBytes: (bytes) => [...bytes].map((byte) => `0x${byte.toString(16).padStart(2, "0")}`).join(", "),
};
