// The overview of the open profile, and reports of it.

import { RequestType } from "vscode-languageserver-protocol";
import type { RenderedPage, ReportFormat } from "../pages";

interface ExportParams {
  format: ReportFormat;
  /** The path to write. */
  output: string;
  /** They follow those that the run already has. */
  notes?: string;
  workDoneToken?: string;
}

/** With `allowsPreview`, a page that takes long comes without its slow sections. Asking again without it gives the rest. */
export const OverviewRequest = new RequestType<
  { allowsPreview?: boolean },
  RenderedPage & { isPreview: boolean },
  void
>("asmheat/overview");
export const ExportReportRequest = new RequestType<ExportParams, null, void>("asmheat/exportReport");
