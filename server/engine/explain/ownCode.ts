// Answers for the time in the user's own functions: a build with no optimisation, small calls, and each hot region.

import { type LimitedRegion, limitsOf } from "../../analysis/limits/limits";
import { isUnoptimised } from "../../analysis/limits/unoptimised";
import type { Range } from "../../api/explain";
import { groupBy, sumBy } from "../../base/collections";
import { UserError } from "../../base/errors";
import type { ProfiledFunction, ProfiledModule } from "../../profile/module";
import type { Analyze } from "../open/analyses";
import type { AnalyzedFunction } from "../open/analyzedFunction";
import { type Candidate, LEAST_SHARE } from "./candidate";
import { calleesOf, type Charge, heaviest, shareOfAll } from "./charges";

/** A sampled function, with its part of all samples. */
export interface HotFunction {
  subject: ProfiledFunction;
  charges: Charge[];
  share: number;
  /** Absent if it cannot be disassembled. */
  analyzed?: AnalyzedFunction;
}

/** Small functions add up, so those with far less than an answer's share are looked at too. */
const LEAST_FUNCTION_SHARE = 0.01;
const MAX_FUNCTIONS = 24;
/** In a function this short, the call and the return are much of the work. */
const SMALL_FUNCTION_LENGTH = 20;
const SAVINGS: Record<"optimising" | "inlining", Range> = {
  optimising: { low: 0.7, high: 0.92 },
  inlining: { low: 0.35, high: 0.8 },
};

/** `whole` is the share of all that is being explained. */
export async function hotFunctionsOf(
  charges: Charge[],
  analyze: Analyze,
  whole: number,
): Promise<HotFunction[]> {
  const hot: HotFunction[] = [...groupBy(charges, ({ leaf }) => leaf)]
    .map(([subject, own]) => ({ subject, charges: own, share: shareOfAll(own) }))
    .filter(({ share }) => share > 0 && share >= LEAST_FUNCTION_SHARE * whole)
    .sort((a, b) => b.share - a.share)
    .slice(0, MAX_FUNCTIONS);
  // A template from a header is built with the user's flags, and so tells of them too.
  const isWorthIt = ({ subject, charges }: HotFunction): boolean =>
    charges[0].purpose === undefined || charges.some(({ site }) => site?.host.module === subject.module);
  for (const each of hot.filter(isWorthIt)) {
    const analyzed = await analyze(each.subject);
    each.analyzed = analyzed instanceof UserError ? undefined : analyzed;
  }
  return hot;
}

/** In such a build no other answer about the code holds, since optimising changes all of it. */
export function unoptimisedBuild(
  hot: HotFunction[],
  charges: Charge[],
): (Candidate & { modules: Set<ProfiledModule> }) | undefined {
  const known = hot.filter(({ analyzed }) => analyzed);
  const slow = known.filter(({ analyzed }) => analyzed && isUnoptimised(analyzed.analysis.code));
  const shareOf = (some: HotFunction[]): number => sumBy(some, ({ share }) => share);
  if (shareOf(slow) <= LEAST_SHARE * shareOf(hot) || shareOf(slow) < shareOf(known) / 2) return undefined;
  const modules = new Set(slow.map(({ subject }) => subject.module));
  const inBuild = charges.filter(({ leaf }) => modules.has(leaf.module));
  const [{ purpose, leaf, site }] = heaviest(inBuild, (charge) =>
    charge.purpose ? charge.site : charge.leaf,
  );
  return {
    limit: { cause: "build", kind: "unoptimised" },
    certainty: "likely",
    share: shareOfAll(inBuild),
    place: (purpose && site) ?? { host: leaf },
    saving: SAVINGS.optimising,
    modules,
  };
}

export function codeCandidates(hot: HotFunction[], threads: number): Candidate[] {
  const own = hot.filter(({ charges }) => charges[0].purpose === undefined);
  const regions = own.flatMap((each) => regionsOf(each, threads));
  const small = regions.filter(isSmallFunction);
  const calls = [
    ...groupBy(small, ({ hot }) => heaviest(hot.charges, ({ site }) => site)[0].site?.host),
  ].flatMap(([caller, callees]) => (caller ? smallCalls(callees, regions) : []));
  const taken = new Set(calls.flatMap(({ covers }) => covers));
  const withoutCode = own.filter(({ analyzed }) => !analyzed);
  return [
    ...calls,
    ...regions
      .filter((region) => !taken.has(region))
      .map(({ limit, certainty, share, at, saving, hot }) => ({
        limit,
        certainty,
        share,
        saving,
        place: { host: hot.subject, address: at.address },
      })),
    ...withoutCode.map(({ subject, share }): Candidate => ({
      limit: { cause: "unknown", reason: "noCode" },
      certainty: "unsure",
      share,
      place: { host: subject },
    })),
  ];
}

/** Its `share` is of all samples. */
type HotRegion = LimitedRegion & { hot: HotFunction };

function regionsOf(hot: HotFunction, threads: number): HotRegion[] {
  const regions = hot.analyzed ? limitsOf(hot.analyzed.analysis, threads, LEAST_FUNCTION_SHARE) : [];
  return regions.map((region) => ({ ...region, hot, share: region.share * hot.share }));
}

/** Whether it is a whole function that is short, and in which nothing else was found. */
function isSmallFunction({ limit, at: { code } }: HotRegion): boolean {
  const length = code.ops.filter(({ effects }) => effects?.operation !== "nop").length;
  return limit.cause === "unknown" && code.loops.length === 0 && length <= SMALL_FUNCTION_LENGTH;
}

/** The small functions that one function calls, together with the region that makes the costliest call. */
function smallCalls(callees: HotRegion[], regions: HotRegion[]): (Candidate & { covers: HotRegion[] })[] {
  const charges = callees.flatMap(({ hot }) => hot.charges);
  const [{ site }] = heaviest(charges, (charge) => charge.site);
  const address = site?.address;
  if (!site || address === undefined) return [];
  const isCall = ({ address: start, instruction }: HotRegion["at"]): boolean =>
    start <= address && address < start + instruction.size;
  const caller = regions.find(({ hot, ops }) => hot.subject === site.host && ops.some(isCall));
  const isIndirect = caller !== undefined && caller.ops.find(isCall)?.instruction.target === undefined;
  const covers = [...new Set([...callees, ...(caller?.limit.cause === "unknown" ? [caller] : [])])];
  const instructions = Math.max(...callees.map(({ ops }) => ops.length));
  return [
    {
      limit: { cause: "calls", callees: calleesOf(charges), instructions, isIndirect },
      certainty: "likely",
      share: sumBy(covers, ({ share }) => share),
      place: site,
      saving: isIndirect ? undefined : SAVINGS.inlining,
      covers,
    },
  ];
}
