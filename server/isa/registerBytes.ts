// Which bytes of a register an instruction reads, and which it writes where it keeps the rest.

import { isAddressOf, isRegister, type Register, type RegisterOperand } from "./effects";
import type { Architecture, Decoded } from "./instruction";
import { isVector } from "./registers";

/** A set of a register's low 16 bytes, a bit for each. */
export type Bytes = number;

export const ALL_BYTES: Bytes = 0xffff;
const WRITES_ONLY = /^mov([sz]xd?)?$/;
/** x86 compilers also use whole-register copies and logic on scalars, and pair scalars up by their low lanes. */
const READS_LOW_LANE = /s[sd](2\w+)?$|^v?(mov[dq]|movap[sd]|(andn?|x?or)p[sd]|unpcklp[sd]|movlhps|movddup)$/;

/** The bytes written by an instruction that merges without a predicate. Undefined where we cannot tell. */
export function bytesMerged(architecture: Architecture, { mnemonic, effects }: Decoded): Bytes | undefined {
  const result = effects?.operands.at(0);
  if (!isRegister(result)) return undefined;
  if (architecture === "aarch64") return result.lane === undefined ? undefined : bytesNamed(result);
  if (!result.laneBits) return bytesNamed(result);
  return /s[sd]$/.test(mnemonic) ? span(0, result.laneBits) : undefined;
}

/** The bytes that an instruction needs of a register that it reads. */
export function bytesUsed(
  architecture: Architecture,
  { mnemonic, effects }: Decoded,
  register: Register,
): Bytes {
  if (!effects) return ALL_BYTES;
  if (architecture === "x86-64" && isVector(register)) {
    const storesWhole = effects.accesses.some(({ stores, bytes }) => stores && bytes === 16);
    return READS_LOW_LANE.test(mnemonic) && !storesWhole ? span(0, 32) : ALL_BYTES;
  }
  const named = effects.operands
    .slice(WRITES_ONLY.test(mnemonic) ? 1 : 0)
    .filter(isRegister)
    .filter((operand) => operand.register === register);
  if (named.length === 0 || isAddressOf(effects, register)) return ALL_BYTES;
  return named.reduce((bytes, operand) => bytes | bytesNamed(operand), 0);
}

export function bytesNamed({ isHighByte, bits, lane, laneBits = bits }: RegisterOperand): Bytes {
  if (lane !== undefined) return span((lane * bits) / 8, Math.max(bits, laneBits));
  return span(isHighByte ? 1 : 0, bits);
}

function span(firstByte: number, bits: number): Bytes {
  return ((2 ** (bits / 8) - 1) << firstByte) & ALL_BYTES;
}
