// What the limits of the core have in common: a loop that its estimate can speak for, and loads that are known to hit.

import { FEW_TRIPS } from "../../api/explain";
import { isRegister, type Operand } from "../../isa/effects";
import type { Op } from "../code";
import type { EstimatedLoop } from "../diagnosis";
import { canShow } from "../missEvidence";
import { addressSpan } from "../values/ranges";
import { strideIn } from "./memory";
import { isNearEstimate, isStalled } from "./pace";
import { isFixed, partOf, type Region } from "./region";

export const VECTOR_BYTES = 16;
/** A loop's usual path must have this part of its time. */
const LEAST_PATH_PART = 0.85;

/** A loop that calls nothing, and nearly always takes one path. */
export function regularLoopOf(region: Region): EstimatedLoop | undefined {
  const { estimated } = region;
  const isRegular =
    estimated &&
    !estimated.causes.includes("variable-work") &&
    partOf(region, estimated.path) >= LEAST_PATH_PART;
  return isRegular ? estimated : undefined;
}

/** A regular loop that was not measured to be short or to stall, and in which no load was seen to read what an earlier iteration stored. */
export function independentLoopOf(region: Region): EstimatedLoop | undefined {
  // A store that is further ahead than the loop is long is in another array.
  const trips = region.diagnosis?.trips ?? Infinity;
  const isCarried = region.ops.some(
    (op) => (region.measured.footprintOf(op)?.storeDistance ?? Infinity) < trips,
  );
  return isCarried || trips < FEW_TRIPS || isStalled(region) ? undefined : regularLoopOf(region);
}

/** Whether an instruction can be taken not to wait for memory. */
export function hits(op: Op, region: Region): boolean {
  const { measured } = region;
  if (!(op.loads || op.stores) || canShow(measured, "cacheMiss") || isNearEstimate(region)) return true;
  const pattern = op.code.patterns.of(op);
  if (pattern.kind === "same-line") return hits(pattern.leader, region);
  const isStream = Math.abs(strideIn(op, region) ?? Infinity) <= (op.effects?.accesses[0].bytes ?? 0);
  return (
    isStream ||
    (measured.fitsIn(op, "second") ?? (isFixed(op) || pattern.kind === "small-table" || isMasked(op, region)))
  );
}

/** Whether the code itself keeps an access within the size of the second cache. */
function isMasked(op: Op, { loop, measured }: Region): boolean {
  const [access, caches] = [op.effects?.accesses[0], measured.evidence.registers?.caches];
  const span = access && loop ? addressSpan(op, access, loop) : 0;
  return span > 0 && span <= (caches?.second ?? 0);
}

/** SVE's accesses have no fixed size. */
export function isVector({ path }: { path: Op[] }): boolean {
  const isWide = (operand: Operand): boolean => isRegister(operand) && operand.bits >= 8 * VECTOR_BYTES;
  return path.some(
    ({ effects }) =>
      effects?.operands.some(isWide) &&
      effects.accesses.some(({ bytes = VECTOR_BYTES }) => bytes >= VECTOR_BYTES),
  );
}
