// Tells the branches that only check an index.

import type { Op } from "./code";

const OUT_OF_BOUNDS =
  /^(core::panicking::panic_bounds_check|core::slice::index::|runtime\.(go)?[pP]anic(Bounds|Index|Slice)|std::__throw_out_of_range)/;

/** `isFailure` is asked for the name of what one of its ways calls. */
export function leadsToCall({ transfer, next }: Op, isFailure: (name: string) => boolean): boolean {
  const fails = ({ block }: Op): boolean =>
    [block, ...(block.successors.length === 1 ? block.successors : [])].some(({ last }) =>
      isFailure(last.instruction.destination?.name ?? ""),
    );
  return transfer === "branch" && next.some(fails);
}

export function isBoundsCheck(op: Op): boolean {
  return leadsToCall(op, (name) => OUT_OF_BOUNDS.test(name));
}
