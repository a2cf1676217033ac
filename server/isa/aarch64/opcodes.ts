// What an AArch64 instruction computes: its opcode, its condition and its extension.

import { lazy } from "../../base/collections";
import {
  type Condition,
  CONDITIONS,
  type Extension,
  isPlainRegister,
  isRegister,
  maskWidth,
  type Opcode,
  type Operand,
} from "../effects";
import { indexOpcodes } from "../mnemonics";
import { ZERO_REGISTER } from "./operands";

const SIZE = "{,b,h}";
const HALF = "{,2,b,t}";

const opcodes = lazy(() =>
  indexOpcodes({
    move: `mov movz movn ld{,u}r{,b,h,sb,sh,sw} st{,u}r${SIZE}`,
    movePair: "ldp ldpsw stp",
    movePairNonTemporal: "ldnp stnp",
    moveFloat: "fmov",
    fill: "movi mvni dup ptrue",
    address: "adr adrp",
    insertImmediate: "movk",
    extend: "{s,u}xt{b,h,w}",
    add: "add adds fadd fadda",
    addWidening: `{s,u}addw${HALF}`,
    subtract: `sub subs fsub {s,u}subw${HALF}`,
    negate: "neg",
    vectorLength: "cnt{b,h,w,d} rdvl",
    stepByVectorLength: "{inc,dec}{b,h,w,d} addvl",
    multiply: "mul fmul",
    accumulate: `madd {s,u}m{add,sub}l fm{add,sub} {,f}m{la,ls,ad,sb} {s,u}ml{a,s}l${HALF} {s,u,us}dot
      {s,u}{adalp,aba,sra} {s,u}abal${HALF}`,
    multiplySubtract: "msub",
    divideSigned: "sdiv",
    divideUnsigned: "udiv",
    minimum: "{s,u,f}min fminnm",
    maximum: "{s,u,f}max fmaxnm",
    and: "and ands",
    or: "orr",
    xor: "eor",
    shiftRight: "lsr",
    shiftRightSigned: "asr",
    extractField: "ubfx",
    placeField: "ubfiz",
    compare: "cmp fcmp fcmpe",
    compareNegated: "cmn",
    compareConditionally: "ccmp",
    test: "tst ptest",
    select: "csel fcsel",
    stepConditionally: "cinc",
    loopPredicate: "while{ge,gt,hi,hs,le,lo,ls,lt,rw,wr}",
    branchIfNotZero: "cbnz",
    loadExclusive: `ld{,a}xr${SIZE} ld{,a}xp`,
    storeExclusive: `st{,l}xr${SIZE} st{,l}xp`,
    waitForEvent: "wfe",
  }),
);

export const SIZE_BITS: Record<string, number> = { b: 8, h: 16, w: 32 };
/** It captures the stem, whether the load is signed, and its size. */
export const WIDENING_LOAD = /^(ld(?:u|a|ap|apu)?r)(s?)([bhw]?)$/;
const EXTEND = /^([su])xt([bhw])$/;

export function opcodeOf(mnemonic: string): Opcode {
  return opcodes().get(mnemonic) ?? "other";
}

export function isCondition(text: string | undefined): text is (typeof CONDITIONS)[number] {
  return (CONDITIONS as readonly unknown[]).includes(text);
}

export function conditionOf(mnemonic: string, operands: Operand[]): Condition | undefined {
  const name = mnemonic.includes(".") ? mnemonic.slice(-2) : operands.at(-1)?.text;
  return isCondition(name) ? name : undefined;
}

export function extensionOf(mnemonic: string, [result, source, mask]: Operand[]): Extension | undefined {
  if (!isRegister(result) || !result.register.startsWith("x") || result.register === ZERO_REGISTER)
    return undefined;
  const widening = (fromBits: number | undefined, isSigned = false): Extension | undefined =>
    fromBits && fromBits < 64 ? { fromBits, signedTo: isSigned ? result.bits : undefined } : undefined;
  const load = WIDENING_LOAD.exec(mnemonic);
  if (load) return widening(SIZE_BITS[load[3]] ?? result.bits, load[2] === "s");
  if (!isPlainRegister(source)) return undefined;
  if (mnemonic === "and") return widening(maskWidth(mask));
  if (mnemonic === "mov") return source.registerClass === "general" ? widening(result.bits) : undefined;
  const extend = EXTEND.exec(mnemonic);
  return extend ? widening(SIZE_BITS[extend[2]], extend[1] === "s") : undefined;
}
