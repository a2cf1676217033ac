// What an x86-64 instruction computes: its opcode, its condition and its extension.

import { lazy } from "../../base/collections";
import { type Condition, type Extension, isRegister, maskWidth, type Opcode } from "../effects";
import { indexOpcodes } from "../mnemonics";
import { widthOf, type X86Operand } from "./operands";

const FLOATS = "{s,p}{s,d}";
const SIZES = "{b,w,d,q}";

const CONDITION_SUFFIXES: Record<string, Condition | undefined> = {
  e: "eq",
  ne: "ne",
  ae: "hs",
  b: "lo",
  s: "mi",
  ns: "pl",
  o: "vs",
  no: "vc",
  a: "hi",
  be: "ls",
  ge: "ge",
  l: "lt",
  g: "gt",
  le: "le",
  p: "parity",
  np: "noParity",
};
const CONDITIONAL = /^(?:j|set|cmov)(\w\w?)$/;

const ACCUMULATOR_EXTENSIONS: Record<string, Extension | undefined> = {
  cwde: { fromBits: 16, signedTo: 32 },
  cdqe: { fromBits: 32, signedTo: 64 },
};
const WIDENS = /^(and|mov(zx|sxd?)?)$/;

const opcodes = lazy(() =>
  indexOpcodes({
    move: "mov movabs movzx movsx movsxd",
    moveVector: "{,v}mov{d,q,ss,sd,aps,apd,ups,upd,dqa,dqu}",
    signMask: "movmskp{s,d}",
    push: "push",
    pop: "pop",
    address: "lea",
    extend: "cwde cdqe",
    fillWithSign: "cwd cdq cqo",
    add: `add {,v}padd${SIZES} {,v}add${FLOATS}`,
    subtract: `sub {,v}psub${SIZES} {,v}sub${FLOATS}`,
    step: "inc dec",
    negate: "neg",
    multiply: `mul imul {,v}mul${FLOATS} {,v}pmull{w,d,q}`,
    accumulate: `vf{,n}madd231${FLOATS} vpdp{busd,wssd}`,
    divideSigned: "idiv",
    divideUnsigned: "div",
    minimum: `{,v}min${FLOATS} {,v}pmin{s,u}${SIZES}`,
    maximum: `{,v}max${FLOATS} {,v}pmax{s,u}${SIZES}`,
    and: "and {,v}pand",
    or: "or {,v}por",
    xor: "xor {,v}pxor",
    shiftRight: "shr",
    shiftRightSigned: "sar",
    compare: "cmp",
    test: "test ptest",
    select: `cmov{${Object.keys(CONDITION_SUFFIXES).join()}}`,
  }),
);

export function opcodeOf(mnemonic: string): Opcode {
  return opcodes().get(mnemonic) ?? "other";
}

export function conditionOf(mnemonic: string): Condition | undefined {
  const match = CONDITIONAL.exec(mnemonic);
  return match ? CONDITION_SUFFIXES[match[1]] : undefined;
}

/** A result of 8 or 16 bits keeps the rest of its register, so it widens nothing. */
export function extensionOf(mnemonic: string, [result, source]: X86Operand[]): Extension | undefined {
  if (!result) return ACCUMULATOR_EXTENSIONS[mnemonic];
  if (!isRegister(result) || result.registerClass !== "general" || result.bits < 32 || !WIDENS.test(mnemonic))
    return undefined;
  const fromBits = mnemonic === "and" ? maskWidth(source) : widthOf(source);
  if (!fromBits || fromBits > 32) return undefined;
  return {
    fromBits,
    signedTo: mnemonic.startsWith("movsx") && result.bits > fromBits ? result.bits : undefined,
  };
}
