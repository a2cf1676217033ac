// What each instruction on a loop's path waits for, in its own iteration or an earlier one.

import type { CoreModel } from "../../isa/cores/model";
import type { Cost } from "../../isa/cores/timing";
import { type Effects, isAddressOf, type Register } from "../../isa/effects";
import { classOf } from "../../isa/registers";
import type { Op } from "../code";
import { overlapsIn } from "../values/overlaps";
import type { Path, Place } from "../values/path";

/**
 * A node of the graph is one instruction's work. The update of a pre- or post-index base is a node of its own, as it
 * waits for nothing else.
 */
export interface GraphNode {
  /** Its place among the nodes of an iteration. */
  index: number;
  op: Op;
  effects: Effects;
  cost: Cost;
  isWriteback: boolean;
  writes: Register[];
  inputs: Dependency[];
}

export interface Dependency {
  from: GraphNode;
  to: GraphNode;
  /** Undefined where the value goes through memory. */
  register?: Register;
  /** The cycles from the start of one node to the start of the other. */
  latency: number;
  /** How many iterations earlier `from` ran. */
  iterations: number;
}

/** A store is followed into the loads of this many iterations, as far as a budget of instructions allows. */
const MAX_MEMORY_ITERATIONS = 9;
const MEMORY_BUDGET = 200;

/** Undefined if the effects of an instruction are not known. */
export function dependencyGraphOf(core: CoreModel, path: Path): GraphNode[] | undefined {
  const nodes: GraphNode[] = [];
  for (const op of path.ops) {
    const { effects } = op;
    // The x87 stack is one register to us, so all work on it would look like one chain.
    if (!effects || effects.writes.some((register) => classOf(register) === "x87")) return undefined;
    const cost = op.code.costOf(core, op, effects);
    const stepped = effects.accesses.flatMap(({ base, step }) => (base && step !== undefined ? base : []));
    const writes = effects.writes.filter((register) => !stepped.includes(register));
    nodes.push({ index: nodes.length, op, effects, cost, isWriteback: false, writes, inputs: [] });
    for (const base of stepped) {
      // An x86 core keeps count of pushes and pops as it decodes them.
      const update = { latency: base === "rsp" ? 0 : 1, loadLatency: 0, pipes: [], microOps: 0 };
      nodes.push({
        index: nodes.length,
        op,
        effects,
        cost: update,
        isWriteback: true,
        writes: [base],
        inputs: [],
      });
    }
  }
  linkRegisters(core, nodes);
  linkMemory(core, path, nodes);
  return nodes;
}

/** The first pass only learns what the iteration before leaves behind. */
function linkRegisters(core: CoreModel, nodes: GraphNode[]): void {
  const writers = new Map<Register, GraphNode>();
  for (const isLinking of [false, true]) {
    for (const to of nodes) {
      for (const register of isLinking ? readsOf(to) : []) {
        const from = writers.get(register);
        if (!from) continue;
        const latency = latencyBetween(core, from, to, register);
        to.inputs.push({ from, to, register, latency, iterations: from.index < to.index ? 0 : 1 });
      }
      for (const register of to.writes) writers.set(register, to);
      if (to.op.callsOut) forgetClobbered(writers, to.op);
    }
  }
}

function forgetClobbered(writers: Map<Register, GraphNode>, { code }: Op): void {
  for (const register of writers.keys())
    if (!code.convention.preserved.includes(register)) writers.delete(register);
}

function readsOf({ effects, cost, isWriteback, writes }: GraphNode): Register[] {
  if (isWriteback)
    return [...writes, ...effects.accesses.flatMap(({ step }) => (typeof step === "string" ? step : []))];
  return cost.waitsForDestination ? [...effects.reads, writes[0]] : effects.reads;
}

function latencyBetween(core: CoreModel, from: GraphNode, to: GraphNode, register: Register): number {
  const { latency } = from.cost;
  const { addend, loadLatency } = to.cost;
  if (isAddressOf(to.effects, register)) return latency + loadLatency;
  // An in-order core issues a branch beside the integer instruction that decides it.
  if (core.isInOrder && to.op.transfer === "branch" && from.effects.operation === "integer") return 0;
  if (to.effects.merges.includes(register) && !core.isInOrder) return latency - timeBeforeMerge(core, to);
  return addend?.register === register && forwards(from, to) ? Math.max(1, latency - addend.slack) : latency;
}

/** A load or a transfer into part of a register needs the rest of it only for a last step. */
function timeBeforeMerge({ timings }: CoreModel, { effects, cost }: GraphNode): number {
  if (effects.operation !== "load" && effects.operation !== "transfer") return 0;
  return Math.max(0, cost.latency - timings.shuffle.latency);
}

function forwards(from: GraphNode, to: GraphNode): boolean {
  const [source, target] = [from.effects.operation, to.effects.operation];
  if (source === "floatMultiply") return target === "floatMultiplyAdd";
  return source === target && (source !== "vectorInteger" || from.cost.addend !== undefined);
}

function linkMemory(core: CoreModel, path: Path, nodes: GraphNode[]): void {
  if (!path.ops.some(({ loads }) => loads) || !path.ops.some(({ stores }) => stores)) return;
  const iterations = Math.max(
    2,
    Math.min(MAX_MEMORY_ITERATIONS, Math.floor(MEMORY_BUDGET / path.ops.length)),
  );
  const nodeOf = new Map(nodes.filter(({ isWriteback }) => !isWriteback).map((node) => [node.op, node]));
  for (const { store, load } of overlapsIn(path.places(iterations))) {
    const [from, to] = [nodeOf.get(store.op), nodeOf.get(load.op)];
    if (!from || !to || load.iteration < iterations - 1) continue;
    const computing = from.effects.operation === "store" ? 0 : from.cost.latency;
    const loading = to.effects.operation === "load" ? to.cost.latency : 0;
    const forwarding = isRenamed(core, store, load)
      ? -loading
      : core.timings.store.latency + to.cost.loadLatency;
    to.inputs.push({
      from,
      to,
      latency: computing + forwarding,
      iterations: load.iteration - store.iteration,
    });
  }
}

function isRenamed({ renamesMemory }: CoreModel, store: Place, load: Place): boolean {
  const isWhole = store.offset === load.offset && store.access.bytes === load.access.bytes;
  return renamesMemory === true && isWhole && !store.op.effects?.laneBits && !load.op.effects?.laneBits;
}
