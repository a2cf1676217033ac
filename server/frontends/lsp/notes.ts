// Findings as standard diagnostics, on a listing's rows and on the source lines that they came from.

import {
  type Diagnostic,
  type DiagnosticRelatedInformation,
  DiagnosticSeverity,
  type Location,
} from "vscode-languageserver/node";
import type { InstructionRef } from "../../api/analysis";
import type { RatedFinding } from "../../api/listing";
import { DIAGNOSTIC_SOURCE } from "../../api/requests/protocol";
import { groupBy } from "../../base/collections";
import { countOf, formatShare, printable } from "../../base/text";
import { cite, messageLines, wordsOf } from "../../report/findings/words";
import { likelihoodOf, type Mark, marksOf } from "../../report/listing/marks";
import type { ListingView } from "./listingView";

/** One end of a finding, at a place in a document. */
export interface Note {
  listing: ListingView;
  mark: Mark;
  location: Location;
  cost: RatedFinding["cost"];
  /** Between the ends of a skid flag, only one is drawn as a warning. */
  isMainEnd: boolean;
  /** The cheaper ones like it, from unrolled or inlined copies of its source line. */
  copies: Note[];
}

/** A listing whose rules have been run. */
export interface Reviewed {
  listing: ListingView;
  findings: RatedFinding[];
}

/** From this share of the program on, a finding is a warning. */
const WARNING_SHARE = 0.05;
const MAX_LINKS = 8;

export function listingNotes(reviewed: Reviewed): Note[] {
  return byCost(notesOf(reviewed, ({ at }) => reviewed.listing.locationOf(at)));
}

/** Each rule has at most one note on a line, but for skid, of which a line can be both a suspect and a culprit. */
export function sourceNotes(listings: Reviewed[]): Note[] {
  const notes = listings.flatMap((reviewed) =>
    notesOf(reviewed, (mark) => sourcePlaceOf(reviewed.listing, mark)),
  );
  const groups = groupBy(byCost(notes), ({ location, mark }) =>
    [placeKey(location), mark.finding.rule, mark.role].join(),
  );
  return [...groups.values()].map(([costliest, ...copies]) => ({ ...costliest, copies }));
}

export function diagnosticOf(note: Note): Diagnostic {
  const { mark, location, cost, isMainEnd, copies } = note;
  const isCostly = (cost?.share ?? 0) >= WARNING_SHARE && isMainEnd;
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

function notesOf({ listing, findings }: Reviewed, placeOf: (mark: Mark) => Location | undefined): Note[] {
  return findings.flatMap(({ finding, cost }) => {
    const placed = marksOf(finding).flatMap((mark) => {
      const location = placeOf(mark);
      return location ? [{ mark, location }] : [];
    });
    const isBlamed = placed.some(({ mark }) => isSureCulprit(mark));
    return placed.map(({ mark, location }) => {
      const isMainEnd = isBlamed ? isSureCulprit(mark) : mark.role !== "culprit";
      return { listing, mark, location, cost, isMainEnd, copies: [] };
    });
  });
}

/** The eye should go to the slow instruction, and not to the one after it, where the samples land. */
function isSureCulprit({ finding, at, role }: Mark): boolean {
  return role === "culprit" && finding.confidence === "high" && finding.related[0].index === at.index;
}

/** Without a cost, they keep the order that the analysis gave them. */
function byCost(notes: Note[]): Note[] {
  return notes.toSorted((a, b) => (b.cost?.share ?? 0) - (a.cost?.share ?? 0));
}

function sourcePlaceOf(listing: ListingView, { finding, at, role }: Mark): Location | undefined {
  // The compiler ties some instructions to no line. Those around a hazard stand in for them.
  const candidates = role === "hazard" ? [at, ...finding.related] : [at];
  const placed = candidates.find((candidate) => listing.ownFrameOf(candidate));
  const place = placed && listing.sourceOf(placed);
  const suspect = role === "culprit" ? listing.sourceOf(finding.at) : undefined;
  // Where both ends of a skid flag are on one line, the suspect's note says it all.
  return place && suspect && placeKey(place) === placeKey(suspect) ? undefined : place;
}

function placeKey({ uri, range }: Location): string {
  return `${uri}:${range.start.line}`;
}

/** The editor sorts problems by severity and place, so the rank has to show in the text. */
function costPrefix({ cost }: Note): string {
  return cost ? `[${formatShare(cost.share)} of ${cost.isTime ? "the program" : `all ${cost.event}`}] ` : "";
}

function culpritLines({ finding, at }: Mark): string[] {
  return [
    `${likelihoodOf(finding, at)} cause of the samples on ${cite(finding.at)}.`,
    wordsOf(finding).evidence,
  ];
}

/** Each instruction involved is linked in the listing and at its line. Those in the note's own kind of document come first. */
function linksOf(note: Note): DiagnosticRelatedInformation[] {
  const { listing, mark, location, copies } = note;
  const involved = involvedIn(mark).map(({ at, role }) => ({
    at,
    message: printable(`${role}: ${cite(at)}`),
  }));
  const rows = involved.map(({ at, message }) => ({ location: listing.locationOf(at), message }));
  const lines = involved.flatMap(({ at, message }) => {
    const line = listing.sourceOf(at);
    return line ? [{ location: line, message }] : [];
  });
  const repeats = copies.slice(0, MAX_LINKS).map((copy) => ({
    location: copy.listing.locationOf(copy.mark.at),
    message: printable(`Also: ${cite(copy.mark.at)}`),
  }));
  const links = location.uri === listing.uri ? [...rows, ...lines] : [...lines, ...rows, ...repeats];
  const seen = new Set([placeKey(location)]);
  return links.filter((link) => !seen.has(placeKey(link.location)) && seen.add(placeKey(link.location)));
}

/** The other end of a skid flag comes first. */
function involvedIn({ finding, at, role }: Mark): { at: InstructionRef; role: string }[] {
  const related = finding.related.slice(0, MAX_LINKS);
  const suspect = { at: finding.at, role: "Samples land on" };
  const asCulprit = (culprit: InstructionRef): { at: InstructionRef; role: string } => ({
    at: culprit,
    role: `${likelihoodOf(finding, culprit)} culprit`,
  });
  if (role === "culprit") return [suspect, asCulprit(at)];
  if (role === "suspect") return [...related.map(asCulprit), suspect];
  return [{ at, role: "Found at" }, ...related.map((other) => ({ at: other, role: "Involved" }))];
}
