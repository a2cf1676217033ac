// Answers and findings as standard diagnostics, with links to the instructions and lines involved.

import {
  type Diagnostic,
  type DiagnosticRelatedInformation,
  DiagnosticSeverity,
  Range,
} from "vscode-languageserver";
import type { InstructionRef } from "../../api/analysis";
import type { Answer, Cause } from "../../api/explain";
import { DIAGNOSTIC_SOURCE } from "../../api/requests/protocol";
import { groupBy } from "../../base/collections";
import { countOf, formatShare, printable, splitLines } from "../../base/text";
import { answerFacts, shareText } from "../../report/briefAnswers";
import { cite, fixesOf, messageLines, wordsOf } from "../../report/findings/words";
import { isFile } from "./editorFiles";
import type { ListingView } from "./listingView";
import { type ListedFinding, type Note, placeKey, shareOfNote } from "./notes";

/** From this share of the program on, an entry is a warning. */
const WARNING_SHARE = 0.05;
const MAX_LINKS = 8;
/** These are what false sharing looks like to one function. */
const SHARING_CAUSES: (Cause | undefined)[] = ["contention", "memory"];

/** `ofSharing` are the same document's entries for false sharing. Each knows more than an answer on its line. */
export function diagnosticsOf(notes: Note[], ofSharing: Diagnostic[]): Diagnostic[] {
  const isCovered = ({ answer, location }: Note): boolean =>
    SHARING_CAUSES.includes(answer?.answer.limit.cause) &&
    ofSharing.some(({ range }) => range.start.line === location.range.start.line);
  return [...notes.filter((note) => !isCovered(note)).map(diagnosticOf), ...ofSharing];
}

function diagnosticOf(note: Note): Diagnostic {
  const {
    location: { uri, range },
    answer,
    findings,
  } = note;
  const isCostly = (shareOfNote(note) ?? 0) >= WARNING_SHARE;
  const lines = answer ? answerLines(answer.answer, findings) : findingLines(findings);
  return {
    range: answer && isFile(uri) ? firstWordOf(range, answer.shown.editor.textOf(uri)) : range,
    severity: isCostly ? DiagnosticSeverity.Warning : DiagnosticSeverity.Information,
    source: DIAGNOSTIC_SOURCE,
    code: answer ? answer.answer.limit.cause : findings[0].finding.rule,
    message: lines.map(printable).join("\n"),
    relatedInformation: linksOf(note),
    data: answer && [...new Set(findings.map(({ finding }) => finding.rule))],
  };
}

/** A hover on a diagnostic shows its plain text. The rest of the line is left to the answer's own hover. */
function firstWordOf({ start }: Range, text: string): Range {
  const [word] = /^\S*/.exec(splitLines(text).at(start.line)?.slice(start.character) ?? "") ?? [""];
  return Range.create(start, { line: start.line, character: start.character + word.length });
}

/** The editor sorts problems by severity and place, so the rank has to show in the text. */
function answerLines(answer: Answer, folded: ListedFinding[]): string[] {
  const [why, ...others] = answerFacts(answer);
  const rules = [...groupBy(folded, ({ finding }) => finding.rule)].flatMap(([rule, [{ finding }]]) => {
    const isSaid = finding.limit?.isNamed === true && others.some(({ name }) => name === "Fix");
    const fixes = isSaid ? [] : fixesOf(finding).map(({ name, text }) => `  ${name}: ${text}`);
    return [`${rule}: ${wordsOf(finding).summary}`, ...fixes];
  });
  return [
    `[${shareText(answer)}] ${why.text}`,
    ...others.map(({ name, text }) => `${name}: ${text}`),
    ...rules,
  ];
}

function findingLines([{ finding, share, listing }, ...copies]: ListedFinding[]): string[] {
  const [headline, ...details] = messageLines(finding);
  const { mainEvent } = listing.listing.profile;
  const whole = ["cycles", "timer"].includes(mainEvent.kind) ? "the program" : `all ${mainEvent.label}`;
  const repeats = countOf(copies.length, "more instruction");
  return [
    (share === undefined ? "" : `[${formatShare(share)} of ${whole}] `) + headline,
    ...details,
    ...(copies.length > 0 ? [`This line has ${repeats} with such a finding.`] : []),
  ];
}

/** Each instruction involved is linked in the listing and at its line. Those in the note's own kind of document come first. */
function linksOf(note: Note): DiagnosticRelatedInformation[] {
  const involved = involvedIn(note).map((each) => ({
    ...each,
    message: printable(`${each.role}: ${cite(each.at)}`),
  }));
  const rows = involved.map(({ listing, at, message }) => ({ location: listing.locationOf(at), message }));
  const lines = involved.flatMap(({ listing, at, message }) => {
    const location = listing.sourceOf(at);
    return location ? { location, message } : [];
  });
  const links = note.location.uri === rows.at(0)?.location.uri ? [...rows, ...lines] : [...lines, ...rows];
  const seen = new Set([placeKey(note.location)]);
  return links.filter((link) => !seen.has(placeKey(link.location)) && seen.add(placeKey(link.location)));
}

function involvedIn({
  answer: listed,
  findings,
}: Note): { listing: ListingView; at: InstructionRef; role: string }[] {
  const others = findings
    .slice(listed ? 0 : 1, MAX_LINKS)
    .map(({ listing, finding }) => ({ listing, at: finding.at, role: "Also" }));
  if (listed) {
    const {
      listing,
      answer: { at },
    } = listed;
    return [...(listing && at ? [{ listing, at, role: "Found at" }] : []), ...others];
  }
  const [{ listing, finding }] = findings;
  const related = finding.related.slice(0, MAX_LINKS).map((at) => ({ listing, at, role: "Involved" }));
  return [{ listing, at: finding.at, role: "Found at" }, ...related, ...others];
}
