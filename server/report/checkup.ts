import type { Checkup } from "../api/measuring";

/** The doctor's report as text. `emphasise` marks what needs attention. */
export function renderCheckup(
  { host, items, summary }: Checkup,
  emphasise = (text: string): string => text,
): string {
  const width = Math.max(...items.map(({ topic }) => topic.length)) + 2;
  const lines = items.flatMap(({ topic, value, cause, fix }) => {
    if (cause === undefined) return [topic.padEnd(width) + value];
    const indent = " ".repeat(width);
    return [topic.padEnd(width) + emphasise(value), `${indent}Why: ${cause}`, `${indent}Fix: ${fix}`];
  });
  return [`${"Host".padEnd(width)}${host}`, ...lines, "", summary, ""].join("\n");
}
