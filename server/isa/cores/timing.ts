// What one instruction costs on a core, from the core's table.

import type { Effects, Opcode, Register } from "../effects";
import type { Spelling } from "../instruction";
import type { CoreModel, Timing } from "./model";
import { workOf } from "./work";

export interface Cost {
  /** The cycles from its register operands to its result. A plain load's count from its address. */
  latency: number;
  /** What comes before that where an x86 instruction loads an operand. */
  loadLatency: number;
  /** A set of pipes, and for how many cycles it keeps one of them busy. */
  pipes: [set: string, cycles: number][];
  microOps: number;
  /** It waits for the old value of a destination that it overwrites whole. */
  waitsForDestination?: boolean;
  /** The register that it adds to, and how much later than the others that may arrive from one of its kind. */
  addend?: { register: Register; slack: number };
}

const FUSING_OPCODES: Opcode[] = ["compare", "test", "add", "subtract", "and", "step"];
const SCALABLE = /\bz(mm)?\d/;
const ADDEND_LAST = /^([su]?m(add|sub)l?|fn?m(add|sub)|f?n?m(ad|sb))$/;
const MEMORY_OPERATIONS = new Set(["load", "store", "gather", "scatter", "prefetch", "atomic", "string"]);

export function costOf(core: CoreModel, spelling: Spelling, effects: Effects): Cost {
  const { mnemonic, operands } = spelling;
  const { variants, addressing, turns } = workOf(core.architecture, mnemonic, effects);
  const { timings, narrowPipes } = core;
  const main = variants.map((variant) => timings[variant]).find(Boolean) ?? timings[effects.operation];
  const { load, store } = operandTimings(core, effects);
  const narrowed = SCALABLE.test(operands) ? core.scalablePipes : undefined;
  const own = pipesOf(main).map(([set, cycles]): [string, number] => [
    narrowed?.[set] ?? set,
    cycles * turns * (narrowPipes?.sets.includes(set) && effects.bits > narrowPipes.bits ? 2 : 1),
  ]);
  const others = [load, store, addressing && timings[addressing]].flatMap(pipesOf);
  const register = main.fromAddend === undefined ? undefined : addendOf(spelling, effects);
  return {
    latency: main.latency,
    loadLatency: load?.latency ?? 0,
    pipes: [...own, ...others],
    microOps: Math.max(1, (main.microOps ?? own.length) + others.length),
    waitsForDestination: core.waitsForDestination?.includes(mnemonic),
    addend: register ? { register, slack: main.latency - (main.fromAddend ?? 0) } : undefined,
  };
}

/** The register that a multiply-add or the like adds to, unless it is one of the other inputs too. */
export function addendOf({ mnemonic }: Spelling, { operands, operation }: Effects): Register | undefined {
  const registers = operands.flatMap((operand) => (operand.kind === "register" ? operand.register : []));
  const position = ADDEND_LAST.test(mnemonic) ? registers.length - 1 : operation === "crc" ? 1 : 0;
  const isShared = registers.some((name, at) => at > 0 && at !== position && name === registers[position]);
  return isShared ? undefined : registers[position];
}

/** Whether an x86 core may decode and retire it as one with a conditional branch that follows. */
export function fusesWithBranch({ operation, opcode }: Effects): boolean {
  return operation === "integer" && FUSING_OPCODES.includes(opcode);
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
