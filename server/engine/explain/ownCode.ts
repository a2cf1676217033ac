// Answers for the time in the user's own functions.

import type { Candidate } from "./candidate";
import { type HotFunction, type HotRegion, regionsOf } from "./hotFunctions";
import { smallCallCandidates } from "./smallCalls";

export function codeCandidates(hot: HotFunction[], threads: number): Candidate[] {
  const own = hot.filter(({ charges }) => charges[0].purpose === undefined);
  const regions = own.flatMap((each) => regionsOf(each, threads));
  const calls = smallCallCandidates(regions);
  const covered = new Set(calls.flatMap(({ covers }) => covers));
  return [
    ...calls,
    ...regions.filter((region) => !covered.has(region)).map(candidateOf),
    ...own.filter(({ analyzed }) => !analyzed).map(withoutCode),
  ];
}

function candidateOf({ limit, certainty, share, at, saving, hot }: HotRegion): Candidate {
  return { limit, certainty, share, saving, place: { host: hot.subject, address: at.address } };
}

function withoutCode({ subject, share }: HotFunction): Candidate {
  return {
    limit: { cause: "unknown", reason: "noCode" },
    certainty: "unsure",
    share,
    place: { host: subject },
  };
}
