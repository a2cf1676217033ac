// The answer for a build with no optimisation. No other answer about its code holds, since optimising changes all of it.

import type { Cause, Range } from "../../api/explain";
import { sumBy } from "../../base/collections";
import type { ProfiledModule } from "../../profile/module";
import { type Candidate, LEAST_SHARE } from "./candidate";
import { type Charge, heaviest, shareOfAll } from "./charges";
import { type HotFunction, regionsOf } from "./hotFunctions";
import { isInRuntime } from "./routines";

/** Plain loops gain less than code whose time is mostly in iterators, containers and other templates, which inlining removes. */
const SAVINGS: Record<"plain" | "templates", Range> = {
  plain: { low: 0.5, high: 0.86 },
  templates: { low: 0.885, high: 0.97 },
};
/** An optimiser does little about these, so with this part of the time in them it has no gain that we can tell. */
const STALLS: Cause[] = ["divider", "memory", "contention", "branch"];
const MOST_STALLED = 0.2;

export function unoptimisedBuild(
  hot: HotFunction[],
  charges: Charge[],
): (Candidate & { modules: Set<ProfiledModule> }) | undefined {
  const shareOf = (some: HotFunction[]): number => sumBy(some, ({ share }) => share);
  // The system's libraries are optimised, though some of their maths keeps much on the stack.
  const slow = hot.filter(
    ({ subject, analyzed }) => !isInRuntime(subject) && analyzed?.analysis.isUnoptimised(),
  );
  const modules = new Set(slow.map(({ subject }) => subject.module));
  const built = hot.filter(({ subject }) => modules.has(subject.module));
  if (shareOf(slow) <= LEAST_SHARE * shareOf(hot) || shareOf(slow) < shareOf(built) / 2) return undefined;
  const inBuild = charges.filter(({ leaf }) => modules.has(leaf.module));
  const [{ purpose, leaf, site }] = heaviest(inBuild, (charge) =>
    charge.purpose ? charge.site : charge.leaf,
  );
  const stalls = built.flatMap((each) => regionsOf(each)).filter(({ limit }) => STALLS.includes(limit.cause));
  const stalled = sumBy(stalls, ({ share }) => share);
  const isOfTemplates = shareOfAll(inBuild.filter((charge) => charge.purpose)) > shareOfAll(inBuild) / 2;
  return {
    limit: { cause: "build", kind: "unoptimised" },
    certainty: "likely",
    share: shareOfAll(inBuild),
    place: (purpose && site) ?? { host: leaf },
    saving:
      stalled < MOST_STALLED * shareOf(built) ? SAVINGS[isOfTemplates ? "templates" : "plain"] : undefined,
    modules,
  };
}
