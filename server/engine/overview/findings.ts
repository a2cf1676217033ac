// Findings, placed in the source and ranked across functions by how much of the program they touch.

import { conclusionsOf } from "../../analysis/conclusions";
import { type Finding, SKID_RULE } from "../../api/analysis";
import type { Answer } from "../../api/explain";
import type { SharedLine } from "../../api/memory";
import type { CostliestFindings, PlacedFinding } from "../../api/overview";
import type { View } from "../../api/profile";
import { hasSameCause } from "../../api/sameCause";
import { maxBy, sumBy } from "../../base/collections";
import { UserError } from "../../base/errors";
import type { Frame } from "../../model/frame";
import { costEventOf } from "../../profile/events";
import { ownFrames } from "../../profile/sourceCost";
import { hotFunctions } from "../functions/top";
import type { Analyze } from "../open/analyses";
import type { AnalyzedFunction } from "../open/analyzedFunction";
import type { Handles } from "../open/handles";
import type { OpenProfile } from "../open/openProfile";

const MAX_FINDINGS = 3;

/** It leaves out what the `answers` say. `lines` are the contended cache lines. Undefined if the samples are too few. */
export async function costliestFindings(
  open: OpenProfile,
  view: View,
  analyze: Analyze,
  { answers, lines }: { answers: Answer[]; lines: SharedLine[] },
): Promise<CostliestFindings | undefined> {
  const { profile, handles } = open;
  const event = costEventOf(profile);
  if (!profile.total.hasEnough(event.index)) return undefined;
  const hot = hotFunctions(profile, event);
  const refusals: CostliestFindings["refusals"] = [];
  let best: CostliestFindings["findings"] = [];
  for (const subject of hot) {
    const whole = subject.cost.shareOf(profile.total, event.index);
    // A finding costs no more than its function, so the colder ones need not be analysed.
    if (whole <= (best.at(MAX_FINDINGS - 1)?.share ?? 0)) break;
    const analyzed = await analyze(subject);
    const refusal = analyzed instanceof UserError ? analyzed.message : analyzed.analysis.core.whyUnanalyzed;
    if (refusal) refusals.push({ function: handles.ref(subject), refusal });
    if (analyzed instanceof UserError) continue;
    // Skid is a fault of the measurement, and no cost of the program's.
    const ranked = conclusionsOf(analyzed.analysis, event, [SKID_RULE, ...view.disabledRules])
      .findings.filter(({ at }) => mayBeOwn(analyzed.instructions[at.index].frames))
      .map((finding) => ({
        ...placeFinding(handles, analyzed, finding, lines),
        share: (finding.share ?? 0) * whole,
      }))
      .filter((placed) => !isSaid(placed, answers));
    best = [...best, ...ranked].sort((a, b) => b.share - a.share).slice(0, MAX_FINDINGS);
  }
  return {
    event: event.label,
    findings: best,
    hotFunctions: hot.length,
    refusals: refusals.slice(0, MAX_FINDINGS),
  };
}

export function placeFinding(
  handles: Handles,
  analyzed: AnalyzedFunction,
  finding: Finding,
  lines: SharedLine[],
): PlacedFinding {
  const { frames, cost } = analyzed.instructions[finding.at.index];
  const frame = ownFrames(frames).at(0) ?? frames.at(0);
  const placed = {
    function: handles.ref(analyzed.subject),
    finding,
    line: frame?.line ? handles.lineOf(analyzed.subject, frame) : undefined,
  };
  const misses = finding.rule === "missing-load" ? cost.spe?.misses("l1Miss").amount : undefined;
  return {
    ...placed,
    contendedLine: misses === undefined ? undefined : causeOfMisses(placed, misses, lines),
  };
}

/** A rule sees one function, and so cannot know that most of a load's misses are other threads' doing. */
function causeOfMisses(
  placed: PlacedFinding,
  misses: number,
  lines: SharedLine[],
): PlacedFinding["contendedLine"] {
  const peerHitsOn = ({ accesses }: SharedLine): number =>
    sumBy(accesses, ({ accessor, peerHits }) =>
      accessor.function?.id === placed.function.id && accessor.address === placed.finding.at.address
        ? peerHits
        : 0,
    );
  const line = sumBy(lines, peerHitsOn) > misses / 2 ? maxBy(lines, peerHitsOn) : undefined;
  return line && { rank: lines.indexOf(line), kind: line.kind };
}

function isSaid({ function: { id }, finding, contendedLine }: PlacedFinding, answers: Answer[]): boolean {
  const isPlain = finding.limit?.isNamed === true && !contendedLine;
  return isPlain && answers.some((answer) => hasSameCause(answer, id, finding));
}

/** Nobody can act on a finding in the standard library or the runtime. Its listing still has it. */
function mayBeOwn(frames: Frame[]): boolean {
  return ownFrames(frames).length > 0 || frames.every(({ line }) => line === 0);
}
