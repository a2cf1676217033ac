// Arm's top-down method for Neoverse cores. Each formula is written in ratios of two events, so that it can
// be had from groups as small as two.

import type { TopDownMetric } from "../../api/counters";
import type { Core } from "../../isa/cores/ids";

/** One event over another, by Arm's names. NaN where that was not counted. */
export type Per = (event: string, whole?: string) => number;

export interface Formula extends Omit<TopDownMetric, "percent"> {
  /** From 0 to 1. */
  share(per: Per): number;
}

interface Pipeline {
  slots: number;
  /** Cycles that a mispredicted branch costs, and that the stall events charge to each end. */
  refill: { event: string; frontend: number; backend: number };
  /** Slots in each cycle that STALL_SLOT and STALL_SLOT_FRONTEND count too many. */
  excess?: number;
}

export const CYCLES = "CPU_CYCLES";
export const TOP_DOWN_CORES = "Neoverse N1, V1, N2, V2 and V3";
const MISPREDICT = { event: "BR_MIS_PRED", frontend: 1, backend: 3 };
/** N2 counts stalled slots wrongly before r0p3. */
const N2_WITH_EXCESS = /^r0p[012]$/;

export function formulasFor({ name, revision }: Core): Formula[] | undefined {
  switch (name) {
    case "Neoverse N1":
      return [
        formula("frontend_stalled_cycles", "Front end stalled", 0, "cycles", (per) => per("STALL_FRONTEND")),
        formula("backend_stalled_cycles", "Back end stalled", 0, "cycles", (per) => per("STALL_BACKEND")),
      ];
    case "Neoverse V1":
      return bySlots({ slots: 8, refill: { ...MISPREDICT, frontend: 4, backend: 0 } });
    case "Neoverse N2":
      return bySlots({ slots: 5, refill: MISPREDICT, excess: Number(N2_WITH_EXCESS.test(revision)) });
    case "Neoverse V2":
      return bySlots({ slots: 8, refill: MISPREDICT });
    case "Neoverse V3": {
      const [frontend, backend, ...rest] = bySlots({
        slots: 10,
        refill: { event: "STALL_FRONTEND_FLUSH", frontend: 1, backend: 0 },
      });
      return [frontend, ...frontendParts(), backend, ...backendParts(), ...rest];
    }
    default:
      return undefined;
  }
}

/** The pairs of events that these formulas divide. */
export function pairsOf(formulas: Formula[]): [string, string][] {
  const pairs: [string, string][] = [];
  for (const formula of formulas) formula.share((event, whole = CYCLES) => pairs.push([event, whole]));
  return pairs;
}

function formula(name: string, title: string, depth: number, of: string, share: Formula["share"]): Formula {
  return { name, title, depth, of, share };
}

function bySlots({ slots, refill, excess = 0 }: Pipeline): Formula[] {
  const refilling = (per: Per, cycles: number): number => (cycles === 0 ? 0 : cycles * per(refill.event));
  const used = (per: Per): number => 1 - (per("STALL_SLOT") - excess) / slots;
  const kept = (per: Per): number => per("OP_RETIRED", "OP_SPEC");
  const ofSlots = (name: string, title: string, share: Formula["share"]): Formula =>
    formula(name, title, 0, "slots", share);
  return [
    ofSlots(
      "frontend_bound",
      "Front end bound",
      (per) => (per("STALL_SLOT_FRONTEND") - excess) / slots - refilling(per, refill.frontend),
    ),
    ofSlots(
      "backend_bound",
      "Back end bound",
      (per) => per("STALL_SLOT_BACKEND") / slots - refilling(per, refill.backend),
    ),
    ofSlots(
      "bad_speculation",
      "Bad speculation",
      (per) => (1 - kept(per)) * used(per) + refilling(per, refill.frontend + refill.backend),
    ),
    ofSlots("retiring", "Retiring", (per) => kept(per) * used(per)),
  ];
}

/** Makes the formulas of one end of V3's pipeline, whose events all start with `stall`. */
function partsOf(end: "frontend" | "backend"): {
  part: (name: string, title: string, depth: number, of: string, events: string[], whole?: string) => Formula;
  cacheLevel: (name: string, title: string, event: string, levels: string[]) => Formula;
} {
  const stall = `STALL_${end.toUpperCase()}`;
  const sum = (per: Per, events: string[], whole: string): number =>
    events.reduce((total, event) => total + per(stall + event, stall + whole), 0);
  return {
    part: (name, title, depth, of, events, whole = "") =>
      formula(`${end}_${name}_bound`, title, depth, of, (per) => sum(per, events, whole)),
    cacheLevel: (name, title, event, levels) =>
      formula(
        `${end}_cache_${name}_bound`,
        title,
        3,
        "cache stalls",
        (per) => sum(per, [event], "_MEMBOUND") / sum(per, levels, "_MEMBOUND"),
      ),
  };
}

function frontendParts(): Formula[] {
  const { part, cacheLevel } = partsOf("frontend");
  const levels = ["_L1I", "_MEM"];
  return [
    part("core", "Core", 1, "front end stalls", ["_CPUBOUND"]),
    part("core_flush", "Flushes", 2, "core stalls", ["_FLUSH"], "_CPUBOUND"),
    part("core_flow", "Branch prediction", 2, "core stalls", ["_FLOW"], "_CPUBOUND"),
    part("mem", "Memory", 1, "front end stalls", ["_MEMBOUND"]),
    part("mem_cache", "Caches", 2, "memory stalls", levels, "_MEMBOUND"),
    cacheLevel("l1i", "L1 misses", "_L1I", levels),
    cacheLevel("l2i", "L2 misses", "_MEM", levels),
    part("mem_tlb", "TLB", 2, "memory stalls", ["_TLB"], "_MEMBOUND"),
  ];
}

function backendParts(): Formula[] {
  const { part, cacheLevel } = partsOf("backend");
  const levels = ["_L1D", "_MEM"];
  return [
    part("core", "Core", 1, "back end stalls", ["_CPUBOUND"]),
    part("core_rename", "Renaming", 2, "core stalls", ["_RENAME"], "_CPUBOUND"),
    part("mem", "Memory", 1, "back end stalls", ["_MEMBOUND"]),
    part("mem_cache", "Caches", 2, "memory stalls", levels, "_MEMBOUND"),
    cacheLevel("l1d", "L1 misses", "_L1D", levels),
    cacheLevel("l2d", "L2 misses", "_MEM", levels),
    part("mem_tlb", "TLB", 2, "memory stalls", ["_TLB"], "_MEMBOUND"),
    part("mem_store", "Stores", 2, "memory stalls", ["_ST"], "_MEMBOUND"),
    part("busy", "Issue queues full", 1, "back end stalls", ["_BUSY"]),
  ];
}
