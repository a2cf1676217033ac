// What a comparison rests on: the two sides, and how a change is told from noise.

import { commandOf } from "../../compare/caveats";
import type { CodeChanges, Comparison } from "../../compare/comparison";
import { describeMachine } from "../../compare/machines";
import { FALSE_ALARM_RATE, isSignificant } from "../../compare/noise";
import { both, type ComparedRun } from "../../compare/sides";
import { sumBy } from "../../support/collections";
import { countOf, listSome } from "../../support/text";
import { note } from "../page/content";
import type { Paragraph, Section } from "../page/model";
import { functionTitle } from "./tables";

const HOW_TO_STATE = "state the machine's noise (--noise, or the asmheat.noise setting).";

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
export function doubts(comparison: Comparison, { isSameCode }: CodeChanges): Paragraph[] {
  const { sides, functions, caveats, drift } = comparison;
  if (drift.basis === "sameWork")
    return [
      note(
        `Both sides ran the same code with the same command, so up to ${drift.allowance + 1}× counts as noise.`,
      ),
    ];
  // With one run a side, nothing else tells of a busy machine.
  const isExplained = caveats.some(({ code }) => code.startsWith("different-"));
  if (isExplained || both(sides).every(({ length }) => length > 1)) return [];
  const moved = functions.filter((row) => isSignificant(row.change) && isSameCode.get(row));
  const text =
    `The cost of ${listSome(moved.map(functionTitle))} changed with the same instructions. ` +
    "Either the calls or the data changed, or the machine is noisy: record again to tell.";
  return moved.length > 0 ? [note(text)] : [];
}

function sideText(runs: ComparedRun[]): string {
  const [first] = runs;
  const samples = sumBy(runs, ({ profile }) => profile.mainEvent.samples);
  const host = first.profile.run?.manifest.host;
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
  const percent = (share: number): string =>
    `${Number((share * 100).toPrecision(basis === "given" ? 12 : 2))}%`;
  if (basis === "sameWork") {
    return (
      `Up to ${allowance + 1}× between two runs is put down to the machine. ` +
      `If their input or environment differed, ${HOW_TO_STATE}`
    );
  }
  const lead =
    `Sampling error, at a ${percent(FALSE_ALARM_RATE)} chance of a false alarm in a table, ` +
    `and ${percent(allowance)} between two runs`;
  if (basis === "busy") {
    return (
      `${lead}. Functions whose code is the same moved by unlike amounts, as on a busy machine, ` +
      `so such code is allowed ${percent(ofUnchanged)}. If they really did other work, ${HOW_TO_STATE}`
    );
  }
  if (both(sides).some(({ length }) => length > 1))
    return `${lead}, or the spread of the repeats where that is wider.`;
  return basis === "given"
    ? `${lead}, as stated.`
    : `${lead}, which is assumed: only repeats can measure it.`;
}
