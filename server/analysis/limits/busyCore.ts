// A loop that nothing holds up. Its limit is the number of instructions that it runs.

import type { Overhead } from "../../api/explain";
import { maxBy } from "../../base/collections";
import { leadsToCall } from "../boundsChecks";
import type { Op } from "../code";
import type { EstimatedLoop } from "../diagnosis";
import { neverReturns } from "../flow/noReturn";
import { canShow } from "../missEvidence";
import { CHAIN_MARGIN } from "./chains";
import { isNearEstimate } from "./pace";
import { costliest, isFixed, type Region, type Verdict } from "./region";
import { hits, independentLoopOf, isVector, VECTOR_BYTES } from "./regularLoops";
import { divider, isDivide } from "./stalls";

/** Bounds checks, spills or reloads are worth naming from this part of a loop's instructions on. */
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

/** The largest kind of work that the source does not ask for, if there is much of it. A check is a compare and a branch. */
function overheadOf({ path }: EstimatedLoop): Overhead | undefined {
  const counts = {
    boundsChecks: path.filter((op) => leadsToCall(op, neverReturns)).length,
    spills: path.filter(isSpill).length,
    reloads: path.some((op) => op.stores && !isSpill(op)) ? path.filter(isOfFixedField).length : 0,
  };
  const lengthOf = (kind: Overhead["kind"]): number => counts[kind] * (kind === "boundsChecks" ? 2 : 1);
  const kind = maxBy(["boundsChecks", "spills", "reloads"] as const, lengthOf) ?? "spills";
  if (lengthOf(kind) < TELLING_OVERHEAD * path.length) return undefined;
  return { kind, count: counts[kind], of: path.length };
}

/** A constant that is loaded relative to the instruction has no base, and is no field. */
function isOfFixedField(op: Op): boolean {
  const access = op.effects?.accesses.at(0);
  return access?.base !== undefined && op.code.patterns.of(op).kind !== "stack" && isFixed(op);
}

/** An access with an index is to an array, which would be in memory anyway. */
function isSpill(op: Op): boolean {
  const access = op.effects?.accesses.at(0);
  return (
    access !== undefined && !access.index && op.opcode !== "other" && op.code.patterns.of(op).kind === "stack"
  );
}
