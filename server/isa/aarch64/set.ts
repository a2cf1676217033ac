import { parseAddress } from "../../base/address";
import { memoized, numbered } from "../../base/collections";
import type { InstructionSet, Transfer } from "../instruction";
import { effectsOf } from "./effects";

export const WORD_SIZE = 4;

const TRANSFERS: [Transfer, RegExp][] = [
  ["jump", /^(b|b\.al|b\.nv|br(a[ab]z?)?)$/],
  ["branch", /^(bc?\.\w+|[ct]bn?z)$/],
  ["call", /^bl(r\w*)?$/],
  ["return", /^e?ret(a[ab])?$/],
  ["trap", /^(brk|udf|hlt)$/],
];
const PC_RELATIVE = /^(adr|ldr|ldrsw)$/;
const LAST_IMMEDIATE = /(?:^|, )#?(0x[0-9a-f]+|\d+)$/;

const transferOf = memoized((mnemonic) => TRANSFERS.find(([, pattern]) => pattern.test(mnemonic))?.[0]);

export const aarch64: InstructionSet = {
  flowOf({ mnemonic, operands }) {
    const literal = LAST_IMMEDIATE.exec(operands)?.[1];
    const address = literal === undefined ? undefined : parseAddress(literal);
    const transfer = transferOf(mnemonic);
    return {
      transfer,
      target: transfer && transfer !== "trap" ? address : undefined,
      reference: PC_RELATIVE.test(mnemonic) && !operands.includes("[") ? address : undefined,
    };
  },
  effectsOf,
  unknownLength: () => WORD_SIZE,
  spellBytes: (bytes) => `0x${Buffer.from(bytes).reverse().toString("hex")}`,
  stackPointer: "sp",
  framePointer: "x29",
  flags: ["nzcv"],
  conventions: {
    c: {
      arguments: [...numbered("x", 0, 8), ...numbered("v", 0, 7), ...numbered("p", 0, 3)],
      results: ["x0", "v0"],
      wideResults: ["x1", "v1", "v2", "v3", "p0"],
      preserved: [...numbered("x", 19, 30), "sp", ...numbered("v", 8, 15)],
    },
    go: {
      arguments: [...numbered("x", 0, 15), "x26", ...numbered("v", 0, 15)],
      results: [...numbered("x", 0, 15), ...numbered("v", 0, 15)],
      wideResults: [],
      preserved: ["x28", "x29", "x30", "sp"],
    },
  },
};
