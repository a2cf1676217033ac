// Pages that the server renders, and the editor shows.

import type { TimeRange } from "./opening";

export interface RenderedPage {
  title: string;
  /** The body's HTML. All text in it is escaped. */
  html: string;
  /** The HTML names these by index, so a page can open nothing else. */
  links: PageLink[];
}

/** Lines count from 0. */
export type PageLink =
  | { listing: string; address?: string }
  | { uri: string; line: number }
  | { command: string; argument?: { uri: string } | TimeRange };

/** A flame graph, as a page's HTML carries it. */
export interface FlameFrame {
  name: string;
  value: number;
  link?: number;
  children: FlameFrame[];
}

const ENTITIES: Record<string, string> = {
  "&": "&amp;",
  "<": "&lt;",
  ">": "&gt;",
  '"': "&quot;",
  "'": "&#39;",
};

export function escapeHtml(text: string): string {
  return text.replace(/[&<>"']/g, (character) => ENTITIES[character]);
}

/** Each format of a report, with the endings of its files' names. The first is the usual one. */
export const REPORT_ENDINGS = {
  html: ["html", "htm"],
  md: ["md", "markdown"],
  docx: ["docx"],
  xlsx: ["xlsx"],
  csv: ["csv"],
  pprof: ["pb.gz", "pprof"],
};
export type ReportFormat = keyof typeof REPORT_ENDINGS;

/** The others hold only the recording's own figures: no answer, listings, comparison or notes. */
export function isWorksheet(format: ReportFormat): boolean {
  return format !== "csv" && format !== "pprof";
}
