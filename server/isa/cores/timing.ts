// What one instruction costs on a core, from the core's table.

import { getOrCreate } from "../../base/collections";
import type { Effects, Register } from "../effects";
import type { Spelling } from "../instruction";
import type { CoreModel, Timing } from "./model";
import { workOf } from "./work";

export interface Cost {
  /** From its register operands to its result. A plain load's counts from its address. */
  latency: number;
  /** What comes before that where an x86 instruction loads an operand. */
  loadLatency: number;
  /** A set of pipes, and for how many cycles it keeps one of them busy. */
  pipes: [set: string, cycles: number][];
  /** The register that it adds to, and how much later than the others that may arrive from one of its kind. */
  addend?: { register: Register; slack: number };
}

const SCALABLE = /\bz\d/;
const ADDEND_LAST = /^([su]?m(add|sub)l?|fn?m(add|sub)|f?n?m(ad|sb))$/;
const MEMORY_OPERATIONS = new Set(["load", "store", "gather", "scatter", "prefetch", "atomic", "string"]);

const knownCosts = new WeakMap<CoreModel, WeakMap<Effects, Cost>>();

/** Cycles from the last of its inputs to its result, if what it loads is in L1. */
export function latencyOf(core: CoreModel, instruction: Spelling, effects: Effects): number {
  const { latency, loadLatency } = costOf(core, instruction, effects);
  return latency + loadLatency;
}

/** Instructions that are spelled alike share their `effects`, and so the work of this. */
export function costOf(core: CoreModel, spelling: Spelling, effects: Effects): Cost {
  const costs = getOrCreate(knownCosts, core, () => new WeakMap<Effects, Cost>());
  return getOrCreate(costs, effects, () => costInTable(core, spelling, effects));
}

function costInTable(core: CoreModel, { mnemonic, operands }: Spelling, effects: Effects): Cost {
  const { variants, addressing, turns } = workOf(core.architecture, mnemonic, effects);
  const { timings } = core;
  const main = variants.map((variant) => timings[variant]).find(Boolean) ?? timings[effects.operation];
  const { load, store } = operandTimings(core, effects);
  const narrowed = SCALABLE.test(operands) ? core.scalablePipes : undefined;
  const own = pipesOf(main).map(([set, cycles]): [string, number] => [
    narrowed?.[set] ?? set,
    cycles * turns * (effects.bits > 64 && core.narrowPipes?.includes(set) ? 2 : 1),
  ]);
  const register = main.fromAddend === undefined ? undefined : addendOf(mnemonic, effects);
  return {
    latency: main.latency,
    loadLatency: load?.latency ?? 0,
    pipes: [...own, ...[load, store, addressing && timings[addressing]].flatMap(pipesOf)],
    addend: register ? { register, slack: main.latency - (main.fromAddend ?? 0) } : undefined,
  };
}

/** The register that a multiply-add or the like adds to, unless it is one of the other inputs too. */
export function addendOf(mnemonic: string, { operands, operation }: Effects): Register | undefined {
  const registers = operands.flatMap((operand) => (operand.kind === "register" ? operand.register : []));
  const position = ADDEND_LAST.test(mnemonic) ? registers.length - 1 : operation === "crc" ? 1 : 0;
  const isShared = registers.some((name, at) => at > 0 && at !== position && name === registers[position]);
  return isShared ? undefined : registers[position];
}

/** The load and the store that an instruction does beside its own work. */
function operandTimings({ timings }: CoreModel, effects: Effects): { load?: Timing; store?: Timing } {
  if (MEMORY_OPERATIONS.has(effects.operation)) return {};
  const load = (effects.laneBits ? timings.vectorLoad : undefined) ?? timings.load;
  return {
    load: effects.accesses.some(({ loads }) => loads) ? load : undefined,
    store: effects.accesses.some(({ stores }) => stores) ? timings.store : undefined,
  };
}

function pipesOf(timing: Timing | undefined): [string, number][] {
  return Object.entries(timing?.pipes ?? {}).map(([set, cycles = 0]) => [set, cycles]);
}
