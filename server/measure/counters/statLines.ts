// What `perf stat -x ';'` prints: value, unit, event, running time, and percent of the run.

import { sumBy } from "../../base/collections";

export const SEPARATOR = ";";

export interface StatLine {
  name: string;
  value: number | "not-supported" | "not-counted";
  unit: string;
  /** From 0 to 1. */
  coverage: number;
}

/** One event in one run. */
export interface Reading extends Omit<StatLine, "name"> {
  /** perf was refused the kernel's share, and fell back to user space. */
  isUserOnly: boolean;
}

export const NANOSECONDS_PER_MILLISECOND = 1e6;
/** The times that perf takes by itself, with no counter. */
export const RUN_TIME = /^(tool\/)?(duration|user|system)_time([:/]|$)/;
const CLOCK = /^(software\/)?(cpu|task)-clock([:/]|$)/;
const KIND_OF_CORE = /^(?:cpu_(?:core|atom|lowpower)|armv\d\w*)\/([^/:]+):?(\w*)\/(\w*)$/;

/** Undefined for any other line, such as a comment or a metric of perf's own. */
export function parseStatLine(line: string): StatLine | undefined {
  const [text, unit, name, , percent] = line.trim().split(SEPARATOR);
  return statLineOf(text, unit, name, percent);
}

/** From the fields as perf printed them. */
export function statLineOf(
  text: string,
  unit: string,
  name: string | undefined,
  percent = "",
): StatLine | undefined {
  const missing = /^<not (supported|counted)>$/.exec(text)?.[1] as "supported" | "counted" | undefined;
  const value = missing ? (`not-${missing}` as const) : parseDecimal(text);
  return value !== undefined && name
    ? inUsualUnit({ name, value, unit, coverage: (parseDecimal(percent) ?? 100) / 100 })
    : undefined;
}

/** Some versions of perf give a time no unit, and then mean nanoseconds. Results must compare across versions. */
function inUsualUnit(row: StatLine): StatLine {
  const { name, value, unit } = row;
  if (RUN_TIME.test(name)) return { ...row, unit: unit || "ns" };
  if (!CLOCK.test(name) || unit === "msec") return row;
  return {
    ...row,
    unit: "msec",
    value: typeof value === "number" ? value / NANOSECONDS_PER_MILLISECOND : value,
  };
}

/** perf groups no digits in this format, but its decimal mark is the locale's. */
export function parseDecimal(text: string): number | undefined {
  const [, whole, fraction = "0"] = /^(\d+)(?:[.,\u066b](\d+))?$/.exec(text) ?? [];
  return whole ? Number(`${whole}.${fraction}`) : undefined;
}

/** An event has several rows if it has a wildcard, or the CPU has several kinds of core. */
export function readingOf(spec: string, rows: StatLine[]): Reading | undefined {
  const label = /[/,]name=([^,/]+)/.exec(spec)?.[1] ?? spec;
  const exact = rowsNamed(label, rows);
  const found = exact.length > 0 ? exact : rowsNamed(label + (/[:/]/.test(label) ? "u" : ":u"), rows);
  if (found.length === 0) return undefined;
  const [{ unit }] = found;
  const isUserOnly = exact.length === 0;
  const counted = found.flatMap(({ value, coverage }) =>
    typeof value === "number" ? [{ value, coverage }] : [],
  );
  if (counted.length === 0) {
    const value = found.some((row) => row.value === "not-counted") ? "not-counted" : "not-supported";
    return { value, unit, coverage: 0, isUserOnly };
  }
  if (found.length > 1 && found.every(({ name }) => KIND_OF_CORE.test(name))) {
    // perf scales each kind of core up to the whole run, as if the program had never left it.
    const share = sumBy(counted, (row) => row.coverage);
    const value = share > 0 ? sumBy(counted, (row) => row.value * row.coverage) / Math.min(1, share) : 0;
    return { value: Math.round(value), unit, coverage: share > 0.995 ? 1 : share, isUserOnly };
  }
  const coverage = Math.min(...counted.map((row) => row.coverage));
  return { value: sumBy(counted, (row) => row.value), unit, coverage, isUserOnly };
}

/** The lines that match a label. Lines with the same name count the same thing, so only the first is taken. */
function rowsNamed(label: string, rows: StatLine[]): StatLine[] {
  const glob = label.replace(/[.+]/g, "\\$&").replace(/\*+/g, "[^:]*").replaceAll("?", ".");
  const pattern = new RegExp(`^${glob}$`, "i");
  const plain = (name: string): string => name.replace(KIND_OF_CORE, "$1:$2$3").replace(/:$/, "");
  return rows
    .filter(({ name }) => pattern.test(name) || pattern.test(plain(name)))
    .filter((row, index, all) => all.findIndex(({ name }) => name === row.name) === index);
}
