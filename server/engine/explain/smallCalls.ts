// Answers for small functions, whose cost is mostly that of being called.

import type { Op } from "../../analysis/code";
import type { Range } from "../../api/explain";
import { groupBy, sumBy } from "../../base/collections";
import type { Candidate } from "./candidate";
import { calleesOf, heaviest } from "./charges";
import type { HotRegion } from "./hotFunctions";

/** `covers` are the regions whose time it explains. */
type CallsCandidate = Candidate & { covers: HotRegion[] };

/** In a function this short, the call and the return are much of the work. */
const SMALL_LENGTH = 20;
const INLINING_SAVING: Range = { low: 0.52, high: 0.88 };
/** After a wrong guess at a call's target, the time falls on this many instructions there. */
const REFILL_LENGTH = 2;
/** The part of the time that must fall on those. A call that is guessed rightly leaves more of it in the caller. */
const TELLING_REFILL_PART = 0.55;

/** There is one for each function that calls small ones. */
export function smallCallCandidates(regions: HotRegion[]): CallsCandidate[] {
  const byCaller = groupBy(
    regions.filter(isSmallFunction),
    ({ hot }) => heaviest(hot.charges, ({ site }) => site)[0].site?.host,
  );
  return [...byCaller].flatMap(([caller, callees]) => (caller ? (candidateFor(callees, regions) ?? []) : []));
}

/** Whether it is a whole function that is short, and in which nothing else was found. */
function isSmallFunction({ limit, at: { code } }: HotRegion): boolean {
  const length = code.ops.filter(({ effects }) => effects?.operation !== "nop").length;
  return limit.cause === "unknown" && code.loops.length === 0 && length <= SMALL_LENGTH;
}

function candidateFor(callees: HotRegion[], regions: HotRegion[]): CallsCandidate | undefined {
  const charges = callees.flatMap(({ hot }) => hot.charges);
  const atSite = heaviest(charges, ({ site }) => site);
  const [{ site }] = atSite;
  const address = site?.address;
  if (!site || address === undefined) return undefined;
  const isCall = (op: Op): boolean => op.address <= address && address < op.address + op.instruction.size;
  const caller = regions.find(({ hot, ops }) => hot.subject === site.host && ops.some(isCall));
  const isIndirect = caller !== undefined && caller.ops.find(isCall)?.instruction.target === undefined;
  const covers = [...new Set([...callees, ...(caller?.limit.cause === "unknown" ? [caller] : [])])];
  const common = { share: sumBy(covers, ({ share }) => share), place: site, covers };
  const [targets, part] = [calleesOf(atSite), sumBy(callees, refillShareOf) / common.share];
  if (isIndirect && targets.length > 1 && part >= TELLING_REFILL_PART)
    return { ...common, limit: { cause: "branch", shape: "indirect", part, targets }, certainty: "likely" };
  const instructions = Math.max(...callees.map(({ ops }) => ops.length));
  return {
    ...common,
    limit: { cause: "calls", callees: calleesOf(charges), instructions, isIndirect },
    certainty: "likely",
    saving: isIndirect ? undefined : INLINING_SAVING,
  };
}

function refillShareOf({ hot, ops }: HotRegion): number {
  const first = ops.filter(({ effects }) => effects?.operation !== "nop").at(REFILL_LENGTH - 1)?.index ?? 0;
  return hot.share * (hot.analyzed?.analysis.measured?.sampledShareOf(ops.slice(0, first + 1)) ?? 0);
}
