// The result of counting events, as sections of a page.

import type { Counter, CounterRatio, StatResult, TopDown } from "../api/counters";
import type { Setting } from "../api/results";
import { withoutSecrets } from "../base/secrets";
import { countOf, formatCount } from "../base/text";
import { NANOSECONDS, TIME_UNITS } from "../base/timeUnits";
import { muted, numeric } from "./page/content";
import type { Block, Cell, Facts, Section } from "./page/model";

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
    return size > 1 ? `${significant((value * factor) / size)} ${name}` : `${Math.round(value * factor)} ns`;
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

function counterTable({ counters, ratios }: StatResult): Block {
  const rowOf = ({ name, status, mean, rsd, min, unit, coverage }: Counter): Cell[] => {
    if (mean === null || min === null) return [muted(name), muted(ABSENCES[status]), "", "", ""];
    const remarks = ratios.filter(({ numerator }) => numerator === name).map(formatRatio);
    if (coverage !== null && coverage < 1)
      remarks.push(`multiplexed: counted ${Math.floor(100 * coverage)}% of the time`);
    const deviation: Cell =
      rsd === null ? "" : { text: `±${rsd.toFixed(1)}%`, style: rsd > NOISY_RSD ? "worse" : undefined };
    return [name, formatAmount(mean, unit), deviation, formatAmount(min, unit), remarks.join(", ")];
  };
  const figures = ["Mean", "Deviation", "Minimum"].map(numeric);
  return {
    kind: "table",
    columns: [{ title: "Event" }, ...figures, { title: "Ratios" }],
    rows: counters.map(rowOf),
  };
}

function topDownSection({ core, metrics, verdict }: TopDown): Section {
  const rows = metrics.map(({ title, depth, percent, of }): Cell[] => [
    { content: title, depth },
    percent === null ? muted("not counted") : { content: `${percent.toFixed(1)}%`, bar: percent / 100 },
    muted(of),
  ]);
  const columns = [{ title: "Category" }, { title: "Share", isNumeric: true }, { title: "Of" }];
  const table: Block[] = metrics.some(({ percent }) => percent !== null)
    ? [{ kind: "table", columns, rows }]
    : [];
  return { title: `Top-down on ${core}`, blocks: [...table, { kind: "paragraph", text: verdict }] };
}
