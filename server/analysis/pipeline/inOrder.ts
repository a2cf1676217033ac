// Runs a loop through an in-order core, where an instruction that waits holds up all those behind it.

import { getOrCreate, maxBy } from "../../base/collections";
import type { CoreModel } from "../../isa/cores/model";
import type { Register } from "../../isa/effects";
import type { Op } from "../code";
import type { GraphNode } from "./dependencies";

/** Cycles of each iteration that `op` spends waiting for `on`. */
export interface Stall {
  op: Op;
  on: Op;
  register?: Register;
  /** It needs the result, or may not overwrite the register before that has arrived. */
  cause: "result" | "overwrite";
  cycles: number;
}

type Wait = Pick<Stall, "on" | "register" | "cause"> & { until: number };

const WARM_ITERATIONS = 4;
/** A loop may take turns between two or three patterns of pairing. */
const TIMED_ITERATIONS = 6;

export function runInOrder(core: CoreModel, nodes: GraphNode[]): { cycles: number; stalls: Stall[] } {
  const machine = new InOrderMachine(core, nodes);
  for (let iteration = 0; iteration < WARM_ITERATIONS; iteration++) machine.runIteration();
  const start = machine.cycle;
  machine.stalls.clear();
  for (let iteration = 0; iteration < TIMED_ITERATIONS; iteration++) machine.runIteration();
  const stalls = [...machine.stalls.values()].map((stall) => ({
    ...stall,
    cycles: stall.cycles / TIMED_ITERATIONS,
  }));
  return { cycles: (machine.cycle - start) / TIMED_ITERATIONS, stalls };
}

class InOrderMachine {
  cycle = 0;
  readonly stalls = new Map<GraphNode, Stall>();
  private issuedThisCycle = 0;
  /** When each node started, by iteration. */
  private readonly starts: Float64Array[] = [];
  private readonly portsFreeAt = new Map<string, number>();
  private readonly lastWrites = new Map<Register, { op: Op; doneAt: number }>();

  constructor(
    private readonly core: CoreModel,
    private readonly nodes: GraphNode[],
  ) {}

  runIteration(): void {
    const starts = new Float64Array(this.nodes.length);
    this.starts.push(starts);
    for (const node of this.nodes) {
      if (!node.isWriteback) this.issue(node);
      starts[node.index] = this.cycle;
      for (const register of node.writes)
        this.lastWrites.set(register, { op: node.op, doneAt: this.cycle + node.cost.latency });
    }
  }

  private issue(node: GraphNode): void {
    const ports = node.cost.pipes.map(([set, cycles]) => ({ port: this.firstFree(set), cycles }));
    const slot = this.issuedThisCycle < this.core.width ? this.cycle : this.cycle + 1;
    const possible = Math.max(slot, ...ports.map(({ port }) => this.freeAt(port)));
    const wait = maxBy(this.waitsOf(node), ({ until }) => until);
    const start = Math.max(possible, wait?.until ?? 0);
    if (wait && start > possible) {
      const { on, register, cause } = wait;
      getOrCreate(this.stalls, node, () => ({ op: node.op, on, register, cause, cycles: 0 })).cycles +=
        start - possible;
    }
    this.issuedThisCycle = start === this.cycle ? this.issuedThisCycle + 1 : 1;
    this.cycle = start;
    for (const { port, cycles } of ports) this.portsFreeAt.set(port, start + cycles);
  }

  private waitsOf({ inputs, writes, cost }: GraphNode): Wait[] {
    const results = inputs.flatMap(({ from, register, latency, iterations }): Wait[] => {
      const start = this.starts.at(-1 - iterations)?.[from.index];
      return start === undefined ? [] : [{ on: from.op, register, cause: "result", until: start + latency }];
    });
    const overwrites = writes.flatMap((register): Wait[] => {
      const last = this.lastWrites.get(register);
      return last ? [{ on: last.op, register, cause: "overwrite", until: last.doneAt - cost.latency }] : [];
    });
    return [...results, ...overwrites];
  }

  private firstFree(set: string): string {
    return maxBy(this.core.pipes[set].ports, (port) => -this.freeAt(port)) ?? set;
  }

  private freeAt(port: string): number {
    return this.portsFreeAt.get(port) ?? 0;
  }
}
