// What a hover says of an instruction itself: its meaning, and what it is estimated to take on this core.

import type { Op } from "../../analysis/code";
import { groupBy, sumBy } from "../../base/collections";
import type { Examination } from "../../engine/examination";
import type { CoreChoice, CoreModel } from "../../isa/cores/model";
import { costOf } from "../../isa/cores/timing";
import type { Effects, Operation } from "../../isa/effects";
import { meaningOf } from "../../isa/meanings/meaning";
import { cyclesText } from "../../report/loops";

/** A table has one nominal figure for each of these, which would mislead about a single instruction. */
const UNTIMED: Operation[] = ["atomic", "barrier", "string", "system"];

export function instructionSections({ architecture, analysis, instructions }: Examination, op: Op): string[] {
  const meaning = meaningOf(architecture, op.instruction);
  return [
    meaning ? `**${instructions[op.index].mnemonic}**: ${meaning.replace(/[[\]_]/g, "\\$&")}` : "",
    op.effects && !analysis.core.whyUnanalyzed ? timingSection(analysis.core, op, op.effects) : "",
  ];
}

function timingSection({ model, standIn }: CoreChoice, op: Op, effects: Effects): string {
  if (UNTIMED.includes(effects.operation)) return "No estimate: its time depends on memory or on the system.";
  const { latency, loadLatency, pipes, addend } = costOf(model, op.instruction, effects);
  const hasResult = effects.writes.length > 0 && !["branch", "store"].includes(effects.operation);
  const latencies = [
    cyclesText(latency),
    loadLatency > 0 && `or ${latency + loadLatency} from its address`,
    addend && addend.slack > 0 && `or ${latency - addend.slack} from an addend that one of its kind made`,
    op.loads && "if the load hits L1",
  ];
  return [
    `Estimate for ${model.name}${standIn ? " (a stand-in)" : ""}:`,
    ...(hasResult ? [`- Latency: ${latencies.filter(Boolean).join(", ")}`] : []),
    ...pipeLines(model, pipes),
  ].join("\n");
}

function pipeLines(model: CoreModel, pipes: [set: string, cycles: number][]): string[] {
  const uses = [...groupBy(pipes, ([set]) => set)].map(([set, parts]) => ({
    ...model.pipes[set],
    cycles: sumBy(parts, ([, cycles]) => cycles),
  }));
  if (uses.length === 0) return ["- Pipes: none"];
  const names = uses.map(({ name, ports, cycles }) => {
    const pipe = ports.length === 1 ? `the ${name}` : `one of ${ports.length} ${name}s`;
    return cycles === 1 ? pipe : `${pipe} for ${cyclesText(cycles)}`;
  });
  const interval = Math.max(1 / model.width, ...uses.map(({ ports, cycles }) => cycles / ports.length));
  const rate =
    interval <= 1 ? `${Number((1 / interval).toFixed(2))} a cycle` : `one every ${cyclesText(interval)}`;
  return [`- Pipes: ${names.join(", and ")}`, `- Throughput: at most ${rate}`];
}
