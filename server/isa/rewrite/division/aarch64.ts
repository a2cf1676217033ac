// AArch64 code for a division by a constant. It leaves the flags alone.

import type { Operand, Register } from "../../effects";
import type { Decoded } from "../../instruction";
import { armName, buildConstant } from "../armConstants";
import { operandsOf, spell, spellNumber } from "../spell";
import { type Division, planOf } from "./plan";

interface ArmRegisters {
  quotient: Register;
  dividend: Register;
  /** It must differ from the dividend, and from the quotient too where the plan adds the dividend. */
  scratch: Register;
}

export function armDivision(division: Division, registers: ArmRegisters): string[] {
  const quotient = armName(registers.quotient, division.bits);
  const code =
    planOf(division).multiplier === undefined
      ? byShifting(division, registers)
      : byMultiplying(division, registers);
  return division.divisor < 0n ? [...code, `neg ${quotient}, ${quotient}`] : code;
}

/** The remainder of an unsigned division by a power of two, in the place of the instruction that took it. */
export function armMask(remainder: Decoded, dividend: Operand, divisor: bigint): string[] {
  return [spell("and", operandsOf(remainder)[0], dividend, `#${spellNumber(divisor - 1n)}`)];
}

/** The quotient, the dividend and the scratch register, at one width. */
function namesOf({ quotient, dividend, scratch }: ArmRegisters, bits: number): string[] {
  return [quotient, dividend, scratch].map((register) => armName(register, bits));
}

function byShifting(division: Division, registers: ArmRegisters): string[] {
  const { bits, isSigned } = division;
  const { shift } = planOf(division);
  const [q, n, t] = namesOf(registers, bits);
  if (shift === 0) return [`mov ${q}, ${n}`];
  if (!isSigned) return [`lsr ${q}, ${n}, #${shift}`];
  // A shift rounds down, so a negative dividend first gains the divisor less one.
  return [
    `asr ${t}, ${n}, #${bits - 1}`,
    `add ${t}, ${n}, ${t}, lsr #${bits - shift}`,
    `asr ${q}, ${t}, #${shift}`,
  ];
}

function byMultiplying(division: Division, registers: ArmRegisters): string[] {
  const { bits, isSigned } = division;
  const { multiplier = 0n, shift, addsDividend } = planOf(division);
  const [q, n, t] = namesOf(registers, bits);
  const [wideQ, , wideT] = namesOf(registers, 64);
  const multiply = `${isSigned ? "s" : "u"}${bits === 64 ? "mulh" : "mull"} ${wideT}, ${n}, ${t}`;
  const product = [...buildConstant(registers.scratch, bits, multiplier), multiply];
  // A 32-bit product is whole, so its high half is still to be shifted down.
  const lowBits = bits === 64 ? 0 : bits;
  const highHalf = lowBits > 0 ? [`lsr ${wideT}, ${wideT}, #${lowBits}`] : [];
  if (isSigned) {
    const scaled = addsDividend
      ? [...highHalf, `add ${t}, ${t}, ${n}`, `asr ${t}, ${t}, #${shift}`]
      : lowBits + shift > 0
        ? [`asr ${wideT}, ${wideT}, #${lowBits + shift}`]
        : [];
    return [...product, ...scaled, `sub ${q}, ${t}, ${n}, asr #${bits - 1}`];
  }
  if (!addsDividend) return [...product, `lsr ${wideQ}, ${wideT}, #${lowBits + shift}`];
  // Halving the difference first keeps the sum from overflowing.
  return [
    ...product,
    ...highHalf,
    `sub ${q}, ${n}, ${t}`,
    `add ${t}, ${t}, ${q}, lsr #1`,
    `lsr ${q}, ${t}, #${shift - 1}`,
  ];
}
