// The answer for a function that is too long to count as small, but mostly leaves again after a few instructions.

import type { Op } from "../../analysis/code";
import { givesWayToCalls } from "../../analysis/limits/region";
import { sumBy } from "../../base/collections";
import type { Candidate } from "./candidate";
import type { HotRegion } from "./hotFunctions";
import { calledName } from "./routines";

const LEAST_ENTRY_PART = 0.2;
const PROLOGUE_LENGTH = 16;
const LEAST_SAVES = 2;
/** Nothing else may have been found in this part of its time. */
const LEAST_FAULTLESS_PART = 0.8;

/** `regions` are those of one function. */
export function entriesCandidate(regions: HotRegion[]): (Candidate & { covers: HotRegion[] }) | undefined {
  const [{ hot, at }] = regions;
  const covers = regions.filter(({ limit }) => givesWayToCalls(limit));
  const share = sumBy(covers, (region) => region.share);
  const { measured } = hot.analyzed?.analysis ?? {};
  // With no registers to save, its first and last instructions are its own work.
  if (at.code.ops.slice(0, PROLOGUE_LENGTH).filter(movesStack).length < LEAST_SAVES) return undefined;
  // A timer leaves an instruction's time on the next.
  const isAtEdge = (op: Op): boolean =>
    entersOrLeaves(op) || (op !== op.block.first && entersOrLeaves(op.previous[0]));
  const sampled = covers
    .flatMap(({ ops }) => ops)
    .filter((op) => !op.block.loop && measured?.samplesOn([op]));
  const part = measured?.sampledShareOf(sampled.filter(isAtEdge)) ?? 0;
  if (share < LEAST_FAULTLESS_PART * hot.share || part < LEAST_ENTRY_PART) return undefined;
  return {
    limit: {
      cause: "calls",
      kind: "entries",
      callees: [calledName(hot.subject)],
      instructions: at.code.ops.length,
      part,
    },
    certainty: "likely",
    share,
    place: { host: hot.subject, address: at.code.ops[0].address },
    covers,
  };
}

function entersOrLeaves(op: Op): boolean {
  return op.transfer === "return" || movesStack(op) || (op.index === 0 && !op.loads);
}

/** AArch64 saves its registers in pairs, after it has moved the stack pointer once. */
function movesStack({ opcode, transfer, effects, code }: Op): boolean {
  const { stackPointer } = code.set;
  const savesPair = opcode === "movePair" && effects?.accesses[0].base === stackPointer;
  return savesPair || (!transfer && effects?.writes.includes(stackPointer) === true);
}
