// `diff`: two runs compared, and a gate for CI.

import type { Diff, Pair } from "../../api/comparison";
import { DEFAULT_ALLOWANCE } from "../../api/constants";
import { diff } from "../../engine/diff";
import { gateText } from "../../report/comparison/gate";
import { withJoinedPanes } from "../../report/comparison/listings";
import { totalsSections } from "../../report/comparison/results";
import { comparisonSections, DEFAULT_ROWS } from "../../report/comparison/sections";
import { diffJson } from "../../report/json/diff";
import { command, flag, option, UsageError } from "./command";
import { printJson, printPage, printProblems, withProgress } from "./console";
import { enforce, GATE_HELP } from "./gate";
import { JSON_OPTION, RULE_OPTIONS, SEARCH_OPTIONS, searchPaths } from "./options";
import { percent, text, trimmed, wholeNumber } from "./parsers";

const SEPARATOR = "--to";
/** Every run stays open, each with its binaries. */
const MAX_REPEATS = 50;

export const diffCommand = command({
  summary: "Compare two runs, and fail on a regression",
  usage: ["A B [options]", `A1 A2... ${SEPARATOR} B1 B2... [options]`],
  notes: `A is the baseline. Each is a recording, a kept run (last, last~1, baseline, a name), or the JSON of "stat", "calls" or "caliper".
Repeats on each side measure the noise between runs, which is otherwise assumed.`,
  separator: SEPARATOR,
  options: {
    function: option(
      "-f, --function <F>",
      "Compare this function, inlined copies included, with its listings side by side",
      trimmed,
    ),
    threshold: option(
      "--threshold <PERCENT>",
      `Pass only if wall and CPU time, or F, are shown to be at most this much worse. ${GATE_HELP}`,
      percent,
    ),
    noise: option(
      "--noise <PERCENT>",
      `How much two runs of the same work may differ (default: ${DEFAULT_ALLOWANCE * 100})`,
      percent,
    ),
    event: option(
      "-e, --event <NAME>",
      "Judge only this: an event, a counter, wall, time (on a CPU), user or system",
      text,
    ),
    limit: option(
      "--limit <N>",
      "How many rows to list in each table. JSON has all",
      wholeNumber,
      DEFAULT_ROWS,
    ),
    corrected: flag("--corrected", "Compare source lines by the estimate after skid correction"),
    ...RULE_OPTIONS,
    ...SEARCH_OPTIONS,
    ...JSON_OPTION,
  },
  async run(values, operands) {
    const { event, threshold, noise, core, disable, corrected } = values;
    const names = splitSides(operands);
    if (values.function === "") throw new UsageError("--function takes a function's name.");
    const options = {
      ...searchPaths(values),
      function: values.function,
      event,
      threshold,
      core,
      disabledRules: disable,
      isCorrected: corrected,
      allowance: noise === undefined ? undefined : noise / 100,
    };
    const result = await withProgress((task) => diff(names, options, task));
    if (values.json) printJson(diffJson(result));
    else printDiff(result, values.limit);
    if (result.gate) enforce(result.gate.outcome, gateText(result.gate), result.gate.reasons);
  },
});

function splitSides(operands: string[]): Pair<string[]> {
  const at = operands.indexOf(SEPARATOR);
  const [before, after] =
    at < 0 ? [operands.slice(0, 1), operands.slice(1)] : [operands.slice(0, at), operands.slice(at + 1)];
  if (after.includes(SEPARATOR)) throw new UsageError(`Give ${SEPARATOR} only once.`);
  if (before.length === 0 || after.length === 0)
    throw new UsageError("Name two runs: first the baseline, and then the new one.");
  if (at < 0 && after.length > 1)
    throw new UsageError(
      `Name only two runs, or put ${SEPARATOR} between the baseline's repeats and the new ones.`,
    );
  if (Math.max(before.length, after.length) > MAX_REPEATS)
    throw new UsageError(`Name at most ${MAX_REPEATS} runs on each side.`);
  return { before, after };
}

function printDiff(result: Diff, limit: number): void {
  const sections =
    "report" in result ? comparisonSections(result.report, limit) : totalsSections(result.totals);
  printPage(sections.map(({ title, blocks }) => ({ title, blocks: blocks.map(withJoinedPanes) })));
  if ("totals" in result) printProblems(result.totals.caveats);
}
