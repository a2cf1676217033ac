// Findings, ranked across functions by how much of the program they touch.

import { type Finding, fixesOf, SKID_RULE } from "../../analysis/findings";
import type { ProfileEvent } from "../../api/event";
import { maxBy, sumBy } from "../../base/collections";
import { orRefusal, unlessRefused, UserError } from "../../base/errors";
import { formatShare } from "../../base/text";
import type { Examination } from "../../engine/examination";
import { type SharedLine, sharingOf } from "../../engine/memory/sharing";
import type { Frame } from "../../model/frame";
import type { ProfiledFunction } from "../../profile/module";
import type { Profile } from "../../profile/profile";
import { ownFrames, sourceOf } from "../../profile/sourceCost";
import { note, prose, sourceSpan } from "../page/content";
import type { Block, Facts, Section, Span } from "../page/model";
import { addressSpan, type Basis, functionSpan, HOT_SHARE, hotFunctions } from "./basis";

interface Ranked {
  examination: Examination;
  finding: Finding;
  /** Of the program. */
  share: number;
}

const TITLE = "Costliest findings";
const FINDINGS_SHOWN = 3;

export async function costliestFindings(basis: Basis): Promise<Section> {
  const { profile } = basis;
  const event = costEventOf(profile);
  if (!profile.total.hasEnough(event.index)) return { title: TITLE, blocks: [] };
  const shareOf = ({ cost }: ProfiledFunction): number => cost.shareOf(profile.total, event.index);
  const hot = hotFunctions(profile, event);
  const refusals: Block[] = [];
  let best: Ranked[] = [];
  for (const subject of hot) {
    // A finding costs no more than its function, so the colder ones need not be analysed.
    if (shareOf(subject) <= (best.at(FINDINGS_SHOWN - 1)?.share ?? 0)) break;
    const study = await orRefusal(() => basis.study(subject));
    const refusal =
      study instanceof UserError ? study.message : study.examination.analysis.core.whyUnanalyzed;
    if (refusal) refusals.push(note([functionSpan(subject), `: ${refusal}`]));
    if (study instanceof UserError) continue;
    // Skid is a fault of the measurement, and no cost of the program's.
    const ranked = study.findings
      .filter(({ rule }) => rule !== SKID_RULE)
      .filter(({ at }) => mayBeOwn(study.examination.instructions[at.index].frames))
      .map((finding) => ({ ...study, finding, share: (finding.share ?? 0) * shareOf(subject) }));
    best = [...best, ...ranked].sort((a, b) => b.share - a.share).slice(0, FINDINGS_SHOWN);
  }
  const sharing = await contendedLines(basis);
  const found = best.flatMap(({ examination, finding, share }, rank) =>
    findingBlocks(
      examination,
      finding,
      `${rank + 1}.`,
      `${formatShare(share)} of the program's ${event.label}`,
      sharing,
    ),
  );
  const closing = note(closingNote(hot.length, best.length, event));
  return { title: TITLE, blocks: [...found, closing, ...refusals.slice(0, FINDINGS_SHOWN)] };
}

function closingNote(hot: number, found: number, event: ProfileEvent): string {
  const threshold = `${formatShare(HOT_SHARE, 0)} of ${event.label} or more`;
  if (hot === 0) return `No function whose code is at hand has ${threshold}, so none was examined.`;
  if (found === 0)
    return `No rule found anything in the functions that have ${threshold}, standard libraries aside.`;
  return "A share is the estimated cost of the code that a finding touches. It is not what the fix would save.";
}

/** The one that findings' shares are of. SPE counts operations, so with no clock beside it that is latency. */
function costEventOf({ mainEvent, heatEvents }: Profile): ProfileEvent {
  const latency = heatEvents.find(({ name, samples }) => name === "latency" && samples > 0);
  return (mainEvent.kind === "spe" && latency) || mainEvent;
}

export function findingBlocks(
  examination: Examination,
  finding: Finding,
  number: string,
  cost: string,
  sharing: SharedLine[],
): Block[] {
  const { subject } = examination;
  const { rule, at, summary, evidence } = finding;
  const address = addressSpan(subject, at.address);
  const rows = [
    {
      name: "Where",
      value: [
        { ...functionSpan(subject), link: address.link },
        " at ",
        address,
        ...sourceLine(examination, finding),
      ],
    },
    {
      name: "Touches",
      value: [
        { text: cost, style: "strong" as const },
        { text: ` · ${rule}`, style: "muted" as const },
      ],
    },
    { name: "Evidence", value: prose(evidence) },
    ...adviceRows(subject, finding, sharing),
  ];
  return [
    { kind: "subheading", text: [`${number} `, ...prose(summary)] },
    { kind: "facts", rows },
  ];
}

function sourceLine({ profile, subject, instructions }: Examination, { at }: Finding): (string | Span)[] {
  const { frames } = instructions[at.index];
  const frame = ownFrames(frames).at(0) ?? frames.at(0);
  if (!frame?.line) return [];
  const file = sourceOf(profile, subject, frame);
  return [", ", sourceSpan(frame.file, frame.line, file?.path)];
}

export async function contendedLines({ profile, task }: Basis): Promise<SharedLine[]> {
  return (await unlessRefused(() => sharingOf(profile, task)))?.lines ?? [];
}

/** A rule sees one function. Where most of a load's misses are other threads' doing, its advice would not help. */
function adviceRows(subject: ProfiledFunction, finding: Finding, lines: SharedLine[]): Facts["rows"] {
  const { rule, at } = finding;
  const peerHitsOn = ({ accesses }: SharedLine): number =>
    sumBy(accesses, ({ accessor, peerHits }) =>
      accessor.subject === subject && accessor.address === at.address ? peerHits : 0,
    );
  const misses =
    subject.sites.find(({ address }) => address === at.address)?.cost.spe?.misses("l1Miss").amount ??
    Infinity;
  const line = rule === "missing-load" && sumBy(lines, peerHitsOn) > misses / 2 && maxBy(lines, peerHitsOn);
  if (line) {
    const cause =
      `Most of its misses come from other cores' writes: ${line.kind} sharing of line ` +
      `${lines.indexOf(line) + 1} under "Contended cache lines". Prefetching will not help.`;
    return [{ name: "Cause", value: cause }];
  }
  return fixesOf(finding)
    .reverse()
    .map(({ name, text }) => ({ name, value: prose(text) }));
}

/** Nobody can act on a finding in the standard library or the runtime. Its listing still has it. */
function mayBeOwn(frames: Frame[]): boolean {
  return ownFrames(frames).length > 0 || frames.every(({ line }) => line === 0);
}
