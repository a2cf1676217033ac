// x86-64 code for a division by a constant. As `div` and `idiv` do, it takes the dividend in `rax`, extended into
// `rdx`, and leaves the quotient in `rax` and the remainder in `rdx`.

import type { Register } from "../../effects";
import { generalName } from "../../x86/operands";
import { spellNumber } from "../spell";
import { type Division, planOf } from "./plan";

const IMMEDIATE_BITS = 32;

/** Undefined if the code has to keep a copy of the dividend, and there is no `scratch` for it. */
export function x86Division(
  division: Division,
  wantsRemainder: boolean,
  scratch?: Register,
): string[] | undefined {
  const { divisor, bits, isSigned } = division;
  const { multiplier, shift, addsDividend } = planOf(division);
  const [a, d, copy] = ["rax", "rdx", scratch ?? ""].map((register) => generalName(register, bits));
  if (multiplier === undefined && !isSigned && fitsImmediate(divisor - 1n))
    return [
      ...(wantsRemainder ? [`mov ${d}, ${a}`, `and ${d}, ${spellNumber(divisor - 1n)}`] : []),
      `shr ${a}, ${shift}`,
    ];
  const needsCopy = wantsRemainder || (multiplier !== undefined && (isSigned || addsDividend));
  if (needsCopy && !scratch) return undefined;
  return [
    ...(needsCopy ? [`mov ${copy}, ${a}`] : []),
    ...(multiplier === undefined ? byShifting(division, a, d) : byMultiplying(division, a, d, copy)),
    ...(divisor < 0n ? [`neg ${a}`] : []),
    ...(wantsRemainder ? [...times(BigInt.asIntN(bits, -divisor), a, d), `add ${d}, ${copy}`] : []),
  ];
}

function fitsImmediate(value: bigint): boolean {
  return BigInt.asIntN(IMMEDIATE_BITS, value) === value;
}

function times(factor: bigint, a: string, d: string): string[] {
  return fitsImmediate(factor)
    ? [`imul ${d}, ${a}, ${spellNumber(factor)}`]
    : [`mov ${d}, ${spellNumber(factor)}`, `imul ${d}, ${a}`];
}

function byShifting(division: Division, a: string, d: string): string[] {
  const { shift } = planOf(division);
  if (!division.isSigned || shift === 0) return [`shr ${a}, ${shift}`];
  // A shift rounds down, so a negative dividend first gains the divisor less one.
  return [`shr ${d}, ${division.bits - shift}`, `add ${a}, ${d}`, `sar ${a}, ${shift}`];
}

function byMultiplying(division: Division, a: string, d: string, copy: string): string[] {
  const { bits, isSigned } = division;
  const { multiplier = 0n, shift, addsDividend } = planOf(division);
  const product = [
    `mov ${d}, ${spellNumber(BigInt.asUintN(bits, multiplier))}`,
    `${isSigned ? "imul" : "mul"} ${d}`,
  ];
  const scaled = shift > 0 ? [`${isSigned ? "sar" : "shr"} ${d}, ${shift}`] : [];
  if (isSigned) {
    const added = addsDividend ? [`add ${d}, ${copy}`] : [];
    return [...product, ...added, ...scaled, `mov ${a}, ${copy}`, `shr ${a}, ${bits - 1}`, `add ${a}, ${d}`];
  }
  if (!addsDividend) return [...product, ...scaled, `mov ${a}, ${d}`];
  // Halving the difference first keeps the sum from overflowing.
  return [
    ...product,
    `mov ${a}, ${copy}`,
    `sub ${a}, ${d}`,
    `shr ${a}, 1`,
    `add ${a}, ${d}`,
    `shr ${a}, ${shift - 1}`,
  ];
}
