// What there is to say about one instruction: its meaning, its timing, and where its values come from and go.

import type { Op } from "../../analysis/code";
import { flowFrom, flowInto, type ValueFlow } from "../../analysis/valueFlow";
import type { Disassembly, InstructionInfo, InstructionTiming, ValueUse } from "../../api/listing";
import { groupBy, sumBy } from "../../base/collections";
import type { CoreChoice } from "../../isa/cores/model";
import { costOf } from "../../isa/cores/timing";
import type { Effects, Operation, Register } from "../../isa/effects";
import { meaningOf } from "../../isa/meanings/meaning";
import { type Mention, registersIn } from "../../isa/registerNames";
import type { AnalyzedFunction } from "../open/analyzedFunction";

/** A table has one nominal figure for each of these, which would mislead about a single instruction. */
const UNTIMED: Operation[] = ["atomic", "barrier", "string", "system"];

/** What an instruction does to a register. */
interface RegisterUse {
  register: Register;
  reads: boolean;
  writes: boolean;
}

export function instructionInfo(
  { architecture, analysis }: AnalyzedFunction,
  index: number,
): InstructionInfo {
  const op = analysis.code.ops[index];
  const meaning = meaningOf(architecture, op.instruction);
  if (!op.effects || analysis.core.whyUnanalyzed) return { meaning };
  return {
    meaning,
    timing: UNTIMED.includes(op.effects.operation) ? "variable" : timingOf(analysis.core, op, op.effects),
  };
}

function timingOf({ model, standIn }: CoreChoice, op: Op, effects: Effects): InstructionTiming {
  const { latency, loadLatency, pipes: uses, addend } = costOf(model, op.instruction, effects);
  const hasResult = effects.writes.length > 0 && !["branch", "store"].includes(effects.operation);
  const pipes = [...groupBy(uses, ([set]) => set)].map(([set, parts]) => ({
    name: model.pipes[set].name,
    ports: model.pipes[set].ports.length,
    cycles: sumBy(parts, ([, cycles]) => cycles),
  }));
  const fromAddress = loadLatency > 0 ? latency + loadLatency : undefined;
  const fromAddend = addend && addend.slack > 0 ? latency - addend.slack : undefined;
  return {
    core: { id: model.id, name: model.name, standIn, isAnalyzed: true },
    latency: hasResult ? { cycles: latency, fromAddress, fromAddend, assumesL1Hit: op.loads } : undefined,
    pipes,
    interval: Math.max(1 / model.width, ...pipes.map(({ ports, cycles }) => cycles / ports)),
  };
}

/** The instructions that make or use the flags that this one reads or writes. */
export function usesOfFlags({ analysis }: AnalyzedFunction, code: Disassembly, index: number): ValueUse[] {
  const op = analysis.code.ops[index];
  const { reads = [], writes = [] } = op.effects ?? {};
  return op.code.set.flags.flatMap((register) =>
    usesOfValue(code, op, { register, reads: reads.includes(register), writes: writes.includes(register) }),
  );
}

/** The same for the register at a column of its operands. Undefined if none stands there. */
export function usesOfRegister(
  { analysis }: AnalyzedFunction,
  code: Disassembly,
  index: number,
  column: number,
): ValueUse[] | undefined {
  const op = analysis.code.ops[index];
  const mention = mentionsIn(code, op).find(({ start, end }) => start <= column && column <= end);
  return mention && usesOfValue(code, op, mention);
}

function usesOfValue(code: Disassembly, op: Op, { register, reads, writes }: RegisterUse): ValueUse[] {
  const flows: ValueFlow[] = [
    ...(reads ? [flowInto(op, register)] : []),
    ...(writes ? [flowFrom(op, register)] : []),
  ];
  const ends = (role: keyof ValueFlow): Op[] => [...new Set(flows.flatMap((flow) => flow[role]))];
  return [
    ...ends("consumers").flatMap((consumer) => endOfFlow(code, consumer, register, "reads")),
    ...ends("producers").flatMap((producer) => endOfFlow(code, producer, register, "writes")),
  ];
}

function endOfFlow(code: Disassembly, op: Op, register: Register, role: "reads" | "writes"): ValueUse[] {
  const use: ValueUse = { index: op.index, role: op.effects?.[role].includes(register) ? role : "maybe" };
  const mentions = mentionsIn(code, op).filter((mention) => mention.register === register && mention[role]);
  return mentions.length > 0
    ? mentions.map(({ start, end }) => ({ ...use, columns: { start, end } }))
    : [use];
}

function mentionsIn({ instructions, syntax }: Disassembly, op: Op): (Mention & RegisterUse)[] {
  const { effects } = op;
  if (!effects) return [];
  const { mnemonic, operands } = instructions[op.index];
  const mentions = registersIn(op.code.architecture, { ...op.instruction, mnemonic, operands });
  // Of several mentions of a register that is written, one is the result and the others are sources.
  const isResultLast = syntax === "att" || (effects.operation === "atomic" && /^(ld|swp)/.test(op.mnemonic));
  return mentions.map((mention) => {
    const { register } = mention;
    const namesakes = mentions.filter((other) => other.register === register);
    const writes = effects.writes.includes(register) && mention === namesakes.at(isResultLast ? -1 : 0);
    const reads = effects.reads.includes(register) && (!writes || namesakes.length === 1);
    return { ...mention, reads, writes };
  });
}
