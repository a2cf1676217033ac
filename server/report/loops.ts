// What a listing says above each loop.

import type { Analysis } from "../analysis/analysis";
import type { Op } from "../analysis/code";
import type { Loop } from "../analysis/flow/loops";
import type { Iteration } from "../analysis/iterations";
import { hexDigits } from "../base/address";
import { countOf } from "../base/text";

const MAX_CHAIN_SHOWN = 8;

/** A headline, and the lines that back it. */
export function loopLines(analysis: Analysis, loop: Loop): string[] {
  const name = loopName(loop);
  if (!loop.isInnermost) return [`${name}: an outer loop${loop.parent ? `, at depth ${loop.depth}` : ""}`];
  const iteration = analysis.iterations().get(loop);
  if (analysis.core.whyUnanalyzed) return [name];
  if (!iteration) return [`${name}: no estimate, as it has an instruction that we cannot time`];
  const { cycles, bound, chain, busiest } = iteration.estimate;
  const { model, standIn } = analysis.core;
  const basis = [
    `Estimate for ${model.name}${standIn ? " (a stand-in)" : ""}`,
    ...(iteration.choice === "only" ? [] : [`on the ${iteration.choice} path`]),

    ...(iteration.path.some(({ loads }) => loads) ? ["if loads hit L1"] : []),
  ];
  return [
    `${name}: ~${cyclesText(cycles)} per iteration${leavesOutCalls(iteration) ? " plus calls" : ""}, ${bound}-bound`,
    ...(bound === "throughput" ? [`Limit: ${busiest.name}`] : []),
    ...(bound === "latency" && cycles > chain.cycles
      ? ["Limit: waiting for results, as this core runs in order"]
      : []),
    `Critical chain: ${chain.ops.length > 0 ? `${chainText(chain.ops)} (${cyclesText(chain.cycles)})` : "none"}`,
    basis.join(", "),
  ];
}

export function loopName({ first, last }: Loop): string {
  return `Loop ${hexDigits(first.address)}-${hexDigits(last.address)}`;
}

export function leavesOutCalls({ path }: Iteration): boolean {
  return path.some(({ transfer }) => transfer === "call");
}

export function cyclesText(cycles: number): string {
  const rounded = Number(cycles.toFixed(cycles < 10 ? 2 : 1));
  return Number.isInteger(rounded) ? countOf(rounded, "cycle") : `${rounded} cycles`;
}

function chainText(ops: Op[]): string {
  const links = ops.slice(0, MAX_CHAIN_SHOWN).map((op) => `${op.mnemonic}@${hexDigits(op.address)}`);
  const rest = ops.length - links.length;
  return [...links, ...(rest > 0 ? [`${rest} more`] : [])].join(" → ");
}
