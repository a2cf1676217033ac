// Divides and square roots that queue for a unit which takes one at a time.

import type { Facts } from "../../../api/facts";
import type { EstimatedLoop } from "../../diagnosis";
import type { GraphNode } from "../../pipeline/dependencies";
import { busiestPart } from "../../pipeline/pressure";
import type { Hazard, Rule, Scope } from "../rule";
import { estimatedLoops, isUsual, timeGoesElsewhere, WORTHWHILE_GAIN } from "./bounds";

const DIVIDES = ["divide", "floatDivide", "squareRoot"];

export const dividerPressure: Rule<"divider-pressure"> = {
  id: "divider-pressure",
  family: "loop",
  place: 3,
  firesOn: "Divides or square roots that make their unit the bound",
  quietOn: "Divides that wait for each other",
  bearsOn: ["divider"],
  namesLimit: true,
  find: (scope) => estimatedLoops(scope).flatMap((diagnosis) => hazardOf(scope, diagnosis) ?? []),
};

function hazardOf(scope: Scope, diagnosis: EstimatedLoop): Hazard<"divider-pressure"> | undefined {
  const { nodes, busiest, chain } = diagnosis.estimate;
  const divides = busiest.nodes.filter(({ effects }) => DIVIDES.includes(effects.operation));
  const ops = divides.map(({ op }) => op);
  const onChain = new Set(chain.ops);
  // Divides that wait for each other do not queue.
  if (ops.every((op) => onChain.has(op)) || chain.cycles > busiest.cycles) return undefined;
  if (!isUsual(diagnosis, ops)) return undefined;
  const queued = new Set(divides);
  const rest = busiestPart(
    scope.core,
    nodes.filter((node) => !queued.has(node)),
  ).cycles;
  if (busiest.cycles < rest * WORTHWHILE_GAIN || timeGoesElsewhere(scope, diagnosis, ops)) return undefined;
  const squareRoots = divides.filter(({ effects }) => effects.operation === "squareRoot").length;
  const facts = {
    divides: divides.length - squareRoots,
    squareRoots,
    unit: { name: busiest.name, cycles: busiest.cycles },
    restCycles: rest,
    first: factsOf(divides.find(hasFixedDivisor) ?? divides[0]),
  };
  return { at: ops[0], related: ops, touches: diagnosis.path, facts };
}

function factsOf(divide: GraphNode): Facts["divider-pressure"]["first"] {
  const { operation, laneBits, bits } = divide.effects;
  const kind = operation === "divide" ? "integer" : operation === "squareRoot" ? "squareRoot" : "float";
  return { kind, isWide: (laneBits ?? bits) === 64, hasFixedDivisor: hasFixedDivisor(divide) };
}

function hasFixedDivisor({ effects, inputs }: GraphNode): boolean {
  const divisor = effects.sources.at(-1);
  if (effects.operation === "squareRoot" || divisor?.kind !== "register") return false;
  return !inputs.some(({ register }) => register === divisor.register);
}
