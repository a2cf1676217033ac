// The functions that are worth explaining, each with what limits its regions.

import type { Op } from "../../analysis/code";
import type { LimitedRegion } from "../../analysis/limits/limits";
import { givesWayToCalls } from "../../analysis/limits/region";
import type { ElfAddress } from "../../base/address";
import { groupBy } from "../../base/collections";
import { UserError } from "../../base/errors";
import type { ProfiledFunction } from "../../profile/module";
import type { Analyze } from "../open/analyses";
import type { AnalyzedFunction } from "../open/analyzedFunction";
import { type Charge, shareOfAll } from "./charges";

/** A sampled function, with its part of all samples. */
export interface HotFunction {
  subject: ProfiledFunction;
  charges: Charge[];
  share: number;
  /** Absent if it cannot be disassembled. */
  analyzed?: AnalyzedFunction;
}

/** Its `share` is of all samples. */
export type HotRegion = LimitedRegion & { hot: HotFunction };

/** Small parts add up, so functions with far less than an answer's share are looked at too. */
const LEAST_PART = 0.01;
const MAX_FUNCTIONS = 24;
/** A longer caller has work of its own, which inlining would not save. */
const MAX_CALLER_LENGTH = 60;

export async function hotFunctionsOf(charges: Charge[], analyze: Analyze): Promise<HotFunction[]> {
  const least = LEAST_PART * shareOfAll(charges);
  const hot: HotFunction[] = [...groupBy(charges, ({ leaf }) => leaf)]
    .map(([subject, own]) => ({ subject, charges: own, share: shareOfAll(own) }))
    .filter(({ share }) => share > 0 && share >= least)
    .sort((a, b) => b.share - a.share)
    .slice(0, MAX_FUNCTIONS);
  for (const each of hot) {
    const analyzed = await analyze(each.subject);
    each.analyzed = analyzed instanceof UserError ? undefined : analyzed;
  }
  return hot;
}

export function regionsOf(hot: HotFunction): HotRegion[] {
  const regions = hot.analyzed?.analysis.regions() ?? [];
  return regions.map((region) => ({ ...region, hot, share: region.share * hot.share }));
}

/** The one of `ops` that a place is in. Its address may be any byte of that. */
export function opAt(ops: Op[], { address = NaN as ElfAddress }: { address?: ElfAddress }): Op | undefined {
  return ops.find((op) => op.address <= address && address < op.address + op.instruction.size);
}

/** Whether a region does little besides its calls, so that its time would go with them. */
export function isJustCalling({ limit, ops }: HotRegion): boolean {
  return givesWayToCalls(limit) && ops.length <= MAX_CALLER_LENGTH;
}
