// The cost of a function's calls, as sections of a page.

import type { CallsResult, Spread } from "../api/calls";
import { countOf, formatCount } from "../base/text";
import { formatAmount, settingFacts } from "./counters";
import { countCell, measure } from "./page/amounts";
import { numeric } from "./page/content";
import type { Block, Cell, Section } from "./page/model";

const MAX_THREADS_SHOWN = 16;
const FIGURES = [
  ["Minimum", "min"],
  ["Median", "median"],
  ["Mean", "mean"],
  ["90%", "p90"],
  ["99%", "p99"],
  ["Maximum", "max"],
] as const;

/** The problems are left to the caller. */
export function callsSections(result: CallsResult): Section[] {
  const { unit, recursion, corrected, threads } = result;
  const facts = settingFacts(result);
  const what = unit === "cycles" ? "Cycles in user space" : "Elapsed time";
  facts.rows.push({ name: "Measured", value: `${what}, from entry to return, with callees` });
  if (recursion)
    facts.rows.push({ name: "Recursion", value: `Up to ${formatCount(recursion.maxDepth)} calls deep` });
  const rows: [string, Spread][] = [["All, as measured", result]];
  if (recursion?.outermost) rows.push(["Outermost, as measured", recursion.outermost]);
  if (corrected) rows.push(["All, less the probes (estimate)", corrected]);
  const plots = result.histogram.length > 1 ? [histogramOf(result)] : [];
  const blocks = [facts, spreadTable("", rows, unit), ...biasBlocks(result), ...plots];
  const shown = threads
    .slice(0, MAX_THREADS_SHOWN)
    .map((thread): [string, Spread] => [String(thread.id), thread]);
  if (threads.length > 1) {
    const busiest = shown.length < threads.length ? `The ${shown.length} busiest of ` : "";
    blocks.push(
      { kind: "subheading", text: busiest + countOf(threads.length, "thread") },
      spreadTable("Thread", shown, unit),
    );
  }
  return [{ title: `Calls to ${result.function} in ${result.module}`, blocks }];
}

function figure(value: number, unit: CallsResult["unit"]): string {
  return formatAmount(Math.round(value), unit === "ns" ? unit : "");
}

function spreadTable(title: string, spreads: [string, Spread][], unit: CallsResult["unit"]): Block {
  const titles = ["Calls", ...FIGURES.map(([name]) => name)];
  const rows = spreads.map(([name, spread]): Cell[] => [
    name,
    countCell(spread.calls),
    ...FIGURES.map(([, key]) => ({ content: figure(spread[key], unit), amount: measure(spread[key], unit) })),
  ]);
  return {
    kind: "table",
    columns: [{ title }, ...titles.map(numeric)],
    rows,
  };
}

function biasBlocks({ bias, unit }: CallsResult): Block[] {
  if (!bias) return [];
  const [median, min, perCall] = [bias.median, bias.min, bias.perCall].map((value) =>
    formatAmount(Math.round(value), unit),
  );
  const text =
    `The probes' bias is ${median}: the median that they read on ${countOf(bias.calls, "call")} to an empty function ` +
    `(minimum ${min}). Each probed call slows its caller by ${perCall}.`;
  return [{ kind: "paragraph", text }];
}

function histogramOf({ histogram, unit }: CallsResult): Block {
  return {
    kind: "histogram",
    axis: unit === "cycles" ? "Cycles per call, from" : "Time per call, from",
    counted: "calls",
    buckets: histogram.map(({ from }) => figure(from, unit)),
    series: [{ name: "calls", counts: histogram.map(({ calls }) => calls) }],
  };
}
