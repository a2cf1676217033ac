// What a comparison rests on: the two sides, and how a change is told from noise.

import { both, type ComparedSide, type ComparisonReport } from "../../api/comparison";
import { FALSE_ALARM_RATE } from "../../api/constants";
import { countOf, formatPercent } from "../../base/text";
import type { Section } from "../page/model";

export function basisSection(report: ComparisonReport): Section {
  const rows = [
    { name: "Before", value: sideText(report.sides.before) },
    { name: "After", value: sideText(report.sides.after) },
    { name: "Noise", value: noiseText(report) },
  ];
  return { title: "What was compared", blocks: [{ kind: "facts", rows }] };
}

function sideText({ runs, command, host, machine, samples, event }: ComparedSide): string {
  const repeats = runs.length > 1 ? ` and ${countOf(runs.length - 1, "repeat")}, averaged` : "";
  return [runs[0].label + repeats, command, host, machine, `${countOf(samples, "sample")} of ${event}`]
    .filter(Boolean)
    .join(" · ");
}

function noiseText({ labels, noise: { basis, allowance, ofUnchanged } }: ComparisonReport): string {
  const lead =
    `Sampling error, at a ${formatPercent(FALSE_ALARM_RATE)} chance of a false alarm in a table, ` +
    `and ${formatPercent(allowance)} between two runs`;
  if (ofUnchanged > allowance) {
    const doubt = formatPercent(Number(ofUnchanged.toPrecision(2)));
    const code = basis === "overloaded" ? "a function" : "code that is the same";
    return `${lead}. A change of up to ${doubt} in ${code} is called "cannot tell".`;
  }
  if (both(labels).some(({ length }) => length > 1))
    return `${lead}, or the spread of the repeats where that is wider.`;
  return basis === "given"
    ? `${lead}, as stated.`
    : `${lead}, which is assumed: only repeats can measure it. If you know it, give --noise or set asmheat.noise.`;
}
