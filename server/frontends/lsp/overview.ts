// The overview of the open profile, and reports of it.

import { setImmediate as nextTurn, setTimeout as delay } from "node:timers/promises";
import { type Connection, LSPErrorCodes, ResponseError } from "vscode-languageserver/node";
import { ExportReportRequest, OverviewRequest } from "../../api/requests/overview";
import type { Task } from "../../base/task";
import { printable } from "../../base/text";
import { spelledIn } from "../../profile/syntax";
import { makeReport, requireHarmless, writeReport } from "../../report/export";
import type { Page } from "../../report/page/model";
import type { Basis } from "../../report/worksheet/basis";
import { overviewDraft, overviewPage } from "../../report/worksheet/pages";
import { currentComparison } from "./comparison";
import type { ProfileView } from "./profileView";
import { renderedPage } from "./renderedPage";
import { answering, asTask } from "./requests";
import type { Workspace } from "./workspace";

const DRAFT_AFTER_MS = 500;

export function handleOverview(connection: Connection, workspace: Workspace): void {
  /** The pages whose draft was sent. The next request takes one up. */
  const underWay = new WeakMap<ProfileView, Promise<Page>>();
  connection.onRequest(
    OverviewRequest,
    answering(async ({ allowsDraft }) => {
      const view = workspace.required;
      const basis = basisOf(workspace, {});
      const making = underWay.get(view) ?? overviewPage(basis);
      underWay.delete(view);
      const page = await (allowsDraft ? Promise.race([making, delay(DRAFT_AFTER_MS)]) : making);
      if (!page) underWay.set(view, making);
      return { ...renderedPage(page ?? overviewDraft(basis), view), isDraft: !page };
    }),
  );
  connection.onRequest(ExportReportRequest, ({ format, output, notes, workDoneToken }, cancellation) =>
    asTask(connection, workDoneToken, cancellation, async (task) => {
      requireHarmless(output, [workspace.required.profile.origin.path]);
      const report = await makeReport(format, basisOf(workspace, task), { notes });
      task.signal?.throwIfAborted();
      writeReport(output, report);
      return null;
    }),
  );
}

function basisOf(workspace: Workspace, task: Task): Basis {
  const { profile, event, display, heat, studies } = workspace.required;
  // Once another profile is open, this one's files are closed, and the comparison is the other's.
  const requireCurrent = (): void => {
    task.signal?.throwIfAborted();
    if (workspace.view?.profile !== profile)
      throw new ResponseError(
        LSPErrorCodes.RequestFailed,
        "The profile was closed or replaced meanwhile. Try again.",
      );
  };
  return {
    profile,
    event,
    task,
    heat,
    comparison() {
      requireCurrent();
      return currentComparison(workspace);
    },
    async study(subject) {
      task.report?.(`Examining ${printable(subject.label)}`);
      // Other requests get their turn between functions.
      await nextTurn();
      requireCurrent();
      const examination = await studies.examination(subject, display.core || undefined);
      const findings = studies.findings(examination, event, display.disabledRules);
      return { examination: await spelledIn(examination, display.syntax), findings };
    },
  };
}
