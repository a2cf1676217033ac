// A chain of results from each trip into the next, slower than the rest of the loop.

import { sumBy } from "../../../base/collections";
import { listSome } from "../../../base/text";
import type { CoreModel } from "../../../isa/cores/model";
import { isVector } from "../../../isa/registers";
import { cite } from "../../cite";
import type { Op } from "../../code";
import type { Iteration } from "../../iterations";
import { type Chain, slowestChain } from "../../pipeline/chains";
import type { GraphNode } from "../../pipeline/dependencies";
import type { Hazard, Rule, Scope } from "../rule";
import {
  estimatedLoops,
  floorOf,
  gainSentence,
  inCycles,
  isUsual,
  timeGoesElsewhere,
  WORTHWHILE_GAIN,
} from "./bounds";
import { isFalseLink } from "./partialWrites";
import { type Recurrence, Recurrences } from "./recurrences";

/** No simple rewrite breaks a general recurrence, so it must matter more to be worth a finding. */
const RECURRENCE_GAIN = 1.5;
const RECURRENCE_CYCLES = 3;
/** On an in-order core, other waits may outweigh the chain. */
const CHAIN_SHARE = 0.75;
/** With more chains than this, there are no registers left for more accumulators. */
const MAX_CHAINS = 12;
/** About how many of one file a loop can have. */
const REGISTERS = { aarch64: 28, "x86-64": 15 };

export const loopCarriedChain: Rule = {
  id: "loop-carried-chain",
  family: "loop",
  place: 2,
  firesOn:
    "A chain between iterations that is slower than the rest. For a reduction it says how many " +
    "accumulators",
  quietOn: "Counters, pointer chases, blocks that may be rare",
  find: (scope) => estimatedLoops(scope).flatMap((iteration) => hazardOf(scope, iteration) ?? []),
};

type Advice = Pick<Hazard, "summary" | "evidence" | "fix">;

/** The slowest chain, the others of its kind that would have to be broken too, and the cycles left once they are. */
interface Bound {
  core: CoreModel;
  iteration: Iteration;
  chains: Chain[];
  floor: number;
}

function hazardOf(scope: Scope, iteration: Iteration): Hazard | undefined {
  const { chain, cycles } = iteration.estimate;
  const floor = floorOf(scope.core, iteration);
  if (chain.cycles < Math.max(floor * WORTHWHILE_GAIN, cycles * CHAIN_SHARE)) return undefined;
  if (!isUsual(iteration, chain.ops) || chain.links.some(isFalseLink)) return undefined;
  const recurrences = new Recurrences(iteration);
  const recurrence = recurrences.of(chain);
  const bound = boundOf({ core: scope.core, iteration, chains: [], floor }, recurrences, recurrence);
  const advice = bound && adviceFor(bound, recurrence);
  const related = bound?.chains.flatMap(({ ops }) => ops) ?? [];
  if (!advice || timeGoesElsewhere(scope, iteration, related)) return undefined;
  const evidence = [
    chainSentence(scope.core, chain),
    advice.evidence,
    ...forwardingNote(scope.core, chain),
  ].join(" ");
  return { ...advice, evidence, at: chain.ops[0], related, touches: iteration.path };
}

function boundOf(bound: Bound, recurrences: Recurrences, { kind }: Recurrence): Bound | undefined {
  const { nodes, chain: slowest } = bound.iteration.estimate;
  const broken = new Set<GraphNode>();
  const chains: Chain[] = [];
  let chain = slowest;
  for (
    ;
    chain.cycles > bound.floor && recurrences.of(chain).kind === kind;
    chain = slowestChain(nodes, broken)
  ) {
    if (chains.push(chain) > MAX_CHAINS) return undefined;
    for (const { to } of chain.links) broken.add(to);
  }
  return { ...bound, chains, floor: Math.max(bound.floor, chain.cycles) };
}

function adviceFor(bound: Bound, recurrence: Recurrence): Advice | undefined {
  switch (recurrence.kind) {
    case "reduction":
      return reductionAdvice(bound, recurrence);
    case "memory":
      return memoryAdvice(bound, recurrence, bound.iteration.values.strides().get(recurrence.load) === 0);
    case "other":
      return recurrenceAdvice(bound, recurrence.usedBy);
    default:
      return undefined;
  }
}

function reductionAdvice(bound: Bound, reduction: Recurrence & { kind: "reduction" }): Advice | undefined {
  const { name, isFloat, storedBy } = reduction;
  const [{ cycles }] = bound.chains;
  const count = Math.min(2 ** Math.ceil(Math.log2(cycles / bound.floor)), roomFor(bound));
  const then = Math.max(bound.floor, cycles / count);
  if (cycles < then * WORTHWHILE_GAIN) return undefined;
  const { length } = bound.chains;
  const each = length > 1 ? ` for each of the ${length} that it has` : "";
  const reorders =
    " That changes the order of floating-point operations, " +
    `so ${bound.chains[0].ops[0].code.idioms.fastMath("-fassociative-math")}.`;
  const local = storedBy
    ? " Keep the partial results in local variables, and store the result after the loop."
    : "";
  return {
    summary: `A running ${name} bounds this loop, as each step waits for the one before.`,
    evidence: gainSentence(cycles, then),
    fix: {
      assembly: `Spread the steps over at least ${count} accumulators${each}, unrolling as needed, and combine them after the loop.`,
      source:
        `Keep ${count} partial results that take the elements in turn, ` +
        `and combine them at the end.${isFloat ? reorders : ""}${local}`,
    },
  };
}

