// How far a profile can be trusted: its samples, its losses, its symbols and its skid.

import { conclusionsOf } from "../../analysis/conclusions";
import { SKID_RULE } from "../../api/analysis";
import type { ProfileEvent } from "../../api/event";
import type { Trust } from "../../api/overview";
import { type View, withoutHeadlines } from "../../api/profile";
import { sumBy } from "../../base/collections";
import { UserError } from "../../base/errors";
import type { Problem } from "../../base/problem";
import type { Profile } from "../../profile/profile";
import { hotFunctions } from "../functions/top";
import type { Analyze } from "../open/analyses";
import type { OpenProfile } from "../open/openProfile";

/** With these, a share is good to about three points. */
const PLENTY_OF_SAMPLES = 1000;
const NORMAL_QUANTILE_95 = 1.96;
const NOTABLE_UNNAMED_SHARE = 0.05;
const LOSSES = [
  ...[
    "lost-samples",
    "throttled",
    "truncated",
    "unfinished",
    "damaged-samples",
    "misaligned-samples",
    "size-cap",
  ],
  ...["spe-collisions", "spe-truncated", "spe-damaged"],
];

/** Problems come to light as binaries are read, so this is best made last. */
export async function trustOf(open: OpenProfile, view: View, analyze: Analyze): Promise<Trust> {
  const { profile, handles } = open;
  const event = open.eventOf(view);
  const subject = hotFunctions(profile, event).at(0);
  const analyzed = subject && (await analyze(subject));
  const hottest = analyzed instanceof UserError ? undefined : analyzed;
  const conclusions = hottest && conclusionsOf(hottest.analysis, event, view.disabledRules);
  const problems = [...profile.problems, ...(hottest?.problems ?? [])];
  const isLoss = ({ code }: Problem): boolean => LOSSES.includes(code);
  return {
    samples: samplesOf(profile, event),
    losses: problems.filter(isLoss),
    unnamed: unnamedIn(profile, event),
    skid: hottest && {
      function: handles.ref(hottest.subject),
      summary: conclusions?.skid,
      flag: conclusions?.findings.find(({ rule, related }) => rule === SKID_RULE && related.length > 0),
    },
    problems: withoutHeadlines(problems, open.info(event).headlines).filter(
      (problem) => !isLoss(problem) && problem.code !== "narrowed",
    ),
  };
}

function samplesOf({ total }: Profile, { samples, index }: ProfileEvent): Trust["samples"] {
  if (!total.hasEnough(index)) return { verdict: samples === 0 ? "none" : "tooFew" };
  // A share's standard error is largest at one half.
  const margin = (100 * NORMAL_QUANTILE_95 * 0.5) / Math.sqrt(samples);
  return { verdict: samples >= PLENTY_OF_SAMPLES ? "enough" : "few", margin };
}

function unnamedIn(profile: Profile, event: ProfileEvent): Trust["unnamed"] {
  const unnamed = profile
    .functions(event)
    .filter(({ name, cost }) => name === null && cost.samples[event.index] > 0);
  if (unnamed.length === 0) return undefined;
  const share = sumBy(unnamed, ({ cost }) => cost.shareOf(profile.total, event.index));
  return {
    share,
    modules: [...new Set(unnamed.map(({ module }) => module.name))],
    isNotable: share >= NOTABLE_UNNAMED_SHARE,
  };
}
