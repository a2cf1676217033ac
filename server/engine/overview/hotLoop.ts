// The one loop that the overview shows: that of the first answer, or else the hottest of the hottest function.

import type { Answer } from "../../api/explain";
import type { FunctionListing } from "../../api/listing";
import type { HotLoop } from "../../api/overview";
import type { View } from "../../api/profile";
import { maxBy } from "../../base/collections";
import { unlessRefused } from "../../base/errors";
import type { Listings } from "../functions/listings";
import { hotFunctions } from "../functions/top";
import type { OpenProfile } from "../open/openProfile";

/** Undefined if that function has no loop with samples, or too few samples to tell. */
export async function hotLoopOf(
  open: OpenProfile,
  listings: Listings,
  view: View,
  answers: Answer[],
): Promise<HotLoop | undefined> {
  const event = open.eventOf(view);
  const { function: host, at } = answers.find((answer) => answer.at) ?? {};
  const subject = host ? open.handles.function(host.id) : hotFunctions(open.profile, event).at(0);
  if (!subject?.cost.hasEnough(event.index)) return undefined;
  const listing = await unlessRefused(() => listings.of(subject, view));
  const loop = listing && ((at && loopAround(listing, at.index)) ?? hottestLoop(listing));
  return listing && loop !== undefined ? { listing, loop } : undefined;
}

function loopAround({ analysis: { loops } }: FunctionListing, index: number): number | undefined {
  const around = [...loops.keys()].filter(
    (loop) => loops[loop].first.index <= index && index <= loops[loop].last.index,
  );
  return maxBy(around, (loop) => loops[loop].depth);
}

function hottestLoop({ analysis: { loops }, code, profile }: FunctionListing): number | undefined {
  const costOf = (loop: number): number => code.loops[loop].counts.periods[profile.event.index];
  return maxBy(
    [...loops.keys()].filter((loop) => loops[loop].isInnermost && costOf(loop) > 0),
    costOf,
  );
}
