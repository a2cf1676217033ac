// The open profile against its baseline: a summary, pages, and the change on each source line.

import type { Connection } from "vscode-languageserver";
import {
  type ChangedSource,
  type ComparisonReport,
  type ComparisonVerdict,
  isSignificant,
  leadOf,
  type LineChange,
} from "../../api/comparison";
import * as protocol from "../../api/requests/comparison";
import { UserError } from "../../base/errors";
import { printable } from "../../base/text";
import type { ProfileComparison } from "../../engine/session";
import * as figures from "../../report/comparison/figures";
import { headline } from "../../report/comparison/headline";
import { comparisonSections } from "../../report/comparison/sections";
import { editText, rangeText } from "../../report/comparison/tables";
import { buttons, plainText } from "../../report/page/content";
import type { Page } from "../../report/page/model";
import { pathOf } from "./editorFiles";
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

export function handleComparison(connection: Connection, workspace: Workspace): void {
  const { baseline } = workspace;
  const required = async (): Promise<ProfileComparison> => {
    const comparison = await baseline.comparison();
    if (comparison) return comparison;
    throw new UserError("Nothing is being compared. Choose Compare with Baseline.", {
      kind: "choose-baseline",
    });
  };
  connection.onRequest(
    protocol.BaselineChoicesRequest,
    answering(() => baseline.choices(workspace.required)),
  );
  connection.onRequest(protocol.CompareRequest, ({ path, workDoneToken }, cancellation) =>
    asTask(connection, workDoneToken, cancellation, (task) =>
      baseline.choose(path, workspace.required, task).then(() => null),
    ),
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
      return comparison ? { ...summaryOf(comparison.verdict()), path: baseline.path } : null;
    }),
  );
  connection.onRequest(
    protocol.ComparisonPageRequest,
    answering(async ({ listing }) => {
      const [comparison, shown] = [await required(), workspace.required];
      const report =
        listing === undefined
          ? comparison.report({ hasListings: true })
          : comparison.reportOn(shown.functionAt(listing).id);
      return renderedPage(pageOf(await report), shown);
    }),
  );
  connection.onRequest(
    protocol.ComparedFunctionsRequest,
    answering(async () => functionsOf((await required()).verdict(), workspace.required)),
  );
  connection.onRequest(
    protocol.ChangedLinesRequest,
    answering(async ({ uri }) => {
      const comparison = await baseline.comparison();
      return comparison ? changedLines(await comparison.changedSource(pathOf(uri))) : [];
    }),
  );
}

function summaryOf(verdict: ComparisonVerdict): protocol.ComparisonSummary {
  const { labels, deciding, caveats } = verdict;
  const { title, change } = leadOf(deciding);
  // A bare figure is taken for the run's speed, so one that the others do not bear out says what it is of.
  const subject = deciding.every((figure) => figure.change.verdict === change.verdict)
    ? ""
    : ` ${printable(title)}`;
  const amount =
    change.verdict === "unknown" ? "cannot tell the change" : figures.percentText(change) + subject;
  return {
    baseline: printable(labels.before[0]),
    change: `${figures.VERDICT_MARKS[change.verdict]} ${amount}`,
    detail: [plainText(headline(verdict).text), ...caveats.map(({ message }) => printable(message))].join(
      "\n",
    ),
    hasCaveats: caveats.length > 0,
  };
}

function pageOf(report: ComparisonReport): Page {
  const [summary, ...rest] = comparisonSections(report);
  return {
    title: report.focus ? `Change in ${report.focus.title}` : `Compared with ${report.labels.before[0]}`,
    sections: [{ title: "", blocks: [buttons(ACTIONS)] }, { ...summary, title: "" }, ...rest],
  };
}

function functionsOf(
  { functions, sampled }: ComparisonVerdict,
  shown: ProfileView,
): { name: string; change: string; listing: string }[] {
  return functions.slice(0, MAX_OFFERED_FUNCTIONS).flatMap((row) => {
    const part = row.parts.find(({ hasCode }) => hasCode);
    const change = `${figures.verdictText(row.change)}, ${figures.movementText(row.change, sampled.unit)}`;
    return part ? { name: printable(row.title), change, listing: shown.uriOf(part) } : [];
  });
}

function changedLines(source: ChangedSource): protocol.ChangedLine[] {
  const { sampled, isEstimate } = source;
  return source.lines.map(({ line, changes }) => {
    const { change } = changes[0];
    const amount = figures.amountText(Math.abs(change.after - change.before), sampled.unit);
    const mark = figures.VERDICT_MARKS[change.verdict];
    const label = isSignificant(change) ? `${mark} ${isEstimate ? "~" : ""}${amount}` : mark;
    const details = changes.map((row) => printable(lineDetail(source, row)));
    if (isEstimate) details.push("Both figures are estimates, after skid correction.");
    return { line: line - 1, verdict: change.verdict, label, details };
  });
}

function lineDetail({ baseline, sampled: { title, unit } }: ChangedSource, row: LineChange): string {
  const { change, lines, isEdited } = row;
  const were = lines.before.length > 0 ? ` (then ${rangeText(lines.before)})` : "";
  const edited =
    lines.after.length === 0
      ? `what was ${editText(row)} here${were}`
      : `the ${editText(row)} code at ${rangeText(lines.after)}${were}`;
  return (
    `Since ${baseline}, the ${title} of ${isEdited ? edited : "this line"} went ${figures.movementText(change, unit)}: ` +
    `${figures.verdictText(change)}. Noise is ${figures.marginText(change, unit)}.`
  );
}
