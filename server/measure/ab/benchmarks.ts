// Reads what a benchmark harness prints. It runs for a fixed time, so only its time for one iteration shows a change.

import { stripVTControlCharacters } from "node:util";

const SECONDS: Partial<Record<string, number>> = { ps: 1e-12, ns: 1e-9, us: 1e-6, µs: 1e-6, ms: 1e-3, s: 1 };
const NUMBER = String.raw`\d[\d,]*(?:\.\d+)?(?:e[+-]?\d+)?`;
const UNIT = String.raw`(?<unit>[pnuµm]?s)`;
const TIME = String.raw`(?<time>${NUMBER}) ${UNIT}`;

const FORMATS = [
  // Go. The name ends in the number of CPUs.
  String.raw`^(?<name>Benchmark\S*?)(?:-\d+)?\s+\d+\s+${TIME}/op.*`,
  // Google Benchmark gives wall time, CPU time and iterations: as a table, as CSV or as JSON.
  String.raw`^(?<name>\S(?:.*?\S)?) +${TIME} +[\d.e+-]+ [num]?s +\d+\b.*`,
  String.raw`^"(?<name>.+?)",\d+,(?<time>[\d.e+-]+),[\d.e+-]+,${UNIT},.*`,
  String.raw`"name": "(?<name>.+)",[^{}]*?"real_time": (?<time>[\d.e+-]+),[^{}]*?"time_unit": "${UNIT}"`,
  // Rust's libtest.
  String.raw`^test (?<name>\S+) +\.\.\. bench: +${TIME}/iter.*`,
  // Criterion gives an interval and its middle. A long name has a line of its own.
  String.raw`^(?<name>\S.*?)\s+time: +\[\S+ \S+ ${TIME} .*`,
].map((format) => new RegExp(format, "gm"));
/** Of Google Benchmark's statistics over repetitions, only the median stands for the benchmark. */
const [MEDIAN, OTHER_STATISTIC] = [/_median$/, /_(mean|stddev|cv|BigO|RMS)$/];
/** What the harnesses say of their timings besides, which varies. Google Benchmark's JSON is all of that kind. */
const COMMENTS = new RegExp(
  String.raw`^\s*(?:change:|thrpt:|time:|Found \d+ outliers|\d+ \([\d.]+%\) (?:low|high)|Performance has|No change in|` +
    String.raw`Change within|Benchmarking |\S+_(?:cv|BigO|RMS)\b).*|^\{\s*"context": \{[^]*`,
  "gm",
);
/** Above any line of a harness. A longer one would only slow the search. */
const LONG_LINE = /^.{500,}$/gm;

/** `benchmarks` has each one's seconds for one iteration, by name. `rest` is what the program printed besides. */
export function benchmarksIn(output: string): { benchmarks: Map<string, number>; rest: string } {
  const text = stripVTControlCharacters(output).replace(LONG_LINE, "");
  const benchmarks = new Map<string, number>();
  for (const { groups } of FORMATS.flatMap((format) => [...text.matchAll(format)])) {
    const { name = "", time = "", unit = "" } = groups ?? {};
    const seconds = Number(time.replaceAll(",", "")) * (SECONDS[unit] ?? NaN);
    if (seconds > 0 && !OTHER_STATISTIC.test(name)) benchmarks.set(name.replace(MEDIAN, ""), seconds);
  }
  const rest =
    benchmarks.size === 0
      ? output
      : [...FORMATS, COMMENTS].reduce((left, format) => left.replace(format, ""), text);
  return { benchmarks, rest };
}
