// 32-bit Arm, in its two encodings. There is no table of effects for it: only the flow of control is known.

import { advance, type ElfAddress, parseAddress } from "../../base/address";
import { WORD_SIZE } from "../aarch64/set";
import type { Convention, Encoding, Flow, Semantics, Spelling, Transfer } from "../instruction";

export type Mode = "a32" | "thumb";

export const HALFWORD_SIZE = 2;
/** How far ahead of an instruction the pc reads. */
export const PC_LEAD: Record<Mode, number> = { a32: 8, thumb: 4 };

const CONDITION = "(eq|ne|hs|cs|lo|cc|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)?";
const withCondition = (names: string): RegExp => new RegExp(`^(?:${names})${CONDITION}(?:\\.[wn])?$`);

/** The first whose mnemonic and operands both fit. Many instructions can write the pc. */
const TRANSFERS: [Transfer, RegExp, RegExp][] = [
  ["jump", withCondition("b|tb[bh]"), /^/],
  ["branch", /^cbn?z$/, /^/],
  ["call", withCondition("blx?"), /^/],
  ["return", withCondition("bx|movs?|subs"), /^(lr$|pc, lr\b)(?<!^lr, .*)/],
  ["return", withCondition("pop|ldm(?:i[ab]|d[ab])?"), /\bpc\}/],
  ["return", withCondition("ldr"), /^pc, \[sp\]/],
  ["jump", withCondition("bx"), /^/],
  ["jump", withCondition("ldr|mov|add|sub"), /^pc,/],
  ["trap", /^(udf(\.w)?|bkpt|trap)$/, /^/],
];
const NUMBER = "(0x[0-9a-f]+|\\d+)";
const TARGET = new RegExp(`^(?:\\w+, )?#${NUMBER}$`);
const LITERAL = new RegExp(`\\[pc(?:, #(-?)${NUMBER})?\\]$`);
const ADDRESS_FROM_PC = new RegExp(`^\\w+, (?:pc, )?#(-?)${NUMBER}$`);
/** A Thumb instruction is 32 bits wide if its first halfword is this or more. */
export const FIRST_WIDE_HALFWORD = 0xe800;

function flowOf(mode: Mode, spelling: Spelling, address: ElfAddress): Flow {
  const { mnemonic, operands } = spelling;
  const found = TRANSFERS.find(([, name, rest]) => name.test(mnemonic) && rest.test(operands));
  if (!found) return { reference: referenceOf(mode, spelling, address) };
  const [transfer, name] = found;
  const literal = transfer === "trap" ? undefined : TARGET.exec(operands)?.[1];
  return {
    // Under a condition, even a call or a return may go straight on.
    transfer: transfer !== "trap" && name.exec(mnemonic)?.[1] ? "branch" : transfer,
    target: literal === undefined ? undefined : parseAddress(literal),
    reference: referenceOf(mode, spelling, address),
  };
}

function referenceOf(
  mode: Mode,
  { mnemonic, operands }: Spelling,
  address: ElfAddress,
): ElfAddress | undefined {
  const isAddress =
    mnemonic.startsWith("adr") || (/^(add|sub)/.test(mnemonic) && operands.includes(", pc, #"));
  const match = (isAddress ? ADDRESS_FROM_PC : LITERAL).exec(operands) as (string | undefined)[] | null;
  if (!match) return undefined;
  const distance = Number(match[2] ?? 0) * (match[1] || mnemonic.startsWith("sub") ? -1 : 1);
  return advance(address, PC_LEAD[mode] - (address % WORD_SIZE) + distance);
}

function littleEndian(bytes: Buffer): string {
  return Buffer.from(bytes).reverse().toString("hex");
}

export const ENCODINGS: Record<Mode, Encoding> = {
  a32: {
    flowOf: (spelling, _, address) => flowOf("a32", spelling, address),
    unknownLength: () => WORD_SIZE,
    spellBytes: (bytes) => `0x${littleEndian(bytes)}`,
  },
  thumb: {
    flowOf: (spelling, _, address) => flowOf("thumb", spelling, address),
    unknownLength: (code) =>
      code.length > 1 && code.readUInt16LE() >= FIRST_WIDE_HALFWORD ? WORD_SIZE : HALFWORD_SIZE,
    spellBytes: (bytes) =>
      `0x${littleEndian(bytes.subarray(0, HALFWORD_SIZE))}${littleEndian(bytes.subarray(HALFWORD_SIZE))}`,
  },
};

const UNKNOWN_CONVENTION: Convention = { arguments: [], results: [], wideResults: [], preserved: [] };

export const arm: Semantics = {
  effectsOf: () => undefined,
  stackPointer: "sp",
  framePointer: "fp",
  flags: [],
  conventions: { c: UNKNOWN_CONVENTION, go: UNKNOWN_CONVENTION },
};
