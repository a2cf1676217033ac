// Reads what a benchmark harness prints. It runs for a fixed time, so only its time for one iteration shows a change.

import { stripVTControlCharacters } from "node:util";

const SECONDS: Partial<Record<string, number>> = { ps: 1e-12, ns: 1e-9, us: 1e-6, µs: 1e-6, ms: 1e-3, s: 1 };
const TIME = String.raw`(?<time>\d[\d,]*(?:\.\d+)?(?:e[+-]?\d+)?) (?<unit>[pnuµm]?s)`;

const FORMATS = [
  // Go. The name ends in the number of CPUs.
  String.raw`^(?<name>Benchmark\S*?)(?:-\d+)?\s+\d+\s+${TIME}/op`,
  // Google Benchmark gives wall time, CPU time and iterations. The statistics of its repetitions are no benchmarks.
  String.raw`^(?<name>\S.*?)(?<!_mean|_median|_stddev|_cv| ) +${TIME} +[\d.e+-]+ [num]?s +\d+\b`,
  // Rust's libtest.
  String.raw`^test (?<name>\S+) +\.\.\. bench: +${TIME}/iter`,
  // Criterion gives an interval and its middle. A long name has a line of its own.
  String.raw`^(?<name>\S.*?)\s+time: +\[\S+ \S+ ${TIME} `,
].map((format) => new RegExp(format, "gm"));
/** Above any line of a harness. A longer one would only slow the search. */
const LONG_LINE = /^.{500,}$/gm;

/** Each benchmark's seconds for one iteration, by name. Of repetitions, the last counts. */
export function benchmarksIn(output: string): Map<string, number> {
  const text = stripVTControlCharacters(output).replace(LONG_LINE, "");
  const found = FORMATS.flatMap((format) => [...text.matchAll(format)]).map(
    ({ groups }): [string, number] => {
      const { name = "", time = "", unit = "" } = groups ?? {};
      return [name, Number(time.replaceAll(",", "")) * (SECONDS[unit] ?? NaN)];
    },
  );
  return new Map(found.filter(([, seconds]) => seconds > 0));
}
