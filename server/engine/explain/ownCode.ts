// Answers for the time in the user's own functions.

import type { ProfiledFunction } from "../../profile/module";
import type { Candidate } from "./candidate";
import { type HotFunction, type HotRegion, regionsOf } from "./hotFunctions";
import { smallCallCandidates } from "./smallCalls";

/** With a `subject`, the functions that it calls count only if they are small. */
export function codeCandidates(hot: HotFunction[], subject?: ProfiledFunction): Candidate[] {
  const own = hot.filter(({ charges }) => charges[0].purpose === undefined);
  const regions = own.flatMap((each) => regionsOf(each));
  const calls = smallCallCandidates(regions);
  const covered = new Set(calls.flatMap(({ covers }) => covers));
  const rest = [
    ...regions.filter((region) => !covered.has(region)).map(candidateOf),
    ...own.filter(({ analyzed }) => !analyzed).map(withoutCode),
  ];
  return [...calls, ...rest.filter(({ place }) => !subject || place?.host === subject)];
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
