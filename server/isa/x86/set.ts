import { advance, type ElfAddress, parseAddress } from "../../base/address";
import { memoized, numbered } from "../../base/collections";
import type { InstructionSet, Transfer } from "../instruction";
import { effectsOf } from "./effects";
import { instructionLength } from "./length";

/** Prefixes such as `bnd` and `notrack` come as part of the mnemonic. */
const TRANSFERS: [Transfer, RegExp][] = [
  ["jump", /(^| )l?jmp$/],
  ["branch", /(^| )(j\w+|loop\w*|xbegin)$/],
  ["call", /(^| )call$/],
  ["return", /(^| )(i?ret|sysret)[fdq]*$/],
  ["trap", /^(ud[012]|hlt|int3)$/],
];
const LITERAL = /^(0x[0-9a-f]+|\d+)$/;
const RIP_RELATIVE = /\[rip(?: ([+-]) (0x[0-9a-f]+|\d+))?\]/;
const GO_REGISTERS = ["rax", "rbx", "rcx", "rdi", "rsi", ...numbered("r", 8, 11), ...numbered("v", 0, 14)];

const transferOf = memoized((mnemonic) => TRANSFERS.find(([, pattern]) => pattern.test(mnemonic))?.[0]);

export const x86: InstructionSet = {
  flowOf({ mnemonic, operands }, next) {
    const transfer = transferOf(mnemonic);
    const isDirect = transfer !== undefined && transfer !== "return" && LITERAL.test(operands);
    return {
      transfer,
      target: isDirect ? parseAddress(operands) : undefined,
      reference: operands.includes("[rip") ? referenceOf(operands, next) : undefined,
    };
  },
  effectsOf,
  unknownLength: instructionLength,
  spellBytes: (bytes) => [...bytes].map((byte) => `0x${byte.toString(16).padStart(2, "0")}`).join(", "),
  stackPointer: "rsp",
  framePointer: "rbp",
  flags: ["cf", "of", "zf"],
  conventions: {
    c: {
      // `rax` counts a variadic call's vector arguments, and `r10` is a system call's fourth.
      arguments: ["rdi", "rsi", "rdx", "rcx", "r8", "r9", "r10", "rax", ...numbered("v", 0, 7)],
      results: ["rax", "v0", "st"],
      wideResults: ["rdx", "v1"],
      preserved: ["rbx", "rbp", "rsp", ...numbered("r", 12, 15)],
    },
    go: {
      arguments: [...GO_REGISTERS, "rdx"],
      results: GO_REGISTERS,
      wideResults: [],
      preserved: ["rbp", "rsp", "r14", "v15"],
    },
  },
};

function referenceOf(operands: string, next: ElfAddress): ElfAddress | undefined {
  const relative = RIP_RELATIVE.exec(operands);
  return relative ? advance(next, Number(relative[2] ?? 0) * (relative[1] === "-" ? -1 : 1)) : undefined;
}
