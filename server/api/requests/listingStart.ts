// Where a listing opens in an editor: with its answer in view, and the cursor on the hottest instruction if that is near.

import { maxBy } from "../../base/collections";
import type { ListedInstruction, Listing } from "./protocol";

export interface Aim {
  address?: string;
  /** The lines of a function that was inlined here. An answer in them comes before `address`. */
  within?: { uri: string; first: number; last: number };
}

export interface ListingStart {
  cursor: number;
  /** Where there is an answer, the line to scroll to the top. Notifications cover the lower half of a pane after a run. */
  top?: number;
}

/** An answer and an instruction within this many lines fit in a low pane together. */
const NEAR_LINES = 16;
/** With the editor's own margin, this shows the head of a short loop. */
const LINES_ABOVE = 4;

export function startOf(listing: Listing, aim: Aim): ListingStart | undefined {
  const { instructions } = listing;
  const sampled = instructions.filter(({ share }) => share > 0);
  const start =
    instructions.find(({ address }) => address === aim.address) ?? maxBy(sampled, ({ share }) => share);
  const answer = answerFor(listing, aim);
  if (!answer) return start && { cursor: start.line };
  const isNear =
    start && Math.max(start.line, answer.lastLine) - Math.min(start.line, answer.line) <= NEAR_LINES;
  const cursor = isNear ? start.line : answer.line;
  const top = Math.max(
    Math.min(cursor, answer.line) - LINES_ABOVE,
    Math.max(cursor, answer.lastLine) - NEAR_LINES,
    0,
  );
  return { cursor, top };
}

/** A link to an instruction leads to that alone. */
function answerFor(listing: Listing, { address, within }: Aim): ListedInstruction | undefined {
  const answers = listing.answers.map((index) => listing.instructions[index]);
  if (!within) return address === undefined ? answers.at(0) : undefined;
  return answers.find(({ chain }) =>
    listing.chains[chain].some(
      ({ uri, line }) => uri === within.uri && within.first <= line && line <= within.last,
    ),
  );
}
