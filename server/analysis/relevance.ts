// Keeps the findings that bear on what limits their region. One that saves an issue slot in a loop that waits for
// memory is true, and no help.

import { type Finding, SKID_RULE } from "../api/analysis";
import { isManaged } from "../api/language";
import { groupBy } from "../base/collections";
import type { Analysis } from "./analysis";
import type { Rule } from "./hazards/rule";
import { RULES } from "./hazards/rules";
import type { LimitedRegion } from "./limits/limits";
import { blamesNothing } from "./limits/region";
import { refOf } from "./ref";

/** Where no instruction is found at fault, a finding must itself touch this part of its region's time. */
const TELLING_PART = 0.35;

/** The other rules are about a compiler's choice of instructions, in which the user of a JIT compiler has no say. */
const MENDED_IN_SOURCE = new Set<string>([
  SKID_RULE,
  "pointer-chase",
  "missing-load",
  "unpredictable-branch",
  "loop-carried-chain",
  "divider-pressure",
]);

const RULES_BY_ID = new Map<string, Rule>(RULES.map((rule) => [rule.id, rule]));

/** `all` are costliest first. With no measure of time there is no limit, and all stay. So do skid flags. */
export function relevantFindings(analysis: Analysis, all: Finding[]): Finding[] {
  const findings = isManaged(analysis.code.language)
    ? all.filter(({ rule }) => MENDED_IN_SOURCE.has(rule))
    : all;
  const hazards = findings.filter(({ rule }) => rule !== SKID_RULE);
  const regions = hazards.length > 0 ? analysis.limits() : undefined;
  if (!regions) return findings;
  const byLoop = new Map(regions.map((region) => [region.ops[0].block.loop, region]));
  const byRegion = groupBy(hazards, ({ at }) => byLoop.get(analysis.code.ops[at.index].block.loop));
  const kept = new Map([...byRegion].flatMap(([region, own]) => (region ? keptIn(region, own) : [])));
  return findings.flatMap((finding) => (finding.rule === SKID_RULE ? finding : (kept.get(finding) ?? [])));
}

/** Pairs each finding that stays with what it becomes. Those that only name the limit become one, the costliest. */
function keptIn(region: LimitedRegion, findings: Finding[]): [Finding, Finding][] {
  const bearing = findings.filter((finding) => bearsOn(finding, region));
  const [named, ...repeats] = bearing.filter(({ rule }) => RULES_BY_ID.get(rule)?.namesLimit);
  return bearing
    .filter((finding) => !repeats.includes(finding))
    .map((finding) => {
      const isNamed = finding === named;
      const limit = { cause: region.limit.cause, at: refOf(region.at), isNamed };
      const involved = [...finding.related, ...(isNamed ? repeats.map(({ at }) => at) : [])];
      const related = [...new Map(involved.map((ref) => [ref.index, ref])).values()];
      return [finding, { ...finding, related, limit }];
    });
}

function bearsOn({ rule, share = 0 }: Finding, { limit, share: whole }: LimitedRegion): boolean {
  const isVague = blamesNothing(limit);
  const isListed = RULES_BY_ID.get(rule)?.bearsOn.includes(isVague ? "unknown" : limit.cause) ?? false;
  return isListed && (!isVague || share >= TELLING_PART * whole);
}
