// How to divide by a constant without dividing, after Granlund and Montgomery, "Division by invariant integers using
// multiplication" (1994).

export interface Division {
  /** It is never zero, and is negative only if the division is signed. */
  divisor: bigint;
  bits: number;
  isSigned: boolean;
}

/** How to divide by the divisor's magnitude. Where there is no multiplier, that is `2 ** shift`. */
interface Plan {
  /** The quotient is `n * multiplier >> (bits + shift)`, plus one where `n` is negative. */
  multiplier?: bigint;
  shift: number;
  /**
   * The multiplier is a bit too wide for a register. What is left of it falls short by the dividend, which is added
   * back.
   */
  addsDividend: boolean;
}

export function planOf({ divisor, bits, isSigned }: Division): Plan {
  const size = divisor < 0n ? -divisor : divisor;
  if ((size & (size - 1n)) === 0n) return { shift: size.toString(2).length - 1, addsDividend: false };
  const range = 1n << BigInt(isSigned ? bits - 1 : bits);
  for (let shift = 0; ; shift++) {
    const scale = 1n << BigInt(bits + shift);
    const multiplier = scale / size + 1n;
    // Rounding the multiplier up must not carry even the largest dividend past the next whole number.
    if ((multiplier * size - scale) * range <= scale)
      return { multiplier, shift, addsDividend: multiplier >= range };
  }
}
