// What a comparison rests on: the two sides, and how a change is told from noise.

import { FALSE_ALARM_RATE } from "../../api/constants";
import { sumBy } from "../../base/collections";
import { countOf, listSome } from "../../base/text";
import { commandOf } from "../../engine/compare/caveats";
import type { CodeChanges, Comparison } from "../../engine/compare/comparison";
import { leadOf } from "../../engine/compare/figure";
import type { Focus } from "../../engine/compare/focus";
import { describeMachine } from "../../engine/compare/machines";
import { isSignificant } from "../../engine/compare/noise";
import { both, type ComparedRun, hasRepeats } from "../../engine/compare/sides";
import { ownWallOf } from "../../engine/compare/times";
import { runOf } from "../../measure/runs/openProfile";
import { note } from "../page/content";
import type { Paragraph, Section } from "../page/model";
import { functionTitle } from "./tables";

const BUSY =
  "The machine was busy, so the verdict leaves out the time that the program waited for a CPU. That time is an estimate.";
export const HOW_TO_TELL =
  'To find out, record each side several times, in turns, and compare them all: "asmheat diff A1 A2 A3 --to B1 B2 B3".';

export function basisSection(comparison: Comparison): Section {
  const { before, after } = comparison.sides;
  const rows = [
    { name: "Before", value: sideText(before) },
    { name: "After", value: sideText(after) },
    { name: "Noise", value: noiseText(comparison) },
  ];
  return { title: "What was compared", blocks: [{ kind: "facts", rows }] };
}

/** What may overturn the verdict, and so belongs beside it. */
export function doubts(comparison: Comparison, code: CodeChanges, focus?: Focus): Paragraph[] {
  if (comparison.totals.cuts.length > 0) return [];
  const ofSingleRuns = hasRepeats(comparison.sides) ? [] : singleRunDoubts(comparison, code, focus);
  const ofLoad = comparison.totals.times.unqueued && !focus ? [BUSY] : [];
  return [...(focus ? [] : unseen(comparison)), ...ofLoad, ...ofSingleRuns].map(note);
}

/** What a recording holds no trace of, unless asmheat noted it at the time. */
function unseen({ totals: { times }, sides, measure }: Comparison): string[] {
  const hasKernel = both(measure.gauges).every((gauges) =>
    gauges.every(({ excludesKernel }) => !excludesKernel),
  );
  const hasEndings = both(sides).every((runs) =>
    runs.every(({ profile }) => profile.run ?? profile.outcome.ending),
  );
  const lacking = [
    !times.wall && "how long the program slept",
    !times.wall && !times.cpu && !hasKernel && "its time in the kernel",
    !hasEndings && "whether the program finished its work",
  ].filter(Boolean);
  return lacking.length > 0
    ? [`Not every recording tells ${lacking.join(", or ")}. One by "asmheat record" does.`]
    : [];
}

function singleRunDoubts(
  comparison: Comparison,
  { isSameCode }: CodeChanges,
  focus: Focus | undefined,
): string[] {
  const {
    functions,
    caveats,
    drift,
    deciding,
    totals: { times },
  } = comparison;
  const isExplained = caveats.some(({ code }) => code.startsWith("different-"));
  const moved = isExplained
    ? []
    : functions.filter((row) => isSignificant(row.change) && isSameCode.get(row));
  const lead = focus?.change ?? leadOf(deciding).change;
  const wall = ownWallOf(times);
  const isWaiting =
    wall && times.cpu && wall.change.verdict !== "noise" && times.cpu.change.verdict === "noise";
  const isDoubtful = [lead, ...functions.map(({ change }) => change)].some(
    ({ verdict }) => verdict === "unknown",
  );
  const found = [
    isWaiting &&
      !focus &&
      !times.unqueued &&
      "The wall time changed and the CPU time did not: either the program waits or runs in parallel differently, or the machine's load changed.",
    moved.length > 0 &&
      `The cost of ${listSome(moved.map(functionTitle))} changed with the same instructions: either the calls or the data changed, or the machine is noisy.`,
    isDoubtful &&
      drift.basis === "sameWork" &&
      "No code or argument is known to differ, so either an input changed or the machine's speed did.",
    isDoubtful &&
      drift.basis === "busy" &&
      "Functions whose code is the same moved by unlike amounts, as they do on a busy machine or with another input.",
    lead.verdict === "noise" &&
      drift.basis !== "given" &&
      `Single runs cannot tell a change of under ${percent(drift.allowance)} from noise.`,
  ].filter(Boolean);
  return found.length > 0 ? [`${found.join(" ")} ${HOW_TO_TELL}`] : [];
}

function sideText(runs: ComparedRun[]): string {
  const [first] = runs;
  const samples = sumBy(runs, ({ profile }) => profile.mainEvent.samples);
  const host = runOf(first.profile)?.manifest.host;
  return [
    first.label + (runs.length > 1 ? ` and ${countOf(runs.length - 1, "repeat")}, averaged` : ""),
    commandOf(first),
    host !== first.profile.recording.setup?.hostName && host,
    describeMachine(first.profile),
    `${countOf(samples, "sample")} of ${first.profile.mainEvent.label}`,
  ]
    .filter(Boolean)
    .join(" · ");
}

function noiseText({ sides, drift: { basis, allowance, ofUnchanged } }: Comparison): string {
  const lead =
    `Sampling error, at a ${percent(FALSE_ALARM_RATE)} chance of a false alarm in a table, ` +
    `and ${percent(allowance)} between two runs`;
  if (ofUnchanged > allowance) {
    const doubt = percent(Number(ofUnchanged.toPrecision(2)));
    return `${lead}. A change of up to ${doubt} in code that is the same is called "cannot tell".`;
  }
  if (both(sides).some(({ length }) => length > 1))
    return `${lead}, or the spread of the repeats where that is wider.`;
  return basis === "given"
    ? `${lead}, as stated.`
    : `${lead}, which is assumed: only repeats can measure it. If you know it, give --noise or set asmheat.noise.`;
}

function percent(share: number): string {
  return `${Number((share * 100).toPrecision(12))}%`;
}