/** How many accumulators each chain can have, with the registers that the loop leaves unused. */
function roomFor({ core, iteration, chains }: Bound): number {
  const inVectors = chains[0].links.some(({ register = "" }) => isVector(register));
  const used = new Set(
    iteration.estimate.nodes.flatMap(({ effects }) => [...effects.reads, ...effects.writes]),
  );
  const { flags } = iteration.loop.first.code.set;
  const taken = [...used].filter((register) => isVector(register) === inVectors && !flags.includes(register));
  return 1 + Math.floor(Math.max(0, REGISTERS[core.architecture] - taken.length) / chains.length);
}

function memoryAdvice(
  bound: Bound,
  { store, load }: { store: Op; load: Op },
  isOnePlace: boolean,
): Advice | undefined {
  const { cycles } = bound.chains[0];
  const then = Math.max(bound.floor, ...bound.chains.map(cyclesInRegisters));
  if (cycles < then * WORTHWHILE_GAIN) return undefined;
  const trip =
    store === load
      ? `${cite(load)} loads what it stored before.`
      : `${cite(load)} loads what ${cite(store)} stored.`;
  const mayRename =
    bound.core.architecture === "x86-64" && !bound.core.renamesMemory && !load.effects?.laneBits;
  const caveat = mayRename ? " Some recent x86 cores hide most of this cost." : "";
  return {
    summary: "A value goes through memory from one iteration to the next, and that bounds this loop.",
    evidence: `${trip} ${gainSentence(cycles, then)}${caveat}`,
    fix: {
      assembly: isOnePlace
        ? "Keep the value in a register: load it before the loop and store it after, if nothing else in the loop touches it."
        : "Keep the stored value in a register for the iteration that needs it, in place of loading it again.",
      source: memorySourceAdvice(load, isOnePlace),
    },
  };
}

function memorySourceAdvice({ effects, code }: Op, isOnePlace: boolean): string {
  if (!isOnePlace) return `Carry the earlier element in a local variable${code.idioms.orNoAliasing}.`;
  if (effects?.accesses[0].base === code.set.stackPointer)
    return (
      "The variable lives on the stack. Compile with optimisation, " +
      "work on a local copy whose address is not taken, or keep fewer values live in the loop."
    );
  return (
    `Work on a local variable and write it back after the loop${code.idioms.orNoAliasing}. ` +
    "If it is a local already, compile with optimisation."
  );
}

function cyclesInRegisters({ links, trips }: Chain): number {
  const computing = links.filter(({ to }) => !["load", "store"].includes(to.effects.operation));
  return sumBy(computing, ({ to }) => to.cost.latency) / trips;
}

function recurrenceAdvice({ chains, floor }: Bound, usedBy: Op | undefined): Advice | undefined {
  const [{ cycles, links }] = chains;
  if (cycles < Math.max(floor * RECURRENCE_GAIN, RECURRENCE_CYCLES)) return undefined;
  const why = usedBy ? `${cite(usedBy)} needs each running value` : "This is not a plain sum or the like";
  const streams = Math.ceil(cycles / floor);
  const divide = links.find(
    ({ from, latency }) => from.effects.operation === "divide" && latency > cycles / 2,
  );
  const first = (advice: string): string =>
    divide ? `Most of the chain is ${cite(divide.from.op)}, so ${advice} first. ` : "";
  return {
    summary: "Each iteration waits for a result of the one before, and that bounds this loop.",
    evidence: `The rest of the work would fit in ${inCycles(floor)}. ${why}, so it cannot simply be split.`,
    fix: {
      assembly:
        first("try a multiply by the reciprocal") +
        `Shorten the chain by moving off it whatever does not need the carried value, ` +
        `or interleave up to ${streams} independent runs of the loop.`,
      source:
        first("try a constant divisor, or dividing less often,") +
        "Work on several independent inputs in one loop, or rewrite the recurrence to advance several steps at once.",
    },
  };
}

function chainSentence({ name }: CoreModel, { ops, cycles, trips }: Chain): string {
  const span = trips > 1 ? `, spans ${trips} iterations,` : "";
  return (
    `The chain runs through ${listSome(ops.map(cite), 4)}${span} and ` +
    `takes an estimated ${inCycles(cycles)} an iteration on ${name}.`
  );
}

function forwardingNote({ understatesForwarding }: CoreModel, { links }: Chain): string[] {
  const isAccumulating = links.every(({ to }) =>
    /^(floatMultiplyAdd|vectorMultiply)$/.test(to.effects.operation),
  );
  const note =
    "The hardware can take a multiply-add's addend later than this estimate does, so the gain may be smaller.";
  return understatesForwarding && isAccumulating ? [note] : [];
}
