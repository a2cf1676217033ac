// The open profile against its baseline: a summary, pages, and the change on each source line.

import type { Connection } from "vscode-languageserver/node";
import * as protocol from "../../api/requests/comparison";
import { groupBy } from "../../base/collections";
import { UserError } from "../../base/errors";
import { printable } from "../../base/text";
import type { Comparison } from "../../engine/compare/comparison";
import { leadOf } from "../../engine/compare/figure";
import type { LineChange } from "../../engine/compare/lines";
import { measureTitle, unitOf } from "../../engine/compare/measure";
import { isSignificant } from "../../engine/compare/noise";
import * as figures from "../../report/comparison/figures";
import { headline } from "../../report/comparison/headline";
import { comparisonSections } from "../../report/comparison/sections";
import { editText, functionTitle, isNotable, rangeText } from "../../report/comparison/tables";
import { buttons, plainText } from "../../report/page/content";
import type { Page, Section } from "../../report/page/model";
import { baselineOf } from "./baseline";
import { realPathOf } from "./editorFiles";
import { functionOfListing, listingUri } from "./listingUri";
import type { ProfileView } from "./profileView";
import { renderedPage } from "./renderedPage";
import { answering, asTask } from "./requests";
import type { Workspace } from "./workspace";

const MAX_OFFERED_FUNCTIONS = 500;
const ACTIONS = {
  "Choose Another Baseline": "asmheat.compareWithBaseline",
  "Compare a Function's Listings": "asmheat.compareListings",
  "Stop Comparing": "asmheat.stopComparing",
};

/** Undefined unless a baseline applies to the open profile. Throws a `UserError` if the two cannot be compared. */
export function currentComparison(workspace: Workspace): Promise<Comparison | undefined> {
  return baselineOf(workspace).comparison();
}

export function handleComparison(connection: Connection, workspace: Workspace): void {
  const baseline = baselineOf(workspace);
  const required = async (): Promise<Comparison> => {
    const comparison = await baseline.comparison();
    if (comparison) return comparison;
    throw new UserError("Nothing is being compared. Choose Compare with Baseline.", {
      kind: "choose-baseline",
    });
  };
  connection.onRequest(
    protocol.BaselineChoicesRequest,
    answering(() => baseline.choices()),
  );
  connection.onRequest(protocol.CompareRequest, ({ path, workDoneToken }, cancellation) =>
    asTask(connection, workDoneToken, cancellation, (task) => baseline.choose(path, task).then(() => null)),
  );
  connection.onRequest(
    protocol.StopComparingRequest,
    answering(() => {
      baseline.stop();
      return null;
    }),
  );
  connection.onRequest(
    protocol.ComparisonRequest,
    answering(async ({ noisePercent }) => {
      baseline.allowance =
        typeof noisePercent === "number" && noisePercent >= 0 ? noisePercent / 100 : undefined;
      const comparison = await baseline.comparison();
      return comparison ? summaryOf(comparison) : null;
    }),
  );
  connection.onRequest(
    protocol.ComparisonPageRequest,
    answering(async ({ listing }) => {
      const [comparison, view] = [await required(), workspace.required];
      return renderedPage(await pageOf(comparison, view, listing), view);
    }),
  );
  connection.onRequest(
    protocol.ComparedFunctionsRequest,
    answering(async () => functionsOf(await required(), workspace.required)),
  );
  connection.onRequest(
    protocol.ChangedLinesRequest,
    answering(async ({ uri }) => {
      const comparison = await baseline.comparison();
      return comparison ? changedLines(comparison, workspace, uri) : [];
    }),
  );
}

function summaryOf(comparison: Comparison): protocol.ComparisonSummary {
  const { sides, deciding, caveats } = comparison;
  const { title, change } = leadOf(deciding);
  // A bare figure is taken for the run's speed, so one that the others do not bear out says what it is of.
  const subject = deciding.every((figure) => figure.change.verdict === change.verdict)
    ? ""
    : ` ${printable(title)}`;
  const amount =
    change.verdict === "unknown" ? "cannot tell the change" : figures.percentText(change) + subject;
  return {
    baseline: printable(sides.before[0].label),
    change: `${figures.VERDICT_MARKS[change.verdict]} ${amount}`,
    detail: [plainText(headline(comparison).text), ...caveats.map(({ message }) => printable(message))].join(
      "\n",
    ),
    hasCaveats: caveats.length > 0,
  };
}

async function pageOf(comparison: Comparison, view: ProfileView, listing: string | undefined): Promise<Page> {
  const focus =
    listing === undefined ? undefined : comparison.focusAt(functionOfListing(view.profile, listing));
  const actions: Section = { title: "", blocks: [buttons(ACTIONS)] };
  const [summary, ...rest] = await comparisonSections(comparison, { focus });
  return {
    title: focus ? `Change in ${functionTitle(focus)}` : `Compared with ${comparison.sides.before[0].label}`,
    sections: [actions, { ...summary, title: "" }, ...rest],
  };
}

function functionsOf(
  { functions, measure }: Comparison,
  { profile }: ProfileView,
): { name: string; change: string; listing: string }[] {
  return functions.slice(0, MAX_OFFERED_FUNCTIONS).flatMap((row) => {
    const subject = row.parts.after.find(({ code }) => code);
    const change = `${figures.verdictText(row.change)}, ${figures.movementText(row.change, unitOf(measure))}`;
    return subject
      ? { name: printable(functionTitle(row)), change, listing: listingUri(profile, subject) }
      : [];
  });
}

/** A line that was edited since the open run has none: neither side measured what it now says. */
async function changedLines(
  comparison: Comparison,
  { editor }: Workspace,
  uri: string,
): Promise<protocol.ChangedLine[]> {
  const { rows: all, isEstimate } = await comparison.lines();
  const [realPath, document] = [realPathOf(uri), editor.document(uri)];
  const rows = all.filter((row) => row.file.path === realPath && isNotable(row, comparison.total));
  const byLine = groupBy(rows, ({ file, line }) => {
    const now = editor.lineMap(file, document)(line);
    return now && !now.isEdited ? now.line : undefined;
  });
  const unit = unitOf(comparison.measure);
  // Lines that were removed share a place with the one that follows them. The rows are in order of importance.
  return [...byLine].flatMap(([line, onLine]) => {
    const { change } = onLine[0];
    const amount = figures.amountText(Math.abs(change.after - change.before), unit);
    const mark = figures.VERDICT_MARKS[change.verdict];
    const label = isSignificant(change) ? `${mark} ${isEstimate ? "~" : ""}${amount}` : mark;
    const details = onLine.map((row) => printable(lineDetail(comparison, row)));
    if (isEstimate) details.push("Both figures are estimates, after skid correction.");
    return line === undefined ? [] : { line: line - 1, verdict: change.verdict, label, details };
  });
}

function lineDetail({ measure, sides }: Comparison, row: LineChange): string {
  const { change, lines, isEdited } = row;
  const unit = unitOf(measure);
  const were = lines.before.length > 0 ? ` (then ${rangeText(lines.before)})` : "";
  const what = !isEdited
    ? "this line"
    : lines.after.length === 0
      ? `what was ${editText(row)} here (then ${rangeText(lines.before)})`
      : `the ${editText(row)} code at ${rangeText(lines.after)}${were}`;
  return (
    `Since ${sides.before[0].label}, the ${measureTitle(measure)} of ${what} went ${figures.movementText(change, unit)}: ` +
    `${figures.verdictText(change)}. Noise is ${figures.marginText(change, unit)}.`
  );
}
