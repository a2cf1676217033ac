// A short loop that would fit in one fetch block but lies across two, and is quick enough for that to matter.

import { formatAddress } from "../../../base/address";
import { sumBy } from "../../../base/collections";
import type { Iteration } from "../../iterations";
import type { Hazard, Rule, Scope } from "../rule";
import { estimatedLoops, floorOf, inCycles, timeGoesElsewhere } from "./bounds";

/** One cycle for each of the two blocks. */
const CYCLES_ACROSS = 2;

export const loopAlignment: Rule = {
  id: "loop-alignment",
  family: "loop",
  place: 8,
  firesOn: "A loop of under 2 cycles that would fit in one fetch block, but lies across two",
  quietOn: "Slower loops",
  find: (scope) => estimatedLoops(scope).flatMap((iteration) => hazardOf(scope, iteration) ?? []),
};

function hazardOf(scope: Scope, iteration: Iteration): Hazard | undefined {
  const { loop, path, estimate, choice } = iteration;
  const { fetchBytes, name } = scope.core;
  const start = loop.first.address;
  const bytes = sumBy(path, ({ instruction }) => instruction.size);
  if (choice !== "only" || loop.last.index - loop.first.index + 1 !== path.length) return undefined;
  const crosses = bytes <= fetchBytes && (start % fetchBytes) + bytes > fetchBytes;
  const aligned = Math.max(estimate.cycles, floorOf(scope.core, iteration));
  if (!crosses || aligned >= CYCLES_ACROSS) return undefined;
  if (timeGoesElsewhere(scope, iteration, [])) return undefined;
  return {
    at: loop.first,
    related: [loop.last],
    touches: path,
    summary: `This short loop crosses a ${fetchBytes}-byte fetch boundary that it need not.`,
    evidence:
      `Its ${bytes} bytes from ${formatAddress(start)} lie in two blocks, and would fit in one. ` +
      `At one block a cycle on ${name}, ` +
      `an iteration can take ${inCycles(CYCLES_ACROSS)} in place of an estimated ${inCycles(aligned)}.`,
    fix: {
      assembly: `Put \`.p2align ${Math.log2(fetchBytes)}\` before the loop.`,
      source: `${loop.first.code.idioms.alignLoops(fetchBytes)}, and measure: a cache of decoded instructions may hide the cost.`,
    },
  };
}
