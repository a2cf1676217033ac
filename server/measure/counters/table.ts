// The table that `perf stat --no-big-num` prints for people. It is read only where `-x` would give no times:
//
//    Performance counter stats for './grid':
//
//                 1.88 msec task-clock     #  0.016 CPUs utilized
//              3003910      cycles                                  (62.50%)
//
//          0.102566106 seconds time elapsed

import { parseDecimal, type StatLine, statLineOf } from "./statLines";

const ROW = /^\s*(<not \w+>|\d\S*) (?:(\S+) | +) *([^\s#]+)/;
const PERCENT = /\( *(\d\S*)%\)\s*$/;
const FOOTER = /^\s*(\S+) seconds (time elapsed|user|sys)\s*$/;
const TIME_NAMES: Record<string, string> = {
  "time elapsed": "duration_time",
  user: "user_time",
  sys: "system_time",
};
const NANOSECONDS_PER_SECOND = 1e9;

export function parseTable(lines: string[]): StatLine[] {
  // The title quotes the program's arguments, which may run over lines that look like rows.
  const body = lines.slice(lines.findLastIndex((line) => line.endsWith("':")) + 1);
  // An event's further metrics have lines of their own, and its percentage may follow the last of them.
  const entries = body
    .join("\n")
    .replace(/\n(?= *#)/g, "")
    .split("\n");
  return entries.flatMap((entry) => timeRow(entry) ?? eventRow(entry) ?? []);
}

function timeRow(line: string): StatLine | undefined {
  const [, text = "", label = ""] = FOOTER.exec(line) ?? [];
  const seconds = parseDecimal(text);
  if (seconds === undefined) return undefined;
  return {
    name: TIME_NAMES[label],
    value: Math.round(seconds * NANOSECONDS_PER_SECOND),
    unit: "ns",
    coverage: 1,
  };
}

function eventRow(line: string): StatLine | undefined {
  const [, text = "", unit = "", name] = ROW.exec(line) ?? [];
  return statLineOf(text, unit, name, PERCENT.exec(line)?.[1]);
}
