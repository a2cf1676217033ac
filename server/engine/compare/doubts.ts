// What may overturn the verdict of a comparison, and so belongs beside it.

import { both, isSignificant, leadOf } from "../../api/comparison";
import { formatPercent, listSome } from "../../base/text";
import type { CodeChanges, Comparison } from "./comparison";
import type { Focus } from "./focus";
import { functionTitle } from "./functions";
import { hasRepeats } from "./sides";
import { ownWallOf } from "./times";

const BUSY =
  "The machine was busy, so the verdict leaves out the time that the program waited for a CPU. That time is an estimate.";
export const HOW_TO_TELL =
  'To find out, record each side several times, in turns, and compare them all: "asmheat diff A1 A2 A3 --to B1 B2 B3".';

export function doubtsAbout(comparison: Comparison, code: CodeChanges, focus?: Focus): string[] {
  if (comparison.totals.cuts.length > 0) return [];
  const ofSingleRuns = hasRepeats(comparison.sides) ? [] : singleRunDoubts(comparison, code, focus);
  const ofLoad = comparison.totals.times.unqueued && !focus ? [BUSY] : [];
  return [...(focus ? [] : unseen(comparison)), ...ofLoad, ...ofSingleRuns];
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
    drift.basis === "overloaded" &&
      "A run waited for a CPU for longer than it ran. Such a machine also changes the time on the CPU.",
    lead.verdict === "noise" &&
      drift.basis !== "given" &&
      `Single runs cannot tell a change of under ${formatPercent(drift.allowance)} from noise.`,
  ].filter(Boolean);
  return found.length > 0 ? [`${found.join(" ")} ${HOW_TO_TELL}`] : [];
}
