// Turns the branches that were taken before a sample into the stretches of one function that ran between them.

import type { BranchHistory } from "../model/branchHistory";
import type { Code, Op } from "./code";

/** Instructions that ran in a row, with no taken branch. */
interface Stretch {
  first: Op;
  last: Op;
  /** The branch that led to it. Undefined if that is in another function. */
  source: Op | undefined;
  /** 0 where that is not known. */
  cycles: number;
  /** How far back in the records it is, from 0 to 1. */
  age: number;
}

/** The newest stretch is first, and ends at the sample. Those of other functions are left out. */
export type Trace = Stretch[];

export function tracesOf(code: Code, histories: BranchHistory[]): Trace[] {
  return histories.map((history) => traceOf(code, history)).filter((trace) => trace.length > 0);
}

/** It ends where the records do not join up, as after an interrupt. */
function traceOf(code: Code, { address, branches }: BranchHistory): Trace {
  const trace: Trace = [];
  let [last, cycles] = [code.opAt(address), 0];
  for (const [index, branch] of branches.entries()) {
    const [source, first] = [code.opAt(branch.from), code.opAt(branch.to)];
    if (first && last && first.index <= last.index)
      trace.push({ first, last, source, cycles, age: index / branches.length });
    else if (first || last) break;
    [last, cycles] = [source, branch.cycles];
  }
  return trace;
}
