// A loop that nothing holds up. Its limit is the number of instructions that it runs.

import type { Overhead } from "../../api/explain";
import { leadsToCall } from "../boundsChecks";
import type { Op } from "../code";
import type { EstimatedLoop } from "../diagnosis";
import { neverReturns } from "../flow/noReturn";
import { canShow } from "../missEvidence";
import { CHAIN_MARGIN } from "./chains";
import { isNearEstimate } from "./pace";
import { costliest, type Region, type Verdict } from "./region";
import { hits, independentLoopOf, isVector, VECTOR_BYTES } from "./regularLoops";
import { divider, isDivide } from "./stalls";

/** Bounds checks or spills are worth naming from this part of a loop's instructions on. */
const TELLING_OVERHEAD = 0.2;

export function busyCore(region: Region): Verdict | undefined {
  const [loop, isMeasured] = [independentLoopOf(region), isNearEstimate(region)];
  if (
    !loop ||
    (loop.choice !== "only" && !isMeasured) ||
    loop.estimate.chain.cycles >= CHAIN_MARGIN * loop.floor
  )
    return undefined;
  const isKnownToHit = (op: Op): boolean =>
    hits(op, region) && region.measured.fitsIn(op, "second") !== false;
  const mayMispredict = !canShow(region.measured, "branchMiss") && region.forks().length > 0;
  if (!isMeasured && (!loop.path.every(isKnownToHit) || loop.failedForwards.length > 0 || mayMispredict))
    return undefined;
  // A divider that is always busy holds up the whole loop, and its time is then spread over all of that.
  if (loop.estimate.busiest.nodes.every(({ op }) => isDivide(op))) return divider(region);
  const at = costliest(region, loop.path);
  if (isVector(loop) && region.measured.core.hasAvx2 && !at.code.ops.some(isWiderThanSse))
    return { limit: { cause: "build", kind: "narrowVectors" }, certainty: "likely", at };
  const { name, cycles } = loop.estimate.busiest;
  const unmeasured = isVector(loop) ? "likely" : "unsure";
  return {
    limit: {
      cause: "instructions",
      kind: "loop",
      isVector: isVector(loop),
      busiest: name,
      cycles,
      overhead: overheadOf(loop),
    },
    certainty: isMeasured ? "measured" : unmeasured,
    at,
  };
}

function isWiderThanSse({ effects }: Op): boolean {
  return (effects?.bits ?? 0) > 8 * VECTOR_BYTES;
}

/** The larger kind of work that the source does not ask for, if there is much of it. A check is a compare and a branch. */
function overheadOf({ path }: EstimatedLoop): Overhead | undefined {
  const checks = path.filter((op) => leadsToCall(op, neverReturns)).length;
  const spills = path.filter(isSpill).length;
  if (Math.max(2 * checks, spills) < TELLING_OVERHEAD * path.length) return undefined;
  const of = path.length;
  return 2 * checks >= spills
    ? { kind: "boundsChecks", count: checks, of }
    : { kind: "spills", count: spills, of };
}

/** An access with an index is to an array, which would be in memory anyway. */
function isSpill(op: Op): boolean {
  const access = op.effects?.accesses.at(0);
  return (
    access !== undefined && !access.index && op.opcode !== "other" && op.code.patterns.of(op).kind === "stack"
  );
}
