// `diff`: two runs compared, and a gate for CI.

import { DEFAULT_ALLOWANCE } from "../../api/constants";
import { UserError } from "../../base/errors";
import { printable } from "../../base/text";
import { isSameFunction } from "../../engine/compare/calls";
import { Comparison } from "../../engine/compare/comparison";
import { leftOutProblems } from "../../engine/compare/counters";
import { leadOf } from "../../engine/compare/figure";
import { type Gate, gateOf, type GateOutcome, type Subjects } from "../../engine/compare/gate";
import { isSampled } from "../../engine/compare/measure";
import { both, mapPair, type MeasuredRun, type Pair, type Sides } from "../../engine/compare/sides";
import {
  isTotal,
  subjectsOfCalls,
  subjectsOfFunction,
  subjectsOfRecordings,
  subjectsOfTotals,
} from "../../engine/compare/subjects";
import { compareTotals, type Totals } from "../../engine/compare/totals";
import { gateReasons, gateText } from "../../report/comparison/gate";
import { comparisonJson, gateJson, totalsJson } from "../../report/comparison/json";
import { withJoinedPanes } from "../../report/comparison/listings";
import { totalsSections } from "../../report/comparison/results";
import { comparisonSections, DEFAULT_ROWS } from "../../report/comparison/sections";
import { functionTitle } from "../../report/comparison/tables";
import type { Section } from "../../report/page/model";
import { analysisChoices, CORRECTED_OPTION, RULE_HELP, RULE_OPTIONS } from "./analysisOptions";
import {
  type Command,
  parse,
  type Parsed,
  PROGRAM_HELP,
  UsageError,
  VIEW_OPTIONS,
  wholeNumber,
} from "./arguments";
import { colorsFor, printJson, printPage, printProblems } from "./console";
import { openSide, SEPARATOR, splitSides } from "./diffOperands";

/** Status 1 is "no result" for every command, and 2 is "wrong usage". */
const GATE_ENDINGS: Record<GateOutcome, { label: string; status: number }> = {
  passed: { label: "passed:", status: 0 },
  inconclusive: { label: "cannot tell:", status: 1 },
  regression: { label: "regression:", status: 3 },
};

const OPTIONS = {
  ...VIEW_OPTIONS,
  ...RULE_OPTIONS,
  ...CORRECTED_OPTION,
  function: { type: "string", short: "f" },
  threshold: { type: "string" },
  noise: { type: "string" },
  limit: { type: "string" },
} as const;

type Values = Parsed<typeof OPTIONS>["values"];

interface Choices {
  threshold?: number;
  allowance?: number;
  limit?: number;
  isCorrected: boolean;
  core?: string;
  disabledRules: string[];
}

export const diffCommand: Command = {
  summary: "Compare two runs, and fail on a regression",
  usage: `asmheat diff A B [options]
       asmheat diff A1 A2... ${SEPARATOR} B1 B2... [options]

A is the baseline. Each is a recording, a kept run (last, last~1, baseline, a name), or the JSON of "stat" or "calls".
Repeats on each side measure the noise between runs, which is otherwise assumed.

  -f, --function F     Compare this function, inlined copies included, with its listings side by side
  --threshold PERCENT  Pass only if wall and CPU time, or F, are shown to be at most this much worse.
                       Exit with ${GATE_ENDINGS.regression.status} for a regression, and with ${GATE_ENDINGS.inconclusive.status} if the runs cannot tell
  --noise PERCENT      How much two runs of the same work may differ (default: ${DEFAULT_ALLOWANCE * 100})
  -e, --event NAME     Judge only this: an event, a counter, wall, time (on a CPU), user or system
  --limit N            How many rows to list in each table (default: ${DEFAULT_ROWS}; JSON has all)
  --corrected          Compare source lines by the estimate after skid correction
${RULE_HELP}
${PROGRAM_HELP}`,

  async run(args) {
    const { values } = parse(
      args.filter((arg) => arg !== SEPARATOR),
      OPTIONS,
    );
    const names = splitSides(splitAt(args, SEPARATOR).map((part) => parse(part, OPTIONS).positionals));
    const choices = choicesOf(values);
    const opened = {
      before: await openSide(names.before, values),
      after: await openSide(names.after, values),
    };
    const sides = mapPair(opened, (runs) => runs.filter((run) => "profile" in run));
    const sampled = both(sides)
      .flat()
      .filter(({ profile }) => profile.total.sampleCount > 0);
    const areSampled = sampled.length === both(opened).flat().length;
    // A program that only sleeps has no samples, but still has times.
    const areRecorded = both(sides).flat().length === both(opened).flat().length;
    const isTimed = both(sides).every((runs) =>
      runs.every(({ profile }) => profile.outcome.time.wall !== null),
    );
    if (areSampled || (areRecorded && (!isTimed || values.function !== undefined)))
      await diffRecordings(sides, values, choices);
    else diffTotals(opened, values, choices);
  },
};

