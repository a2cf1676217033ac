// What the instructions that work on whole numbers compute, by mnemonic. The few that both architectures have mean the same.

import { lazy } from "../../base/collections";
import { expand } from "../mnemonics";
import { type Flags, rotatedRight } from "./cpu";

/** The sources are unsigned, and `bits` wide. The result may have any size and sign, and is cut to fit. */
type Formula = (sources: bigint[], bits: number, isTrue: boolean) => bigint;
/** The flags that an instruction sets, from its sources and its result. */
type FlagFormula = (sources: bigint[], result: bigint, bits: number, isX86: boolean) => Flags | undefined;

const signed = (value: bigint, bits: number): bigint => BigInt.asIntN(bits, value);
const unsigned = (value: bigint, bits: number | bigint): bigint => BigInt.asUintN(Number(bits), value);
/** A shift of 8 or 16 bits takes its count modulo 32 too. */
const count = (value: bigint, bits: number): bigint => value % BigInt(Math.max(32, bits));

function byMnemonic<Value>(table: Record<string, Value>): () => Map<string, Value> {
  return lazy(
    () =>
      new Map(
        Object.entries(table).flatMap(([mnemonics, value]) =>
          expand(mnemonics).map((mnemonic) => [mnemonic, value] as const),
        ),
      ),
  );
}

export const formulas = byMnemonic<Formula>({
  "mov movabs movzx movsx movsxd lea {s,u}xt{b,h,w} ld{,u,a}r{,b,h,sb,sh,sw} st{,u}r{,b,h}": ([a]) => a,
  "add adds cmn": ([a, b]) => a + b,
  "sub subs cmp ccmp": ([a, b]) => a - b,
  inc: ([a]) => a + 1n,
  dec: ([a]) => a - 1n,
  neg: ([a]) => -a,
  "not mvn": ([a]) => ~a,
  "and ands test tst": ([a, b]) => a & b,
  "bic bics": ([a, b]) => a & ~b,
  andn: ([a, b]) => ~a & b,
  blsr: ([a]) => a & (a - 1n),
  "or orr": ([a, b]) => a | b,
  "xor eor": ([a, b]) => a ^ b,
  "shl sal shlx lsl": ([a, b], bits) => a << count(b, bits),
  "shr shrx lsr": ([a, b], bits) => a >> count(b, bits),
  "sar sarx asr": ([a, b], bits) => signed(a, bits) >> count(b, bits),
  "ror rorx": ([a, b], bits) => rotatedRight(a, b % BigInt(bits), bits),
  rol: ([a, b], bits) => rotatedRight(a, BigInt(bits) - (b % BigInt(bits)), bits),
  "imul mul umull": ([a, b]) => a * b,
  smull: ([a, b]) => signed(a, 32) * signed(b, 32),
  umulh: ([a, b]) => (a * b) >> 64n,
  smulh: ([a, b]) => (signed(a, 64) * signed(b, 64)) >> 64n,
  "madd umaddl": ([a, b, c]) => c + a * b,
  smaddl: ([a, b, c]) => c + signed(a, 32) * signed(b, 32),
  msub: ([a, b, c]) => c - a * b,
  udiv: ([a, b]) => b && a / b,
  sdiv: ([a, b], bits) => b && signed(a, bits) / signed(b, bits),
  ubfx: ([a, from, width]) => unsigned(a >> from, width),
  sbfx: ([a, from, width]) => signed(a >> from, Number(width)),
  ubfiz: ([a, to, width]) => unsigned(a, width) << to,
  sbfiz: ([a, to, width]) => signed(a, Number(width)) << to,
  "cmov{e,ne,ae,b,s,ns,a,be,ge,l,g,le}": ([a, b], _, isTrue) => (isTrue ? b : a),
  "set{e,ne,ae,b,s,ns,a,be,ge,l,g,le} cset": (_, __, isTrue) => BigInt(isTrue),
  csetm: (_, __, isTrue) => -BigInt(isTrue),
  csel: ([a, b], _, isTrue) => (isTrue ? a : b),
  csinc: ([a, b], _, isTrue) => (isTrue ? a : b + 1n),
  csinv: ([a, b], _, isTrue) => (isTrue ? a : ~b),
  csneg: ([a, b], _, isTrue) => (isTrue ? a : -b),
  cinc: ([a], _, isTrue) => a + BigInt(isTrue),
  cneg: ([a], _, isTrue) => (isTrue ? -a : a),
});

/** They set the flags, and write no result. */
export const COMPARISONS = new Set(["cmp", "cmn", "ccmp", "test", "tst"]);

function signOf(result: bigint, bits: number): Flags {
  return { negative: signed(result, bits) < 0n, zero: unsigned(result, bits) === 0n };
}

const stepFlags =
  (step: bigint): FlagFormula =>
  ([a], result, bits) => ({
    ...signOf(result, bits),
    overflow: signed(a, bits) + step !== signed(result, bits),
  });

/** After an instruction that sets flags and is not here, they are not known. */
export const flagFormulas = byMnemonic<FlagFormula>({
  "add adds cmn": ([a, b], result, bits, isX86) => ({
    ...signOf(result, bits),
    carry: (result !== unsigned(result, bits)) !== isX86,
    overflow: signed(a, bits) + signed(b, bits) !== signed(result, bits),
  }),
  "sub subs cmp ccmp": ([a, b], result, bits) => ({
    negative: signed(result, bits) < 0n,
    zero: a === b,
    carry: a >= b,
    overflow: signed(a, bits) - signed(b, bits) !== signed(result, bits),
  }),
  "and ands bics andn test tst or xor": (_, result, bits, isX86) => ({
    negative: signed(result, bits) < 0n,
    zero: result === 0n,
    carry: isX86,
    overflow: false,
  }),
  inc: stepFlags(1n),
  dec: stepFlags(-1n),
  "neg blsr": (_, result, bits) => signOf(result, bits),
  // A shift by nothing leaves the flags as they were.
  "shl sal shr sar": ([, b], result, bits) => (count(b, bits) ? signOf(result, bits) : undefined),
});

/** Whether a branch is taken, for those that test a register themselves. */
export const REGISTER_TESTS: Record<string, ((sources: bigint[]) => boolean) | undefined> = {
  cbz: ([a]) => a === 0n,
  cbnz: ([a]) => a !== 0n,
  tbz: ([a, bit]) => ((a >> bit) & 1n) === 0n,
  tbnz: ([a, bit]) => ((a >> bit) & 1n) === 1n,
};
