// The result of counting events, as sections of a page.

import type { Counter, CounterRatio, StatResult, TopDown } from "../api/counters";
import type { Setting } from "../api/results";
import { withoutSecrets } from "../base/secrets";
import { countOf, formatCount } from "../base/text";
import { NANOSECONDS, TIME_UNITS } from "../base/timeUnits";
import { measure, shareCell } from "./page/amounts";
import { muted, numeric } from "./page/content";
import type { Amount, Block, Cell, Facts, Section } from "./page/model";

/** Runs that differ by more than this, in percent, are marked. */
const NOISY_RSD = 5;

const ABSENCES: Record<Counter["status"], string> = {
  counted: "",
  "not-supported": "not supported",
  "not-counted": "not counted",
  unconfirmed: "unconfirmed",
};

/** The problems are left to the caller. */
export function statSections(result: StatResult): Section[] {
  const { counters, groups, warmUps, topDown } = result;
  const runs = Math.max(0, ...counters.map((counter) => counter.runs.length));
  const inGroups = groups.length > 1 ? ` for each of ${groups.length} groups of events` : "";
  const warmed = warmUps > 0 ? `, after ${countOf(warmUps, "warm-up run")}` : "";
  const facts = settingFacts(result);
  if (runs > 0) facts.rows.push({ name: "Runs", value: `${formatCount(runs)}${inGroups}${warmed}` });
  return [
    { title: "Counters", blocks: [facts, counterTable(result)] },
    ...(topDown ? [topDownSection(topDown)] : []),
  ];
}

export function settingFacts({ command, host, cpu, architecture }: Setting): Facts {
  const rows: Facts["rows"] = [
    { name: "Command", value: { text: withoutSecrets(command).join(" "), style: "code" } },
    { name: "Host", value: `${host ?? "this machine"} (${cpu ? `${cpu}, ` : ""}${architecture})` },
  ];
  return { kind: "facts", rows };
}

/** A time in the unit that suits it, or a count with its digits grouped. `unit` is a counter's, or that of calls. */
export function formatAmount(value: number, unit: string): string {
  const factor = NANOSECONDS[unit];
  if (factor !== undefined) {
    const [size = 1, name] = TIME_UNITS.find(([size]) => value * factor >= size) ?? [];
    if (size > 1) return `${significant((value * factor) / size)} ${name}`;
    return `${formatAmount(value * factor, "")} ns`;
  }
  const digits = value < 100 ? String(Number(value.toFixed(2))) : formatCount(Math.round(value));
  return unit ? `${digits} ${unit}` : digits;
}

function formatRatio({ name, unit, value }: CounterRatio): string {
  return `${significant(value)}${unit === "%" ? "" : " "}${name}`;
}

function significant(value: number): string {
  if (value > 0 && value < 0.005) return "<0.01";
  return value.toFixed(value >= 100 ? 1 : 2);
}

/** What a ratio's quotient is multiplied by. The clocks count milliseconds, and a run's duration nanoseconds. */
function scaleOf({ unit, name }: CounterRatio): number {
  return { "%": 1, MPKI: 1000, GHz: 1e-6, "": name === "CPUs used" ? 1e6 : 1 }[unit];
}

/** Cycles and instructions are counted again with each group, and a ratio is of the runs of its own. */
function ratioAmount(ratio: CounterRatio, means: Map<string, Amount>, groups: string[][]): Amount {
  const isShare = ratio.unit === "%";
  const value = isShare ? ratio.value / 100 : ratio.value;
  const amount: Amount = {
    value,
    format: isShare ? "share" : "decimal",
    unit: isShare ? ratio.name.replace("% ", "") : ratio.name,
    name: "Ratio",
  };
  const [part, whole] = [means.get(ratio.numerator), means.get(ratio.denominator)];
  const isApart =
    groups.find((names) => names.includes(ratio.numerator))?.includes(ratio.denominator) === false;
  if (!part || !whole || value === 0) return amount;
  const scale = scaleOf(ratio);
  const inSameRuns = (scale * part.value) / value;
  const isMean = Math.abs(inSameRuns / whole.value - 1) < 1e-9;
  if (!isMean && isApart) return amount;
  const over = isMean ? whole : { ...measure(inSameRuns), name: "Divisor in the same runs" };
  return { ...amount, formula: [part, "/", over, scale === 1 ? "" : `*${scale}`] };
}

function counterTable({ counters, ratios, groups }: StatResult): Block {
  const means = new Map(
    counters.flatMap(({ name, mean, unit }) => (mean === null ? [] : [[name, measure(mean, unit)] as const])),
  );
  const rowOf = ({ name, status, mean, rsd, min, unit, coverage }: Counter): Cell[] => {
    if (mean === null || min === null) return [muted(name), muted(ABSENCES[status]), "", "", ""];
    const own = ratios.filter(({ numerator }) => numerator === name);
    const remarks = own.map(formatRatio);
    if (coverage !== null && coverage < 1)
      remarks.push(`multiplexed: counted ${Math.floor(100 * coverage)}% of the time`);
    return [
      name,
      { content: formatAmount(mean, unit), amount: means.get(name) },
      rsd === null ? "" : deviationCell(rsd),
      { content: formatAmount(min, unit), amount: measure(min, unit) },
      { content: remarks.join(", "), also: own.map((ratio) => ratioAmount(ratio, means, groups)) },
    ];
  };
  const figures = ["Mean", "Deviation", "Minimum"].map(numeric);
  return {
    kind: "table",
    columns: [{ title: "Event" }, ...figures, { title: "Ratios" }],
    rows: counters.map(rowOf),
  };
}

function deviationCell(rsd: number): Cell {
  return {
    content: { text: `±${rsd.toFixed(1)}%`, style: rsd > NOISY_RSD ? "worse" : undefined },
    amount: { value: rsd / 100, format: "share" },
  };
}

function topDownSection({ core, metrics, verdict }: TopDown): Section {
  const rows = metrics.map(({ title, depth, percent, of }): Cell[] => [
    { content: title, depth },
    percent === null ? muted("not counted") : shareCell(percent / 100),
    muted(of),
  ]);
  const columns = [{ title: "Category" }, { title: "Share", isNumeric: true }, { title: "Of" }];
  const table: Block[] = metrics.some(({ percent }) => percent !== null)
    ? [{ kind: "table", columns, rows }]
    : [];
  return { title: `Top-down on ${core}`, blocks: [...table, { kind: "paragraph", text: verdict }] };
}
