// Findings as standard diagnostics, on a listing's rows and on the source lines that they came from.

import {
  type Diagnostic,
  type DiagnosticRelatedInformation,
  DiagnosticSeverity,
  type Location,
} from "vscode-languageserver/node";
import { cite } from "../../analysis/cite";
import type { Op } from "../../analysis/code";
import { causeOfEvent } from "../../analysis/evidence";
import { messageLines } from "../../analysis/findings";
import { DIAGNOSTIC_SOURCE } from "../../api/requests/protocol";
import { groupBy } from "../../base/collections";
import { countOf, formatShare, printable } from "../../base/text";
import { likelihoodOf, type Mark, marksOf } from "../../report/marks";
import type { ListingView } from "./listingView";

/** One end of a finding, at a place in a document. */
export interface Note {
  listing: ListingView;
  mark: Mark;
  location: Location;
  /** The finding's share of the whole program. Absent where there is no recording. */
  cost?: number;
  /** Of the ends of a skid flag, only one is drawn as a warning. */
  isMainEnd: boolean;
  /** The cheaper ones like it, from unrolled or inlined copies of its source line. */
  copies: Note[];
}

/** From this share of the program on, a finding is a warning. */
const WARNING_SHARE = 0.05;
const MAX_LINKS = 8;

export function listingNotes(listing: ListingView): Note[] {
  return byCost(notesOf(listing, ({ op }) => listing.locationOf(op)));
}

/** Each rule has at most one note on a line, but for skid, of which a line can be both a suspect and a culprit. */
export function sourceNotes(listings: ListingView[]): Note[] {
  const notes = listings.flatMap((listing) => notesOf(listing, (mark) => sourcePlaceOf(listing, mark)));
  const groups = groupBy(byCost(notes), ({ location, mark }) =>
    [placeKey(location), mark.finding.rule, mark.role].join(),
  );
  return [...groups.values()].map(([costliest, ...copies]) => ({ ...costliest, copies }));
}

export function diagnosticOf(note: Note): Diagnostic {
  const { mark, location, cost = 0, isMainEnd, copies } = note;
  const isCostly = cost >= WARNING_SHARE && isMainEnd;
  const [headline, ...details] = mark.role === "culprit" ? culpritLines(mark) : messageLines(mark.finding);
  const repeats =
    copies.length > 0
      ? [`This line has ${countOf(copies.length, "more instruction")} with such a finding.`]
      : [];
  return {
    range: location.range,
    severity: isCostly ? DiagnosticSeverity.Warning : DiagnosticSeverity.Information,
    source: DIAGNOSTIC_SOURCE,
    code: mark.finding.rule,
    message: [costPrefix(note) + headline, ...details, ...repeats].map(printable).join("\n"),
    relatedInformation: linksOf(note),
  };
}

function notesOf(listing: ListingView, placeOf: (mark: Mark) => Location | undefined): Note[] {
  const placed = marksOf(listing.findings()).flatMap((mark) => {
    const location = placeOf(mark);
    return location ? [{ mark, location }] : [];
  });
  const blamed = new Set(placed.filter(({ mark }) => isSureCulprit(mark)).map(({ mark }) => mark.finding));
  return placed.map(({ mark, location }) => ({
    listing,
    mark,
    location,
    cost: listing.programShareOf(mark.finding),
    isMainEnd: blamed.has(mark.finding) ? isSureCulprit(mark) : mark.role !== "culprit",
    copies: [],
  }));
}

/** The eye should go to the slow instruction, and not to the one after it, where the samples land. */
function isSureCulprit({ finding, op, role }: Mark): boolean {
  return role === "culprit" && finding.confidence === "high" && finding.related[0] === op;
}

/** Without a cost, they keep the order that the analysis gave them. */
function byCost(notes: Note[]): Note[] {
  return notes.toSorted((a, b) => (b.cost ?? 0) - (a.cost ?? 0));
}

function sourcePlaceOf(listing: ListingView, { finding, op, role }: Mark): Location | undefined {
  // The compiler ties some instructions to no line. Those around a hazard stand in for them.
  const candidates = role === "hazard" ? [op, ...finding.related] : [op];
  const placed = candidates.find((candidate) => listing.hasOwnLine(candidate));
  const place = placed && listing.sourceOf(placed);
  const suspect = role === "culprit" ? listing.sourceOf(finding.at) : undefined;
  // Where both ends of a skid flag are on one line, the suspect's note says it all.
  return place && suspect && placeKey(place) === placeKey(suspect) ? undefined : place;
}

function placeKey({ uri, range }: Location): string {
  return `${uri}:${range.start.line}`;
}

/** The editor sorts problems by severity and place, so the rank has to show in the text. */
function costPrefix({ listing, mark, cost }: Note): string {
  if (cost === undefined) return "";
  const event = listing.eventOf(mark.finding);
  const whole = causeOfEvent(event) === "time" ? "the program" : `all ${event.label}`;
  return `[${formatShare(cost)} of ${whole}] `;
}

function culpritLines({ finding, op }: Mark): string[] {
  return [`${likelihoodOf(finding, op)} cause of the samples on ${cite(finding.at)}.`, finding.evidence];
}

/** Each instruction involved is linked in the listing and at its line. Those in the note's own kind of document come first. */
function linksOf(note: Note): DiagnosticRelatedInformation[] {
  const { listing, mark, location, copies } = note;
  const involved = involvedIn(mark).map(({ op, role }) => ({
    op,
    message: printable(`${role}: ${cite(op)}`),
  }));
  const rows = involved.map(({ op, message }) => ({ location: listing.locationOf(op), message }));
  const lines = involved.flatMap(({ op, message }) => {
    const line = listing.sourceOf(op);
    return line ? [{ location: line, message }] : [];
  });
  const repeats = copies.slice(0, MAX_LINKS).map((copy) => ({
    location: copy.listing.locationOf(copy.mark.op),
    message: printable(`Also: ${cite(copy.mark.op)}`),
  }));
  const links = location.uri === listing.uri ? [...rows, ...lines] : [...lines, ...rows, ...repeats];
  const seen = new Set([placeKey(location)]);
  return links.filter((link) => !seen.has(placeKey(link.location)) && seen.add(placeKey(link.location)));
}

/** The other end of a skid flag comes first. */
function involvedIn({ finding, op, role }: Mark): { op: Op; role: string }[] {
  const related = finding.related.slice(0, MAX_LINKS);
  const suspect = { op: finding.at, role: "Samples land on" };
  const asCulprit = (culprit: Op): { op: Op; role: string } => ({
    op: culprit,
    role: `${likelihoodOf(finding, culprit)} culprit`,
  });
  if (role === "culprit") return [suspect, asCulprit(op)];
  if (role === "suspect") return [...related.map(asCulprit), suspect];
  return [{ op, role: "Found at" }, ...related.map((other) => ({ op: other, role: "Involved" }))];
}
