// What a page says, apart from how it looks. Each feature builds sections once, and they are rendered for the
// editor, as a report in each format, and for the terminal. All strings are plain text: renderers escape them.

import type { FunctionRef } from "../../api/profile";
import type { ElfAddress } from "../../base/address";

export interface Page {
  title: string;
  sections: Section[];
}

export interface Section {
  title: string;
  blocks: Block[];
}

export type Block =
  Paragraph | Subheading | List | Facts | Table | Code | Histogram | ByteMap | Flame | TimelinePlot;

/**
 * Where a click leads: a function of the open profile, a source file on this machine, or one of the extension's
 * commands. A function with a `command` is given to that, in place of being opened. Lines count from 1.
 */
export type Link =
  | { function: FunctionRef; address?: ElfAddress; command?: string }
  | { file: string; line: number }
  | { command: string };

export interface Span {
  text: string;
  style?: "code" | "strong" | "muted" | "better" | "worse";
  link?: Link;
}

export type Text = string | Span | (string | Span)[];

export interface Paragraph {
  kind: "paragraph";
  text: Text;
  tone?: "note" | "warning";
}

export interface Subheading {
  kind: "subheading";
  text: Text;
}

export interface List {
  kind: "list";
  items: Text[];
}

export interface Facts {
  kind: "facts";
  rows: { name: string; value: Text }[];
}

export interface Table {
  kind: "table";
  /** One that `isMinor` gives way to the others where a page is narrow. */
  columns: { title: string; isNumeric?: boolean; isMinor?: boolean }[];
  rows: Cell[][];
}

/**
 * `bar`, from 0 to 1, is drawn beside the text. `depth` indents it. In a spreadsheet, `amount` takes the place of the
 * text, and each of `also` gets a column of its own.
 */
export type Cell = Text | { content: Text; bar?: number; depth?: number; amount?: Amount; also?: Amount[] };

/** The number behind some text, unrounded. */
export interface Amount {
  value: number;
  /** A share and a change are fractions, and are shown as percentages. */
  format: "count" | "decimal" | "share" | "change";
  unit?: string;
  isEstimate?: boolean;
  /** How it follows from other amounts: operators, and operands between them. */
  formula?: (string | Amount)[];
  /** The title of the column that it gets if no cell shows it. */
  name?: string;
}

/** One pane of code, or several side by side. `figures` names the amounts of its lines. */
export interface Code {
  kind: "code";
  panes: { title?: string; figures?: string[]; lines: CodeLine[] }[];
}

export interface CodeLine {
  text: string;
  /** A level, from 0 to `HEAT_LEVELS`. */
  heat?: number;
  link?: Link;
  /** For a spreadsheet: the figures that the text starts with, and the rest of it. */
  split?: { amounts: (Amount | undefined)[]; code: string };
}

/** Bars stacked by series. Each series has a count for every bucket. */
export interface Histogram {
  kind: "histogram";
  /** What the buckets measure, and what is counted in them: "Latency in cycles" and "loads". */
  axis: string;
  counted: string;
  buckets: string[];
  series: { name: string; counts: number[] }[];
}

/** Who touches which bytes of a cache line. A span covers the bytes from `start` up to, but not including, `end`. */
export interface ByteMap {
  kind: "byteMap";
  size: number;
  fields: { start: number; end: number; name: string }[];
  rows: { name: string; spans: { start: number; end: number; access: "read" | "write"; detail: string }[] }[];
}

/** Lanes of bars over time, stacked by series. With a `command`, dragging over it runs that with the stretch. */
export interface TimelinePlot {
  kind: "timeline";
  seconds: number;
  chosen?: { from: number; to: number };
  command?: string;
  series: Span[];
  /** `costs` are by series and then by slice of time. `asleep` is a part of each slice. The first lane is the sum. */
  lanes: { name: string; costs: number[][]; asleep?: number[] }[];
}

export interface Flame {
  kind: "flame";
  root: FlameNode;
  /** The name of what `value` measures. */
  event: string;
}

export interface FlameNode {
  name: string;
  /** Its own cost and that of its children. */
  value: number;
  link?: Link;
  children: FlameNode[];
}
