// The plots as tables: for the terminal and Markdown, and for whoever wants the numbers behind a picture.

import { sumBy } from "../../base/collections";
import { formatCount, formatShare } from "../../base/text";
import { numeric } from "./content";
import type { ByteMap, Cell, Flame, FlameNode, Histogram, Table } from "./model";

/** A flame graph's table lists the frames from this share on. */
const MIN_LISTED_SHARE = 0.01;

export function bucketTotals({ buckets, series }: Histogram): number[] {
  return buckets.map((_, bucket) => sumBy(series, ({ counts }) => counts[bucket] ?? 0));
}

export function histogramTable(histogram: Histogram): Table {
  const totals = bucketTotals(histogram);
  const tallest = Math.max(...totals);
  const parts = histogram.series.length > 1 ? histogram.series : [];
  const titles = [histogram.axis, ...parts.map(({ name }) => name), histogram.counted];
  return {
    kind: "table",
    columns: titles.map(numeric),
    rows: histogram.buckets.map((label, bucket) => [
      label,
      ...parts.map(({ counts }) => (counts[bucket] ? formatCount(counts[bucket]) : "")),
      { content: formatCount(totals[bucket]), bar: totals[bucket] / tallest },
    ]),
  };
}

export function byteRange({ start, end }: { start: number; end: number }): string {
  return end - start > 1 ? `${start}–${end - 1}` : String(start);
}

export function byteMapTable({ fields, rows }: ByteMap): Table {
  const fieldsAt = (start: number, end: number): string =>
    fields
      .filter((field) => field.start < end && start < field.end)
      .map(({ name }) => name)
      .join(", ");
  return {
    kind: "table",
    columns: ["Who", "Bytes", "Access", "Field", "Detail"].map((title) => ({ title })),
    rows: rows.flatMap(({ name, spans }) =>
      spans.map((span): Cell[] => [
        name,
        byteRange(span),
        span.access,
        { text: fieldsAt(span.start, span.end), style: "code" },
        span.detail,
      ]),
    ),
  };
}

export type ByteUse = "none" | "read" | "write" | "both";

export function useOfBytes(size: number, spans: ByteMap["rows"][number]["spans"]): ByteUse[] {
  const uses = new Array<ByteUse>(size).fill("none");
  for (const { start, end, access } of spans)
    for (let byte = Math.max(start, 0); byte < Math.min(end, size); byte++)
      uses[byte] = uses[byte] === "none" || uses[byte] === access ? access : "both";
  return uses;
}

export function flameTable({ root, event }: Flame): Table {
  const rowsOf = (node: FlameNode, depth: number): Cell[][] => [
    [
      { content: formatShare(node.value / root.value), bar: node.value / root.value },
      { content: { text: node.name, style: "code", link: node.link }, depth },
    ],
    ...listedBelow(node).flatMap((child) => rowsOf(child, depth + 1)),
  ];
  const listedBelow = ({ children }: FlameNode): FlameNode[] =>
    children.filter(({ value }) => value / root.value >= MIN_LISTED_SHARE).sort((a, b) => b.value - a.value);
  return {
    kind: "table",
    columns: [
      { title: event, isNumeric: true },
      { title: `Frames with ${formatShare(MIN_LISTED_SHARE, 0)} or more` },
    ],
    rows: listedBelow(root).flatMap((node) => rowsOf(node, 0)),
  };
}
