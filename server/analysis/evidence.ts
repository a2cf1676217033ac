// What a recording measured in one function, in the terms that skid and the rules ask in.

import type { ProfileEvent } from "../api/event";
import type { BranchHistory } from "../model/branchHistory";
import type { Cost } from "../model/cost";
import type { Footprint, MeasuredLoop, RegisterFindings } from "../model/registerFindings";

/** What makes an event count. "work" is anything that flows on steadily, such as retired instructions. */
export type Cause = "time" | "cacheMiss" | "tlbMiss" | "branchMiss" | "access" | "fetch" | "work";

export interface Evidence {
  /** The events that were recorded. */
  events: ProfileEvent[];
  /** The counts and sums within SPE records. */
  speEvents: ProfileEvent[];
  /** SPE was recorded with no filter and no gaps, so its records count how often each instruction ran. */
  samplesAllOperations?: boolean;
  /** The event that best stands for time. */
  mainEvent: ProfileEvent;
  /** There is one for each instruction. */
  costs: Cost[];
  total: Cost;
  /** Those of the main event's samples in this function, if it has branch records. */
  branchHistories?: BranchHistory[];
  /** Absent unless registers were sampled. The keys are the addresses of accesses, and of loops' headers. */
  registers?: { footprints: Map<number, Footprint>; loops: Map<number, MeasuredLoop> } & Pick<
    RegisterFindings,
    "caches" | "hertz"
  >;
}

/** A rough figure, for weighing misses against a timer where the clock was not measured. */
const USUAL_HERTZ = 3e9;

/** These match perf's generic names, Arm's names and codes, and Intel's and AMD's names. The first match wins. */
const CAUSES: [Cause, RegExp][] = [
  ["branchMiss", /br(anch)?[-_.].*mis|^r0*(10|22)\b/],
  ["fetch", /icache|l[12]i[-_]|itlb|i[-_]tlb|frontend|^r0*(1|2|23|35)\b/],
  ["time", /stall|cycle|clock|^r0*(11|24)\b/],
  ["tlbMiss", /tlb.*(miss|refill|walk)|^r0*(5|2d|34)\b/],
  [
    "cacheMiss",
    /miss|refill|fills?\b|cache-references|l2d_cache|ll_cache|remote_access|^r0*(3|17|2a|37|42)\b/,
  ],
  ["access", /loads|stores|mem[-_]|l1d_cache|\b(ld|st|ldst)_|^r0*(4|13)\b/],
];

export function causeOfEvent({ kind, name }: ProfileEvent): Cause {
  if (kind === "cycles" || kind === "timer") return "time";
  // `armv8_pmuv3_0/event=0x3/` is `r3` by another name.
  const plain = name.toLowerCase().replace(/^.*\/(event|config)=0x/, "r");
  return CAUSES.find(([, pattern]) => pattern.test(plain))?.[0] ?? "work";
}

export function countsInstructions({ name }: ProfileEvent): boolean {
  return /(^|\/)(instructions|inst_retired(\.any)?)($|[:/])/i.test(name);
}

/** Undefined where the recording has no measure of time. */
export function cyclesIn(
  { mainEvent: { kind, index }, registers }: Evidence,
  cost: Cost,
): number | undefined {
  if (kind !== "cycles" && kind !== "timer") return undefined;
  return cost.periods[index] * (kind === "timer" ? (registers?.hertz ?? USUAL_HERTZ) / 1e9 : 1);
}
