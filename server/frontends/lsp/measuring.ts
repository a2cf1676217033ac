// The requests of Count Events and Measure Calls.

import type { CancellationToken, Connection } from "vscode-languageserver";
import type { CallsResult } from "../../api/calls";
import type { StatResult } from "../../api/counters";
import type { RenderedPage } from "../../api/pages";
import * as protocol from "../../api/requests/measuring";
import type { Problem } from "../../base/problem";
import type { Task } from "../../base/task";
import { baseName } from "../../base/text";
import type { Kept, MeasureOptions, Measurer } from "../../engine/measurer";
import { caliperSections } from "../../report/caliper";
import { callsSections } from "../../report/calls";
import { statSections } from "../../report/counters";
import { note } from "../../report/page/content";
import type { Section } from "../../report/page/model";
import { cursorAt } from "./editorFiles";
import { relayingOutput } from "./output";
import { renderedPage } from "./renderedPage";
import { answering, asTask } from "./requests";
import type { Workspace } from "./workspace";

export function handleMeasuring(connection: Connection, workspace: Workspace, measurer: Measurer): void {
  const measure = <R extends { problems: Problem[] }>(
    params: protocol.MeasureParams,
    cancellation: CancellationToken,
    pageOf: (result: R) => RenderedPage,
    work: (options: MeasureOptions, task: Task) => Promise<Kept<R>>,
  ): Promise<protocol.Measured> =>
    asTask(connection, params.workDoneToken, cancellation, async (task) => {
      const options = { ...params, project: workspace.project, beside: workspace.shown?.session };
      const { result } = await relayingOutput(connection, (onOutput) => work({ ...options, onOutput }, task));
      return { page: pageOf(result), problems: result.problems };
    });

  connection.onRequest(protocol.CountRequest, (params, cancellation) =>
    measure(params, cancellation, countersPage, (options, task) =>
      measurer.countEvents({ ...params, ...options }, task),
    ),
  );
  connection.onRequest(protocol.CallsRequest, (params, cancellation) => {
    const wanted = { cursor: cursorAt(params.source), documents: workspace.editor.documents };
    return measure(params, cancellation, callsPage, (options, task) =>
      measurer.measureCalls({ ...options, ...workspace.searchPaths(params), function: wanted }, task),
    );
  });
  connection.onRequest(
    protocol.KeptCountersRequest,
    answering(({ run }) => countersPage(workspace.runs.counters(run))),
  );
  connection.onRequest(
    protocol.KeptCallsRequest,
    answering(({ run }) => callsPage(workspace.runs.calls(run))),
  );
  connection.onRequest(
    protocol.KeptCaliperRequest,
    answering(({ run }) => {
      const result = workspace.runs.caliper(run);
      return pageWithNotes("Caliper", caliperSections(result), result.problems);
    }),
  );
}

function countersPage(result: StatResult): RenderedPage {
  return pageWithNotes(
    `Events of ${baseName(result.command.at(0) ?? "")}`,
    statSections(result),
    result.problems,
  );
}

function callsPage(result: CallsResult): RenderedPage {
  const sections = callsSections(result).map((section) => ({ ...section, title: "" }));
  return pageWithNotes(`Calls to ${result.function}`, sections, result.problems);
}

function pageWithNotes(title: string, sections: Section[], problems: Problem[]): RenderedPage {
  const notes =
    problems.length > 0 ? [{ title: "Notes", blocks: problems.map(({ message }) => note(message)) }] : [];
  return renderedPage({ title, sections: [...sections, ...notes] });
}
