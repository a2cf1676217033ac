// The hazards that came and went between the shown runs.

import { conclusionsOf } from "../../analysis/conclusions";
import { type Finding, SKID_RULE } from "../../api/analysis";
import { isSignificant, mapPair, type Pair } from "../../api/comparison";
import type { ProfiledFunction } from "../../profile/module";
import { ownFrames, sourceOf } from "../../profile/sourceCost";
import type { SourceFile } from "../../read/locate/source/finder";
import type { AnalyzedFunction } from "../open/analyzedFunction";
import type { PairedFunction } from "./functions";

/** A hot function, with the analysis of each of its parts. */
export interface HotFunction {
  row: PairedFunction;
  analyzed: Pair<AnalyzedFunction[]>;
  isSameCode: boolean;
}

export interface SideFinding {
  finding: Finding;
  row: PairedFunction;
  subject: ProfiledFunction;
  place?: { name: string; line: number; file?: SourceFile };
  /** The finding's share of the whole program. */
  share: number;
}

export interface FindingChanges {
  came: SideFinding[];
  went: SideFinding[];
  /** As the new side has them. */
  stayed: SideFinding[];
}

/** Rules look only at hot code, so a finding with less than this comes and goes by chance. */
const MIN_SHARE = 0.02;

export function compareFindings(hot: HotFunction[], disabled: string[]): FindingChanges {
  const left = mapPair({ before: [], after: [] }, (_, side) => {
    const all = hot.flatMap(({ row, analyzed }) =>
      analyzed[side].flatMap((each) => placeFindings(row, each, disabled)),
    );
    return new Set(all.sort((a, b) => b.share - a.share));
  });
  const stayed: SideFinding[] = [];
  // Inlining moves a finding to another function, and an edit moves it to another line.
  const tests: ((a: SideFinding, b: SideFinding) => boolean)[] = [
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
  const unchanged = hot.filter(({ row, isSameCode }) => isSameCode && !isSignificant(row.change));
  const matters = ({ row, share }: SideFinding): boolean =>
    share >= MIN_SHARE && !unchanged.some((each) => each.row === row);
  return { came: [...left.after].filter(matters), went: [...left.before].filter(matters), stayed };
}

function placeFindings(row: PairedFunction, analyzed: AnalyzedFunction, disabled: string[]): SideFinding[] {
  const { profile, subject, analysis, instructions } = analyzed;
  const whole = subject.cost.shareOf(profile.total, profile.mainEvent.index);
  // Skid is a fault of the measurement, and not of the code.
  return conclusionsOf(analysis, profile.mainEvent, [SKID_RULE, ...disabled]).findings.map((finding) => {
    const frame = ownFrames(instructions[finding.at.index].frames).at(0);
    const place = frame && { name: frame.file, line: frame.line, file: sourceOf(profile, subject, frame) };
    return { finding, row, subject, place, share: (finding.share ?? 0) * whole };
  });
}

function isSameLine(a: SideFinding, b: SideFinding): boolean {
  const [ours, theirs] = [a, b].map(({ place }) => place?.file?.lines()[place.line - 1]?.trim());
  return !!ours && ours === theirs;
}
