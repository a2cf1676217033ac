// Answers for small functions, whose cost is mostly that of being called.

import type { Code, Op } from "../../analysis/code";
import { neverReturns } from "../../analysis/flow/noReturn";
import { REFILL_LENGTH } from "../../analysis/limits/branches";
import { givesWayToCalls } from "../../analysis/limits/region";
import type { Range } from "../../api/explain";
import { groupBy, sumBy } from "../../base/collections";
import type { ProfiledFunction } from "../../profile/module";
import type { Candidate } from "./candidate";
import { calleesOf, type Charge, heaviest, shareOfAll } from "./charges";
import { type HotRegion, isJustCalling, opAt } from "./hotFunctions";
import { ownLineAt } from "./places";
import type { StackFrame } from "../../profile/stacks/frames";

/** `covers` are the regions whose time it explains. */
type CallsCandidate = Candidate & { covers: HotRegion[] };

/** In a function this short, the call and the return are much of the work. */
const SMALL_LENGTH = 20;
/** Its longest body, its fewest places in one caller, and the part of its time from which a place counts. */
const REPEATED = { length: 48, places: 3, leastPart: 0.02 };
const INLINING_SAVING: Range = { low: 0.56, high: 0.885 };
/** The part of the time that must fall on a callee's first instructions. A call that is guessed rightly leaves more of it in the caller. */
const TELLING_REFILL_PART = 0.55;

/** There is one for each function that calls small ones, with the part of their time that it causes. */
export function smallCallCandidates(regions: HotRegion[]): CallsCandidate[] {
  const small = new Map(regions.filter(isSmallFunction).map((region) => [region.hot.subject, region]));
  const charges = [...small.values()].flatMap(({ hot }) => hot.charges);
  return [...groupBy(charges, ({ site }) => site?.host).values()].flatMap(
    (own) => candidateFor(own, small, regions) ?? [],
  );
}

/** `regions` are those of one function. It is too long for a call to cost much, but its copies in one caller could share their work. */
export function repeatedCallCandidate(regions: HotRegion[]): CallsCandidate | undefined {
  const [{ hot, limit, at }] = regions;
  const { code } = at;
  const instructions = givesWayToCalls(limit) && code.loops.length === 0 ? lengthOf(code) : Infinity;
  if (instructions > REPEATED.length || code.ops.some(isUsualCall)) return undefined;
  const inCaller = heaviest(hot.charges, ({ site }) => site?.host);
  const [share, [{ site, isCallback }]] = [shareOfAll(inCaller), heaviest(inCaller, ({ site }) => site)];
  const sites = [...groupBy(inCaller, (charge) => charge.site).values()];
  const places = sites.filter((own) => shareOfAll(own) >= REPEATED.leastPart * share).length;
  if (!site || isCallback || places < REPEATED.places || share < hot.share / 2) return undefined;
  return {
    limit: { cause: "calls", kind: "repeated", callees: calleesOf(inCaller), instructions, places },
    certainty: "likely",
    share,
    place: site,
    covers: regions,
  };
}

function isUsualCall({ callsOut, instruction }: Op): boolean {
  return callsOut && !neverReturns(instruction.destination?.name);
}

/** Whether it is a whole function that is short, and in which nothing else was found. */
function isSmallFunction({ limit, at: { code } }: HotRegion): boolean {
  return givesWayToCalls(limit) && code.loops.length === 0 && lengthOf(code) <= SMALL_LENGTH;
}

/** It leaves out padding, and the blocks that panic or grow Go's stack. */
function lengthOf({ blocks }: Code): number {
  const usual = blocks.filter(
    ({ ops }) => !ops.some(({ instruction }) => neverReturns(instruction.destination?.name)),
  );
  const reached = usual.filter(({ isEntry, predecessors }) => predecessors.length > 0 || isEntry);
  return reached.flatMap(({ ops }) => ops).filter(({ effects }) => effects?.operation !== "nop").length;
}

function candidateFor(
  charges: Charge[],
  small: Map<ProfiledFunction, HotRegion>,
  regions: HotRegion[],
): CallsCandidate | undefined {
  const atSite = heaviest(charges, ({ site }) => site);
  const [{ site, leaf, isCallback }] = atSite;
  if (site?.address === undefined) return undefined;
  const caller = regions.find(({ hot, ops }) => hot.subject === site.host && opAt(ops, site));
  const isIndirect = caller !== undefined && opAt(caller.ops, site)?.instruction.target === undefined;
  const callees = [...new Set(charges.flatMap((charge) => small.get(charge.leaf) ?? []))];
  // A caller that is small itself is charged to its own caller.
  const around = caller && isJustCalling(caller) && !small.has(site.host) ? [caller] : [];
  const share = shareOfAll(charges) + sumBy(around, (region) => region.share);
  const common = {
    share,
    place: site,
    pace: caller?.pace,
    covers: [...callees, ...around],
    certainty: "likely" as const,
  };
  const targets = calleesOf(atSite);
  const part = sumBy(atSite, (charge) => charge.share * refillPartOf(small.get(charge.leaf))) / share;
  if (isIndirect && targets.length > 1 && part >= TELLING_REFILL_PART)
    return { ...common, limit: { cause: "branch", shape: "indirect", part, targets } };
  const kind =
    leaf === site.host ? "recursive" : isIndirect || isCallback ? "indirect" : directKindOf(site, leaf);
  const instructions = Math.max(...callees.map(({ at }) => lengthOf(at.code)));
  return {
    ...common,
    limit: { cause: "calls", callees: calleesOf(charges), instructions, kind },
    saving: kind === "recursive" || isCallback ? undefined : INLINING_SAVING,
  };
}

function directKindOf({ host, address }: StackFrame, callee: ProfiledFunction): "direct" | "visible" {
  const file = ownLineAt(host, address)?.file;
  return file && file === ownLineAt(callee, callee.routine?.start)?.file ? "visible" : "direct";
}

function refillPartOf(callee: HotRegion | undefined): number {
  const ops = callee?.ops ?? [];
  const last = ops.filter(({ effects }) => effects?.operation !== "nop").at(REFILL_LENGTH - 1)?.index ?? 0;
  return callee?.hot.analyzed?.analysis.measured?.sampledShareOf(ops.slice(0, last + 1)) ?? 0;
}
