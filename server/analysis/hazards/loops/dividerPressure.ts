// Divides and square roots that queue for a unit which takes one at a time.

import { sumBy } from "../../../base/collections";
import { countOf } from "../../../base/text";
import type { Iteration } from "../../iterations";
import type { GraphNode } from "../../pipeline/dependencies";
import { busiestPart } from "../../pipeline/pressure";
import type { Hazard, Rule, Scope } from "../rule";
import { estimatedLoops, inCycles, isUsual, timeGoesElsewhere, WORTHWHILE_GAIN } from "./bounds";

const DIVIDES = ["divide", "floatDivide", "squareRoot"];

export const dividerPressure: Rule = {
  id: "divider-pressure",
  family: "loop",
  place: 3,
  firesOn: "Divides or square roots that make their unit the bound",
  quietOn: "Divides that wait for each other",
  find: (scope) => estimatedLoops(scope).flatMap((iteration) => hazardOf(scope, iteration) ?? []),
};

function hazardOf(scope: Scope, iteration: Iteration): Hazard | undefined {
  const { nodes, busiest, chain } = iteration.estimate;
  const divides = busiest.nodes.filter(({ effects }) => DIVIDES.includes(effects.operation));
  const ops = divides.map(({ op }) => op);
  const onChain = new Set(chain.ops);
  // Divides that wait for each other do not queue.
  if (ops.every((op) => onChain.has(op)) || chain.cycles > busiest.cycles) return undefined;
  if (!isUsual(iteration, ops)) return undefined;
  const queued = new Set(divides);
  const rest = busiestPart(
    scope.core,
    nodes.filter((node) => !queued.has(node)),
  ).cycles;
  if (busiest.cycles < rest * WORTHWHILE_GAIN || timeGoesElsewhere(scope, iteration, ops)) return undefined;
  const roots = sumBy(divides, ({ effects }) => Number(effects.operation === "squareRoot"));
  const counts = [
    divides.length > roots && countOf(divides.length - roots, "divide"),
    roots > 0 && countOf(roots, "square root"),
  ];
  return {
    at: ops[0],
    related: ops,
    touches: iteration.path,
    summary: "The divider bounds this loop, as it cannot start a new operation every cycle.",
    evidence:
      `With ${counts.filter(Boolean).join(" and ")}, an iteration needs ${busiest.name} ` +
      `of ${scope.core.name} for an estimated ${inCycles(busiest.cycles)}. ` +
      `The rest of the work would fit in ${inCycles(rest)}, so unrolling will not help.`,
    fix: fixFor(divides.find(hasFixedDivisor) ?? divides[0]),
  };
}

function hasFixedDivisor({ effects, inputs }: GraphNode): boolean {
  const divisor = effects.sources.at(-1);
  if (effects.operation === "squareRoot" || divisor?.kind !== "register") return false;
  return !inputs.some(({ register }) => register === divisor.register);
}

function fixFor(divide: GraphNode): Hazard["fix"] {
  const { operation, laneBits, bits } = divide.effects;
  const isWide = (laneBits ?? bits) === 64;
  if (operation === "divide") {
    if (hasFixedDivisor(divide))
      return {
        assembly:
          "The divisor does not change in the loop. Work out its fixed-point reciprocal once, then multiply and shift.",
        source:
          "Make the divisor a compile-time constant, mask if it is a power of two, or precompute a multiplier as libdivide does. " +
          "Step a remainder with a compare and subtract where you can.",
      };
    return {
      assembly: `Divide less often${isWide ? ", or in 32 bits where the values fit" : ""}.`,
      source:
        "Compare products in place of quotients, " +
        `or look up reciprocals of common divisors${isWide ? ", or use 32-bit types" : ""}.`,
    };
  }
  if (hasFixedDivisor(divide))
    return {
      assembly:
        "The divisor does not change in the loop. Take its reciprocal before the loop, and multiply by that.",
      source:
        `Compute \`1 / d\` once and multiply. That can change the last bit, ` +
        `so ${divide.op.code.idioms.fastMath("-freciprocal-math")}.`,
    };
  const estimates =
    divide.op.code.architecture === "aarch64"
      ? "`frecpe` or `frsqrte`"
      : "`rcpps` or `rsqrtps` in single precision";
  const fewer =
    operation === "squareRoot"
      ? "Compare squares in place of roots where you can"
      : "Put fractions over a common denominator to divide less often";
  return {
    assembly: `If less precision will do, use an estimate (${estimates}) with Newton steps.`,
    source: `${fewer}${isWide ? ", or use 32-bit floats if they are precise enough" : ""}.`,
  };
}
