// A chain of results from each iteration into the next, slower than the rest of the loop.

import type { Gain } from "../../../api/analysis";
import type { RecurrenceFacts } from "../../../api/facts";
import { sumBy } from "../../../base/collections";
import type { CoreModel } from "../../../isa/cores/model";
import { isVector } from "../../../isa/registers";
import type { Op } from "../../code";
import type { EstimatedLoop } from "../../diagnosis";
import { type Chain, slowestChain } from "../../pipeline/chains";
import type { Dependency, GraphNode } from "../../pipeline/dependencies";
import { refOf } from "../../ref";
import type { Hazard, Rule, Scope } from "../rule";
import { estimatedLoops, isUsual, timeGoesElsewhere, WORTHWHILE_GAIN, worthwhileGain } from "./bounds";
import { isFalseLink } from "./partialWrites";
import { type Recurrence, Recurrences } from "./recurrences";

/** No simple rewrite breaks a general recurrence, so it must matter more to be worth a finding. */
const RECURRENCE_GAIN = 1.5;
const RECURRENCE_CYCLES = 3;
/** On an in-order core, other waits may outweigh the chain. */
const CHAIN_SHARE = 0.75;
/** With more chains than this, there are no registers left for more accumulators. */
const MAX_CHAINS = 12;
/** About how many registers of one class a loop can have. */
const REGISTERS = { aarch64: 28, "x86-64": 15 };

export const loopCarriedChain: Rule<"loop-carried-chain"> = {
  id: "loop-carried-chain",
  family: "loop",
  place: 2,
  firesOn:
    "A chain between iterations that is slower than the rest. For a reduction it says how many " +
    "accumulators",
  quietOn: "Counters, pointer chases, blocks that may be rare",
  bearsOn: ["chain"],
  namesLimit: true,
  find: (scope) => estimatedLoops(scope).flatMap((diagnosis) => hazardOf(scope, diagnosis) ?? []),
};

/** What a chain computes, and what breaking it would gain. */
interface Advice {
  recurrence: RecurrenceFacts;
  gain?: Gain;
}

/** The slowest chain, the others of its kind that would have to be broken too, and the cycles left once they are. */
interface Bound {
  core: CoreModel;
  diagnosis: EstimatedLoop;
  chains: Chain[];
  floor: number;
}

function hazardOf(scope: Scope, diagnosis: EstimatedLoop): Hazard<"loop-carried-chain"> | undefined {
  const { chain, cycles } = diagnosis.estimate;
  const floor = diagnosis.floor;
  if (chain.cycles < Math.max(floor * WORTHWHILE_GAIN, cycles * CHAIN_SHARE)) return undefined;
  if (!isUsual(diagnosis, chain.ops) || chain.links.some(isFalseLink)) return undefined;
  const recurrences = new Recurrences(diagnosis);
  const recurrence = recurrences.of(chain);
  const bound = boundOf({ core: scope.core, diagnosis, chains: [], floor }, recurrences, recurrence);
  const advice = bound && adviceFor(bound, recurrence);
  const related = bound?.chains.flatMap(({ ops }) => ops) ?? [];
  if (!advice || timeGoesElsewhere(scope, diagnosis, related)) return undefined;
  const facts = {
    chain: { instructions: chain.ops.map(refOf), cycles: chain.cycles, iterations: chain.iterations },
    recurrence: advice.recurrence,
    mayOverstate: scope.core.understatesForwarding === true && chain.links.every(isMultiplyAdd),
  };
  return { at: chain.ops[0], related, touches: diagnosis.path, facts, gain: advice.gain };
}

function isMultiplyAdd({ to: { effects } }: Dependency): boolean {
  return effects.operation === "floatMultiplyAdd" || effects.operation === "vectorMultiply";
}

function boundOf(bound: Bound, recurrences: Recurrences, { kind }: Recurrence): Bound | undefined {
  const { nodes, chain: slowest } = bound.diagnosis.estimate;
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
      return memoryAdvice(bound, recurrence, bound.diagnosis.values.strides().get(recurrence.load) === 0);
    case "other":
      return recurrenceAdvice(bound, recurrence.usedBy);
    default:
      return undefined;
  }
}

function reductionAdvice(bound: Bound, reduction: Recurrence & { kind: "reduction" }): Advice | undefined {
  const { name, isFloat, isStored } = reduction;
  const [{ cycles }] = bound.chains;
  const accumulators = Math.min(2 ** Math.ceil(Math.log2(cycles / bound.floor)), roomFor(bound));
  const gain = worthwhileGain(cycles, Math.max(bound.floor, cycles / accumulators));
  const chains = bound.chains.length;
  return gain && { gain, recurrence: { kind: "reduction", name, accumulators, chains, isFloat, isStored } };
}

/** How many accumulators each chain can have, with the registers that the loop leaves unused. */
function roomFor({ core, diagnosis, chains }: Bound): number {
  const inVectors = chains[0].links.some(({ register = "" }) => isVector(register));
  const used = new Set(
    diagnosis.estimate.nodes.flatMap(({ effects }) => [...effects.reads, ...effects.writes]),
  );
  const { flags } = diagnosis.loop.first.code.set;
  const taken = [...used].filter((register) => isVector(register) === inVectors && !flags.includes(register));
  return 1 + Math.floor(Math.max(0, REGISTERS[core.architecture] - taken.length) / chains.length);
}

function memoryAdvice(
  bound: Bound,
  { store, load }: { store: Op; load: Op },
  isOnePlace: boolean,
): Advice | undefined {
  const { cycles } = bound.chains[0];
  const gain = worthwhileGain(cycles, Math.max(bound.floor, ...bound.chains.map(cyclesInRegisters)));
  const isOnStack = load.effects?.accesses[0].base === load.code.set.stackPointer;
  const place = isOnePlace ? (isOnStack ? "stack" : "fixed") : "moving";
  const mayBeRenamed =
    bound.core.architecture === "x86-64" && !bound.core.renamesMemory && !load.effects?.laneBits;
  return (
    gain && {
      gain,
      recurrence: { kind: "memory", store: refOf(store), load: refOf(load), place, mayBeRenamed },
    }
  );
}

function cyclesInRegisters({ links, iterations }: Chain): number {
  const computing = links.filter(({ to }) => !["load", "store"].includes(to.effects.operation));
  return sumBy(computing, ({ to }) => to.cost.latency) / iterations;
}

function recurrenceAdvice({ chains, floor }: Bound, usedBy: Op | undefined): Advice | undefined {
  const [{ cycles, links }] = chains;
  if (cycles < Math.max(floor * RECURRENCE_GAIN, RECURRENCE_CYCLES)) return undefined;
  const divide = links.find(
    ({ from, latency }) => from.effects.operation === "divide" && latency > cycles / 2,
  );
  return {
    recurrence: {
      kind: "other",
      restCycles: floor,
      usedBy: usedBy && refOf(usedBy),
      divide: divide && refOf(divide.from.op),
    },
  };
}
