// Chooses the entries of the Problems view. One cause is one entry: at the user's line, or else in an open listing.

import type { Location } from "vscode-languageserver";
import { type Finding, withoutSkid } from "../../api/analysis";
import { shareOf } from "../../api/counts";
import type { Answer } from "../../api/explain";
import { HOT_SHARE } from "../../api/overview";
import { hasSameCause } from "../../api/sameCause";
import { groupBy } from "../../base/collections";
import { unlessRefused } from "../../base/errors";
import type { ListingView } from "./listingView";
import type { ProfileView } from "./profileView";

export interface ListedAnswer {
  shown: ProfileView;
  answer: Answer;
  /** Absent if the answer is in no function with code. */
  listing?: ListingView;
}

export interface ListedFinding {
  listing: ListingView;
  finding: Finding;
  /** The part of the whole program that it touches. Absent where there is no recording. */
  share?: number;
}

/** `findings` are costliest first. They are folded into the answer, or else are one rule's on one line. */
export interface Note {
  location: Location;
  answer?: ListedAnswer;
  findings: ListedFinding[];
}

export async function answersOfProgram(shown: ProfileView, signal: AbortSignal): Promise<ListedAnswer[]> {
  const listed: ListedAnswer[] = [];
  for (const answer of await shown.session.answers(shown.view, { signal })) {
    const host = answer.at && answer.function;
    listed.push({ shown, answer, listing: host && (await unlessRefused(() => shown.listingOf(host))) });
  }
  return listed;
}

/** Costliest first. `open` are the listings that have a tab, and `hot` those of the hot functions. */
export function notesOf(ofProgram: ListedAnswer[], open: ListingView[], hot: ListingView[]): Note[] {
  const listings = [...new Set([...open, ...hot])];
  const answers = entriesAmong([...ofProgram, ...listings.flatMap(answersIn)], open);
  const causes = byPlace(
    answers,
    (listed) => placeOfAnswer(listed, open),
    ({ answer }) => answer.limit.cause,
  );
  const findings = listings.flatMap(findingsIn).sort((a, b) => (b.share ?? 0) - (a.share ?? 0));
  const byCause = groupBy(findings, (listed) =>
    causes.find(({ same }) => same.some((one) => speaksFor(one, listed))),
  );
  const rules = byPlace(
    byCause.get(undefined) ?? [],
    (listed) => placeOfFinding(listed, open),
    ({ finding }) => finding.rule,
  );
  const notes: Note[] = [
    ...causes.map((cause) => ({
      location: cause.location,
      answer: cause.same[0],
      findings: byCause.get(cause) ?? [],
    })),
    ...rules.map(({ location, same }) => ({ location, findings: same })),
  ];
  return notes.sort((a, b) => (shareOfNote(b) ?? 0) - (shareOfNote(a) ?? 0));
}

export function shareOfNote({ answer, findings }: Note): number | undefined {
  return answer ? answer.answer.share : findings[0].share;
}

export function placeKey({ uri, range }: Location): string {
  return `${uri}:${range.start.line}`;
}

/** A lesser answer counts only while its listing is open. Every function of a build with no optimisation says the same. */
function entriesAmong(answers: ListedAnswer[], open: ListingView[]): ListedAnswer[] {
  const [, ...repeats] = answers.filter(
    ({ answer: { limit } }) => limit.cause === "build" && limit.kind === "unoptimised",
  );
  return answers
    .filter((listed) => listed.answer.limit.cause !== "unknown" && !repeats.includes(listed))
    .filter(({ answer, listing }) => answer.share >= HOT_SHARE || (listing && open.includes(listing)));
}

/** Groups what has one code on one line. What has no place is left out. */
function byPlace<T>(
  items: T[],
  placeOf: (item: T) => Location | undefined,
  codeOf: (item: T) => string,
): { location: Location; same: T[] }[] {
  const placed = items.flatMap((item) => {
    const location = placeOf(item);
    return location ? { item, location } : [];
  });
  const groups = groupBy(placed, ({ item, location }) => `${placeKey(location)} ${codeOf(item)}`);
  return [...groups.values()].map((group) => ({
    location: group[0].location,
    same: group.map(({ item }) => item),
  }));
}

function speaksFor({ shown, answer }: ListedAnswer, { listing, finding }: ListedFinding): boolean {
  return shown === listing.shown && hasSameCause(answer, listing.id, finding);
}

function answersIn(listing: ListingView): ListedAnswer[] {
  return listing.listing.answers.map((answer) => ({ shown: listing.shown, answer, listing }));
}

function findingsIn(listing: ListingView): ListedFinding[] {
  const { analysis, code, profile } = listing.listing;
  return withoutSkid(analysis.findings).map((finding) => ({
    listing,
    finding,
    share: finding.share && finding.share * shareOf(code.counts, profile.total, profile.mainEvent.index),
  }));
}

function placeOfAnswer({ shown, answer, listing }: ListedAnswer, open: ListingView[]): Location | undefined {
  const isOpen = listing && open.includes(listing) && answer.function?.id === listing.id;
  return shown.sourceOf(answer) ?? (isOpen && answer.at ? listing.locationOf(answer.at) : undefined);
}

function placeOfFinding({ listing, finding }: ListedFinding, open: ListingView[]): Location | undefined {
  // The compiler ties some instructions to no line. Those around a hazard stand in for them.
  const placed = [finding.at, ...finding.related].find((candidate) => listing.ownFrameOf(candidate));
  return (
    (placed && listing.sourceOf(placed)) ??
    (open.includes(listing) ? listing.locationOf(finding.at) : undefined)
  );
}
