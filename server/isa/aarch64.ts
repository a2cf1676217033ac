import { parseAddress } from "../support/address";
import type { InstructionSet } from "./instruction";

export const WORD_SIZE = 4;

const DIRECT_BRANCH = /^(bl?|bc?\.\w+|[ct]bn?z)$/;
const CALL = /^bl(r\w*)?$/;
const PC_RELATIVE = /^(adr|ldr|ldrsw)$/;
const LAST_IMMEDIATE = /(?:^|, )#?(0x[0-9a-f]+|\d+)$/;

export const aarch64: InstructionSet = {
  flowOf({ mnemonic, operands }) {
    const literal = LAST_IMMEDIATE.exec(operands)?.[1];
    const address = literal === undefined ? undefined : parseAddress(literal);

    return {
      target: DIRECT_BRANCH.test(mnemonic) ? address : undefined,
      reference: PC_RELATIVE.test(mnemonic) && !operands.includes("[") ? address : undefined,
      isCall: CALL.test(mnemonic),
    };
  },
  unknownLength: () => WORD_SIZE,
  spellBytes: (bytes) => `0x${Buffer.from(bytes).reverse().toString("hex")}`,
};
