// The hazards that came and went between the shown runs.

import { type Finding, SKID_RULE } from "../../analysis/findings";
import type { ProfiledFunction } from "../../profile/module";
import { ownFrames, sourceOf } from "../../profile/sourceCost";
import type { SourceFile } from "../../read/locate/source/finder";
import type { Examination } from "../examination";
import type { FunctionChange } from "./functions";
import { isSignificant } from "./noise";
import { mapPair, type Pair } from "./sides";

/** A hot function, with the analysis of each of its parts. */
export interface Studied {
  row: FunctionChange;
  examinations: Pair<Examination[]>;
  isSameCode: boolean;
}

export interface PlacedFinding {
  finding: Finding;
  row: FunctionChange;
  subject: ProfiledFunction;
  place?: { name: string; line: number; file?: SourceFile };
  /** Of the whole program. */
  share: number;
}

export interface FindingChanges {
  came: PlacedFinding[];
  went: PlacedFinding[];
  /** As the new side has them. */
  stayed: PlacedFinding[];
}

/** Rules look only at hot code, so a finding with less than this comes and goes by chance. */
const MIN_SHARE = 0.02;

export function compareFindings(studied: Studied[], disabled: string[]): FindingChanges {
  const left = mapPair({ before: [], after: [] }, (_, side) => {
    const all = studied.flatMap(({ row, examinations }) =>
      examinations[side].flatMap((examination) => placeFindings(row, examination, disabled)),
    );
    return new Set(all.sort((a, b) => b.share - a.share));
  });
  const stayed: PlacedFinding[] = [];
  // Inlining moves a finding to another function, and an edit moves it to another line.
  const tests: ((a: PlacedFinding, b: PlacedFinding) => boolean)[] = [
    (a, b) => a.row === b.row && isSameLine(a, b),
    isSameLine,
    (a, b) => a.row === b.row,
  ];
  for (const isSame of tests) {
    for (const now of left.after) {
      const then = [...left.before].find((old) => old.finding.rule === now.finding.rule && isSame(old, now));
      if (!then) continue;
      left.before.delete(then);
      left.after.delete(now);
      stayed.push(now);
    }
  }
  const unchanged = studied.filter(({ row, isSameCode }) => isSameCode && !isSignificant(row.change));
  const matters = ({ row, share }: PlacedFinding): boolean =>
    share >= MIN_SHARE && !unchanged.some((each) => each.row === row);
  return { came: [...left.after].filter(matters), went: [...left.before].filter(matters), stayed };
}

function placeFindings(row: FunctionChange, examination: Examination, disabled: string[]): PlacedFinding[] {
  const { profile, subject, analysis, instructions } = examination;
  const whole = subject.cost.shareOf(profile.total, profile.mainEvent.index);
  // Skid is a fault of the measurement, and not of the code.
  return analysis.findings(profile.mainEvent, [SKID_RULE, ...disabled]).map((finding) => {
    const frame = ownFrames(instructions[finding.at.index].frames).at(0);
    const place = frame && { name: frame.file, line: frame.line, file: sourceOf(profile, subject, frame) };
    return { finding, row, subject, place, share: (finding.share ?? 0) * whole };
  });
}

function isSameLine(a: PlacedFinding, b: PlacedFinding): boolean {
  const [ours, theirs] = [a, b].map(({ place }) => place?.file?.lines()[place.line - 1]?.trim());
  return !!ours && ours === theirs;
}
