// Answers for the time in the user's own functions.

import { groupBy, sumBy } from "../../base/collections";
import type { ProfiledFunction } from "../../profile/module";
import { appendCandidate } from "./appends";
import type { Candidate } from "./candidate";
import { type Charge, heaviest, shareOfAll } from "./charges";
import { entriesCandidate } from "./entries";
import { type HotFunction, type HotRegion, isJustCalling, opAt, regionsOf } from "./hotFunctions";
import { repeatedCallCandidate, smallCallCandidates } from "./smallCalls";

const MAX_CALLEES = 3;

/** `libraries` are the answers for what this code calls. With a `subject`, the functions that it calls count only if they are small. */
export function codeCandidates(
  hot: HotFunction[],
  libraries: Candidate[],
  subject?: ProfiledFunction,
): Candidate[] {
  const own = hot.filter(({ charges }) => charges[0].purpose === undefined);
  const regions = own.flatMap((each) => regionsOf(each));
  const small = smallCallCandidates(regions);
  const left = regions.filter((region) => !small.some(({ covers }) => covers.includes(region)));
  const often = [...groupBy(left, (region) => region.hot).values()].flatMap(
    (some) => repeatedCallCandidate(some) ?? entriesCandidate(some) ?? [],
  );
  const calls = [...small, ...often.filter(({ place }) => !subject || place?.host === subject)];
  const covered = new Set(calls.flatMap(({ covers }) => covers));
  const rest = [
    ...regions
      .filter((region) => !covered.has(region))
      .map((region) => costOfCalling(region, libraries) ?? appendCandidate(region) ?? candidateOf(region)),
    ...own.filter(({ analyzed }) => !analyzed).map(withoutCode),
  ];
  return [...calls, ...rest.filter(({ place }) => !subject || place?.host === subject)];
}

/** Where most of a function's time is in the large functions that it calls, the answer is to look there. */
export function inCallees(all: Charge[], explained: Candidate[], subject: ProfiledFunction): Candidate[] {
  const share = shareOfAll(all) - sumBy(explained, (candidate) => candidate.share);
  const further = all.filter(({ leaf, site, purpose }) => (purpose ? site?.host : leaf) !== subject);
  if (further.length === 0 || share < shareOfAll(all) / 2 || shareOfAll(further) < share / 2) return [];
  const byCallee = groupBy(further, ({ leaf, site, purpose }) => (purpose && site ? site.host : leaf).title);
  const callees = [...byCallee].sort(([, a], [, b]) => shareOfAll(b) - shareOfAll(a)).map(([name]) => name);
  const limit = { cause: "unknown", reason: "callees", callees: callees.slice(0, MAX_CALLEES) } as const;
  const place = heaviest(further, ({ entry }) => entry)[0].entry ?? { host: subject };
  return [{ limit, certainty: "measured", share: Math.min(share, shareOfAll(further)), place }];
}

/** A routine of a few instructions costs its caller as much as it takes itself, so that time is part of the same answer. */
function costOfCalling(region: HotRegion, libraries: Candidate[]): Candidate | undefined {
  const isTiny = ({ limit }: Candidate): boolean =>
    limit.cause === "build" || (limit.cause === "library" && limit.family === "character");
  const called = libraries
    .filter(isTiny)
    .find(({ place }) => place?.host === region.hot.subject && opAt(region.ops, place));
  return called && isJustCalling(region) ? { ...called, share: region.share } : undefined;
}

function candidateOf({ limit, certainty, share, at, saving, pace, hot }: HotRegion): Candidate {
  return { limit, certainty, share, saving, pace, place: { host: hot.subject, address: at.address } };
}

function withoutCode({ subject, share }: HotFunction): Candidate {
  return {
    limit: { cause: "unknown", reason: "noCode" },
    certainty: "unsure",
    share,
    place: { host: subject },
  };
}
