// How long a trip keeps each part of the core busy, if nothing ever waits for a result.

import { getOrCreate, maxBy, sumBy } from "../../base/collections";
import type { CoreModel, PipeSet } from "../../isa/cores/model";
import type { Task } from "./dependencies";

export interface Pressure {
  /** As in "the 2 load pipes". */
  name: string;
  cycles: number;
  /** Those that use it. */
  tasks: Task[];
}

interface Pipes extends PipeSet {
  /** The sets whose ports are all among these. */
  subsets: string[];
}

const pipesByCore = new WeakMap<CoreModel, Pipes[]>();

const FUSES = /^(cmp|test|add|sub|and|inc|dec)$/;

export function busiestPart(core: CoreModel, tasks: Task[]): Pressure {
  const issued = tasks.filter((task, at) => !task.isWriteback && !isFused(core, task, tasks.at(at + 1)));
  const front = frontEnd(core, issued);
  // However little a trip holds, a core takes one branch a cycle.
  const branch = { name: "the branch back", cycles: 1, tasks: issued.slice(-1) };
  return maxBy([front, ...busiestPipes(core, issued), branch], ({ cycles }) => cycles) ?? front;
}

function isFused(core: CoreModel, { op, effects }: Task, next: Task | undefined): boolean {
  const isPlain = effects.accesses.length === 0;
  return core.fusesCompares === true && next?.op.transfer === "branch" && FUSES.test(op.mnemonic) && isPlain;
}

function frontEnd({ width, microOpWidth }: CoreModel, tasks: Task[]): Pressure {
  if (!microOpWidth)
    return { name: `the core's ${width} instructions a cycle`, cycles: tasks.length / width, tasks };
  const microOps = sumBy(tasks, ({ cost }) => Math.max(1, cost.pipes.length));
  return {
    name: `the core's ${microOpWidth} micro-operations a cycle`,
    cycles: microOps / microOpWidth,
    tasks,
  };
}

/** A set is charged with the work that has no port outside it to go to. */
function busiestPipes(core: CoreModel, tasks: Task[]): Pressure[] {
  const demands = new Map<string, number>();
  for (const { cost } of tasks)
    cost.pipes.forEach(([set, cycles]) => demands.set(set, (demands.get(set) ?? 0) + cycles));
  const cyclesOn = ({ ports, subsets }: Pipes): number =>
    sumBy(subsets, (set) => demands.get(set) ?? 0) / ports.length;
  const busiest = maxBy(getOrCreate(pipesByCore, core, pipesOf), cyclesOn);
  if (!busiest) return [];
  const { name, ports, subsets } = busiest;
  const isUser = ({ cost }: Task): boolean =>
    cost.pipes.some(([set, cycles]) => cycles > 0 && subsets.includes(set));
  const title = ports.length === 1 ? `the ${name}` : `the ${ports.length} ${name}s`;
  return [{ name: title, cycles: cyclesOn(busiest), tasks: tasks.filter(isUser) }];
}

function pipesOf({ pipes }: CoreModel): Pipes[] {
  return Object.values(pipes).map(({ name, ports }) => ({
    name,
    ports,
    subsets: Object.keys(pipes).filter((set) => pipes[set].ports.every((port) => ports.includes(port))),
  }));
}