async function diffRecordings(sides: Sides, values: Values, choices: Choices): Promise<void> {
  const { event, function: query } = values;
  const namesTotal =
    event !== undefined &&
    query === undefined &&
    !isSampled(sides, event) &&
    isTotal(compareTotals(sides, DEFAULT_ALLOWANCE), event);
  const comparison = await Comparison.of(sides, { ...choices, event: namesTotal ? undefined : event });
  const focus = query === undefined ? undefined : comparison.focus(query.trim());
  const subjects = focus
    ? subjectsOfFunction(comparison, focus, functionTitle(focus))
    : subjectsOfRecordings(comparison, event);
  const gate = gateFor(subjects, choices);
  const reasons = gate ? gateReasons(gate, comparison.totals, comparison.caveats) : [];
  if (values.json)
    printJson({ ...(await comparisonJson(comparison, focus)), gate: gate && gateJson(gate, reasons) });
  else
    printSections(await comparisonSections(comparison, { limit: choices.limit, focus, hasListings: false }));
  if (gate) enforce(gate, reasons);
}

function diffTotals(sides: Pair<MeasuredRun[]>, values: Values, choices: Choices): void {
  const totals = compareTotals(sides, choices.allowance ?? DEFAULT_ALLOWANCE);
  requireShared(sides, totals);
  if (
    values.function !== undefined &&
    !(totals.calls && isSameFunction(totals.calls.function, values.function.trim()))
  )
    throw new UserError(
      `These runs have no samples or calls of "${values.function}". For one function, compare two recordings, or two results of "calls".`,
    );
  const subjects =
    values.function !== undefined && values.event === undefined
      ? subjectsOfCalls(totals)
      : subjectsOfTotals(sides, totals, values.event);
  const gate = gateFor(subjects, choices);
  const reasons = gate ? gateReasons(gate, totals, totals.caveats) : [];
  if (values.json) {
    printJson({
      verdict: subjects.figures.length > 0 ? leadOf(subjects.figures).change.verdict : "unknown",
      runs: mapPair(sides, (list) => list.map(({ label }) => ({ label }))),
      ...totalsJson(totals),
      problems: totals.caveats,
      gate: gate && gateJson(gate, reasons),
    });
  } else {
    printSections(totalsSections(sides, totals, subjects.figures));
    printProblems(totals.caveats);
  }
  if (gate) enforce(gate, reasons);
}

function requireShared(
  sides: Pair<MeasuredRun[]>,
  { times, counters, ratios, calls, leftOut }: Totals,
): void {
  if ((times.wall ?? calls) || counters.length + ratios.length > 0) return;
  const labels = both(sides).map(([{ label }]) => label);
  const causes = leftOutProblems(leftOut).map(({ message }) => ` ${message}`);
  throw new UserError(
    `${labels.join(" and ")} measure nothing alike.${causes.join("")} ` +
      'Compare two recordings, two results of "stat" with the same events, or two of "calls" on one function.',
  );
}

function gateFor(subjects: Subjects, { threshold }: Choices): Gate | null {
  return threshold === undefined ? null : gateOf(subjects, threshold);
}

function enforce(gate: Gate, reasons: string[]): void {
  const { label, status } = GATE_ENDINGS[gate.outcome];
  const shown = status === 0 ? label : colorsFor(process.stderr).red(label);
  console.error([`${shown} ${printable(gateText(gate))}`, ...reasons.map(printable)].join("\n"));
  process.exitCode = status;
}

function printSections(sections: Section[]): void {
  printPage(sections.map(({ title, blocks }) => ({ title, blocks: blocks.map(withJoinedPanes) })));
}

function choicesOf(values: Values): Choices {
  const { core, disabled, isCorrected } = analysisChoices(values);
  const noise = percent("--noise", values.noise);
  if (values.function?.trim() === "") throw new UsageError("--function takes a function's name.");
  return {
    core,
    isCorrected,
    disabledRules: disabled,
    threshold: percent("--threshold", values.threshold),
    allowance: noise === undefined ? undefined : noise / 100,
    limit: wholeNumber("--limit", values.limit),
  };
}

function percent(flag: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (/^(\d{1,6}(\.\d+)?|\.\d+) ?%?$/.test(text.trim())) return parseFloat(text);
  throw new UsageError(`${flag} takes a percentage such as 10 or 2.5, not "${text}".`);
}

function splitAt(args: string[], separator: string): string[][] {
  const at = args.indexOf(separator);
  return at < 0 ? [args] : [args.slice(0, at), ...splitAt(args.slice(at + 1), separator)];
}
