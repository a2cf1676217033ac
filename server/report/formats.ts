// A profile as a file to hand on, in each format.

import type { ComparisonReport } from "../api/comparison";
import type { OrRefusal, Overview, OverviewOptions } from "../api/overview";
import type { ReportFormat } from "../api/pages";
import type { Top, View } from "../api/profile";
import type { StackSamples } from "../api/stacks";
import type { Task } from "../base/task";
import { functionsCsv } from "./csv";
import { readPageAssets, renderDocument } from "./page/document";
import { renderMarkdown } from "./page/markdown";
import { writePprof } from "./pprof";
import { worksheetPage } from "./worksheet/pages";

export const WORKSHEET_FUNCTIONS = 30;
export const WORKSHEET_LISTINGS = 3;

/** What the formats are made from, as a session gives it. Each asks only for what it needs. */
interface ReportSource {
  top(view: View): Top;
  stackSamples(): StackSamples;
  overview(view: View, options: OverviewOptions, task?: Task): Promise<Overview>;
}

interface WorksheetOptions extends Partial<OverviewOptions> {
  /** They follow those of the run. */
  notes?: string;
  /** Gives the comparison with a baseline, if there is one. */
  compared(): Promise<OrRefusal<ComparisonReport> | undefined> | undefined;
  task?: Task;
}

export async function makeReport(
  format: ReportFormat,
  source: ReportSource,
  view: View,
  options: WorksheetOptions,
): Promise<string | Uint8Array> {
  if (format === "csv") return functionsCsv(source.top(view));
  if (format === "pprof") return writePprof(source.stackSamples());
  const { limit = WORKSHEET_FUNCTIONS, listed = WORKSHEET_LISTINGS, notes, task } = options;
  const comparison = await options.compared();
  const page = worksheetPage(await source.overview(view, { limit, listed }, task), comparison, notes);
  if (format === "md") return renderMarkdown(page);
  if (format === "html") return renderDocument(page, readPageAssets());
  const { renderExcel, renderWord } = await import("./office/office");
  return format === "docx" ? renderWord(page) : renderExcel(page);
}
