// What a listing says above each loop.

import type { CoreSummary, InstructionRef, LoopDiagnosis } from "../../api/analysis";
import { hexDigits } from "../../base/address";
import { countOf } from "../../base/text";

const MAX_CHAIN_SHOWN = 8;

/** A headline, and the lines that back it. */
export function loopLines(loop: LoopDiagnosis, core: CoreSummary): string[] {
  const { trips, measuredCycles } = loop;
  const measured = [
    ...(measuredCycles ? [`${cyclesText(measuredCycles)} per iteration`] : []),
    ...(trips ? [`${tripsText(trips)} per entry`] : []),
  ];
  const [headline, ...rest] = estimateLines(loop, core);
  return [headline, ...(measured.length > 0 ? [`Measured: ${measured.join(", ")}`] : []), ...rest];
}

/** One row, for where a hover has the rest. What was measured comes before an estimate. */
export function loopHeadline({ isInnermost, measuredCycles, estimate }: LoopDiagnosis): string {
  const name = isInnermost ? "Loop" : "Outer loop";
  if (measuredCycles) return `${name}: ${cyclesText(measuredCycles)} per iteration, measured`;
  if (!isInnermost || !estimate) return name;
  return `${name}: ~${cyclesText(estimate.cycles)} per iteration ${estimate.hasCalls ? "plus calls" : "at best"}`;
}

/** It has no more digits than the measurement is good for. */
export function tripsText(trips: number): string {
  const rounded = Number(trips.toPrecision(2));
  return Number.isInteger(rounded) ? countOf(rounded, "trip") : `${rounded} trips`;
}

function estimateLines(loop: LoopDiagnosis, core: CoreSummary): string[] {
  const name = loopName(loop);
  if (!loop.isInnermost) return [`${name}: an outer loop${loop.depth > 1 ? `, at depth ${loop.depth}` : ""}`];
  if (!core.isAnalyzed) return [name];
  if (!loop.estimate) return [`${name}: no estimate, as it has an instruction that we cannot time`];
  const { cycles, bound, chain, busiest, path, hasLoads, hasCalls } = loop.estimate;
  const isStalled = loop.causes.includes("measured-stall");
  const basis = [
    estimateFor(core),
    ...(path === "only" ? [] : [`on the ${path} path`]),
    ...(hasLoads ? ["if loads hit L1"] : []),
  ];
  return [
    `${name}: ~${cyclesText(cycles)} per iteration${hasCalls ? " plus calls" : ""}${isStalled ? " if nothing stalled" : `, ${bound}-bound`}`,
    ...(bound === "throughput" ? [`Limit: ${busiest.name}`] : []),
    ...(bound === "latency" && cycles > chain.cycles
      ? ["Limit: waiting for results, as this core runs in order"]
      : []),
    `Critical chain: ${chain.instructions.length > 0 ? `${chainText(chain.instructions)} (${cyclesText(chain.cycles)})` : "none"}`,
    basis.join(", "),
  ];
}

export function estimateFor({ name, standIn }: CoreSummary): string {
  return `Estimate for ${name}${standIn ? " (a stand-in)" : ""}`;
}

export function loopName({ first, last }: LoopDiagnosis): string {
  return `Loop ${hexDigits(first.address)}-${hexDigits(last.address)}`;
}

export function cyclesText(cycles: number): string {
  const rounded = Number(cycles.toFixed(cycles < 10 ? 2 : cycles < 1000 ? 1 : 0));
  return Number.isInteger(rounded) ? countOf(rounded, "cycle") : `${rounded} cycles`;
}

function chainText(chain: InstructionRef[]): string {
  const links = chain
    .slice(0, MAX_CHAIN_SHOWN)
    .map(({ mnemonic, address }) => `${mnemonic}@${hexDigits(address)}`);
  const rest = chain.length - links.length;
  return [...links, ...(rest > 0 ? [`${rest} more`] : [])].join(" → ");
}
