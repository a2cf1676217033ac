// The overview of the open profile, and reports of it.

import { setTimeout as delay } from "node:timers/promises";
import type { Connection } from "vscode-languageserver";
import type { ComparisonReport } from "../../api/comparison";
import type { OrRefusal } from "../../api/overview";
import { ExportReportRequest, OverviewRequest } from "../../api/requests/overview";
import { orRefusal, UserError } from "../../base/errors";
import { makeReport } from "../../report/formats";
import type { Page } from "../../report/page/model";
import { requireHarmless, writeReport } from "../../report/reportFile";
import { OVERVIEW_FUNCTIONS, overviewPage, quickOverviewPage } from "../../report/worksheet/pages";
import type { ProfileView } from "./profileView";
import { renderedPage } from "./renderedPage";
import { answering, asTask } from "./requests";
import type { Workspace } from "./workspace";

const PREVIEW_AFTER_MS = 500;

export function handleOverview(connection: Connection, workspace: Workspace): void {
  /** The pages whose preview was sent. The next request takes one up. */
  const underWay = new WeakMap<ProfileView, Promise<Page>>();
  connection.onRequest(
    OverviewRequest,
    answering(async ({ allowsPreview }) => {
      const shown = workspace.required;
      const making = underWay.get(shown) ?? wholeOverview(workspace);
      underWay.delete(shown);
      const page = await (allowsPreview ? Promise.race([making, delay(PREVIEW_AFTER_MS)]) : making);
      if (page) return { ...renderedPage(page, shown), isPreview: false };
      underWay.set(shown, making);
      return {
        ...renderedPage(
          quickOverviewPage(shown.session.quickOverview(shown.view, OVERVIEW_FUNCTIONS)),
          shown,
        ),
        isPreview: true,
      };
    }),
  );
  connection.onRequest(ExportReportRequest, ({ format, output, notes, workDoneToken }, cancellation) =>
    asTask(connection, workDoneToken, cancellation, async ({ report, signal: stopped }) => {
      const { session, view } = workspace.required;
      const signal = AbortSignal.any([workspace.closed, ...(stopped ? [stopped] : [])]);
      requireHarmless(output, [session.identity().origin.path]);
      const compared = (): ReturnType<typeof comparisonOf> => comparisonOf(workspace, true);
      const made = await makeReport(format, session, view, { notes, compared, task: { report, signal } });
      signal.throwIfAborted();
      writeReport(output, made);
      return null;
    }),
  );
}

async function wholeOverview(workspace: Workspace): Promise<Page> {
  const [{ session, view }, signal] = [workspace.required, workspace.closed];
  const comparison = await comparisonOf(workspace, false);
  signal.throwIfAborted();
  return overviewPage(await session.overview(view, { limit: OVERVIEW_FUNCTIONS }, { signal }), comparison);
}

async function comparisonOf(
  { baseline }: Workspace,
  hasListings: boolean,
): Promise<OrRefusal<ComparisonReport> | undefined> {
  const report = await orRefusal(async () => (await baseline.comparison())?.report({ hasListings }));
  return report instanceof UserError ? { refusal: report.message } : report;
}
