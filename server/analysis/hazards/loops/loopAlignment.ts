// A short loop that would fit in one fetch block but lies across two, and is quick enough for that to matter.

import { sumBy } from "../../../base/collections";
import type { EstimatedLoop } from "../../diagnosis";
import { BUSY_CORE, type Hazard, type Rule, type Scope } from "../rule";
import { estimatedLoops, timeGoesElsewhere } from "./bounds";

/** A loop across two fetch blocks takes one cycle for each. */
const CYCLES_ACROSS = 2;

export const loopAlignment: Rule<"loop-alignment"> = {
  id: "loop-alignment",
  family: "loop",
  place: 8,
  firesOn: "A loop of under 2 cycles that would fit in one fetch block, but lies across two",
  quietOn: "Slower loops",
  bearsOn: BUSY_CORE,
  find: (scope) => estimatedLoops(scope).flatMap((diagnosis) => hazardOf(scope, diagnosis) ?? []),
};

function hazardOf(scope: Scope, diagnosis: EstimatedLoop): Hazard<"loop-alignment"> | undefined {
  const { loop, path, estimate, choice } = diagnosis;
  const { fetchBytes } = scope.core;
  const start = loop.first.address;
  const bytes = sumBy(path, ({ instruction }) => instruction.size);
  if (choice !== "only" || loop.last.index - loop.first.index + 1 !== path.length) return undefined;
  const crosses = bytes <= fetchBytes && (start % fetchBytes) + bytes > fetchBytes;
  const aligned = Math.max(estimate.cycles, diagnosis.floor);
  if (!crosses || aligned >= CYCLES_ACROSS) return undefined;
  if (timeGoesElsewhere(scope, diagnosis, [])) return undefined;
  return {
    at: loop.first,
    related: [loop.last],
    touches: path,
    facts: { bytes, fetchBytes, cyclesAcross: CYCLES_ACROSS, cyclesAligned: aligned },
    gain: { cycles: { now: CYCLES_ACROSS, fixed: aligned } },
  };
}
