// Spells a software prefetch for what a load or store will touch later.

import type { Architecture, Decoded } from "../instruction";

/** `prfm` takes an unsigned offset of 12 bits, in units of 8 bytes. */
const PRFM = { unit: 8, maxOffset: 32760 };

export function prefetchName(architecture: Architecture, isForStore: boolean): string {
  if (architecture === "x86-64") return "prefetcht0";
  return isForStore ? "prfm pstl1keep" : "prfm pldl1keep";
}

/** The instruction with a prefetch before it. Undefined where no one instruction can name the address. */
export function withPrefetch(
  architecture: Architecture,
  op: Decoded,
  bytesAhead: number,
): string[] | undefined {
  const [{ base, index, scale, offset, isInexact, stores }] = op.effects?.accesses ?? [];
  const [name, total] = [prefetchName(architecture, stores), offset + bytesAhead];
  if (isInexact || !base || Math.abs(total) >= 2 ** 31) return undefined;
  if (architecture === "x86-64") {
    const address = [base, ...(index ? [`${index}*${scale}`] : [])].join(" + ");
    return [`${name} [${address} ${total < 0 ? "-" : "+"} ${Math.abs(total)}]`, op.text];
  }
  const aligned = total - (total % PRFM.unit);
  return index || aligned < 0 || aligned > PRFM.maxOffset
    ? undefined
    : [`${name}, [${base}, #${aligned}]`, op.text];
}
