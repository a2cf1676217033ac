// The plots as tables: for the terminal and Markdown, and for whoever wants the numbers behind a picture.

import { groupBy, maxBy, sumBy } from "../../base/collections";
import { formatCount, formatShare } from "../../base/text";
import { count, countCell, quotient, shareCell } from "./amounts";
import { numeric } from "./content";
import type { ByteMap, Cell, Flame, FlameNode, Histogram, Table, TimelinePlot } from "./model";

/** A flame graph's table lists the frames from this share on. */
const MIN_LISTED_SHARE = 0.01;

/** A timeline's table has at most this many rows. */
const MAX_PHASES = 24;
const ASLEEP = -1;
/** Sleep is only seen now and then, so a stretch with more than this part of the usual samples is not called asleep. */
const MOST_ASLEEP_LOAD = 0.25;
/** A phase goes on while its function has this much of the cost of the one that leads. */
const CLOSE_SECOND = 0.4;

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
      ...parts.map(({ counts }) => (counts[bucket] ? countCell(counts[bucket]) : "")),
      { content: formatCount(totals[bucket]), bar: totals[bucket] / tallest, amount: count(totals[bucket]) },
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

/** The first lane, with neighbouring slices joined for as long as the same thing leads them. */
export function timelineTable({ seconds, series, lanes: [{ costs, asleep }] }: TimelinePlot): Table {
  const width = seconds / costs[0].length;
  const sumOver = (row: number[], slices: number[]): number => sumBy(slices, (slice) => row[slice]);
  const totalOf = (slices: number[]): number => sumBy(costs, (row) => sumOver(row, slices));
  const tallest = Math.max(...costs[0].map((_, slice) => totalOf([slice])));
  const isAsleep = (slices: number[]): boolean =>
    asleep !== undefined &&
    sumOver(asleep, slices) > slices.length / 2 &&
    totalOf(slices) <= MOST_ASLEEP_LOAD * tallest * slices.length;
  const leaderOf = (slices: number[]): number =>
    isAsleep(slices) ? ASLEEP : (maxBy(costs.keys(), (index) => sumOver(costs[index], slices)) ?? 0);
  const goesOn = (before: number, slices: number[]): boolean => {
    const leader = leaderOf(slices);
    return (
      before === leader ||
      (before !== ASLEEP &&
        leader !== ASLEEP &&
        sumOver(costs[before], slices) >= CLOSE_SECOND * sumOver(costs[leader], slices))
    );
  };
  const phases: number[][] = [];
  for (const part of groupBy(costs[0].keys(), (slice) =>
    Math.floor((slice * MAX_PHASES) / costs[0].length),
  ).values()) {
    const last = phases.at(-1);
    if (last && goesOn(leaderOf(last), part)) last.push(...part);
    else phases.push(part);
  }
  const whole = count(sumBy(costs.flat(), Number), "Of the whole run");
  const rows = phases.map((slices): Cell[] => {
    const [leader, total] = [leaderOf(slices), totalOf(slices)];
    const mostly =
      leader === ASLEEP
        ? "asleep"
        : total === 0
          ? "no samples"
          : [series[leader], ` ${formatShare(sumOver(costs[leader], slices) / total, 0)}`];
    const times = [slices[0], slices[slices.length - 1] + 1].map((slice) =>
      (slice * width).toFixed(seconds < 1 ? 3 : 2),
    );
    return [times.join("-"), shareCell(quotient(count(total, "Cost"), whole)), mostly];
  });
  return {
    kind: "table",
    columns: [numeric("Seconds"), numeric("Of the samples"), { title: "Mostly" }],
    rows,
  };
}

export function flameTable({ root, event }: Flame): Table {
  const whole = count(root.value, "Period of the whole run");
  const rowsOf = (node: FlameNode, depth: number): Cell[][] => [
    [
      shareCell(quotient(count(node.value, "Period"), whole)),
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
