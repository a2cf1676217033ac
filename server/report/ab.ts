// The result of timing two programs in pairs: the verdict first, and then the times behind it.

import { type Ab, abText, type AbTimes, type AbVerdict, factorText } from "../api/ab";
import { countOf } from "../base/text";
import { amountText } from "./comparison/figures";
import { note, numeric } from "./page/content";
import type { Block, Cell, Section, Span } from "./page/model";

const CLOCK_NAMES: Record<Ab["clock"], string> = {
  wall: "Wall time",
  cpu: "CPU time",
  unqueued: "Wall time, less waits for a CPU",
};
const STYLES: Record<AbVerdict, Span["style"]> = {
  faster: "better",
  slower: "worse",
  same: "strong",
  inconclusive: "strong",
};
/** With one of these, the times are known, but do not make a verdict. */
const DOUBTS = ["different-output", "fixed-time", "mixed-benchmarks"];

export function abSections(result: Ab, line = verdictLine(result)): Section[] {
  const headline: Block = {
    kind: "paragraph",
    text: { text: line, style: STYLES[result.verdict] },
  };
  return [{ title: "", blocks: [headline, timesTable(result), note(basisText(result))] }];
}

/** The verdict, and anything that stands against it, in a line. `names` are for the sides, where the user did not give them as A and B. */
export function verdictLine(result: Ab, names?: [a: string, b: string]): string {
  const { verdict, ratio, problems } = result;
  const doubt = problems.find(({ code }) => DOUBTS.includes(code));
  if (!doubt) return `${abText(result)}.`;
  const legend = names && /\bA\b/.test(doubt.message) ? ` A is ${names[0]}, and B ${names[1]}.` : "";
  if (verdict === "slower") return `${abText(result)}. ${doubt.message}${legend}`;
  const differs = doubt.code === "different-output" && ratio.high < 1;
  return `No verdict. ${doubt.message}${legend}${differs ? ` By time alone, it is ${factorText(ratio)}.` : ""}`;
}

/** The problems that `verdictLine` leaves out. */
export function abNotes({ problems }: Ab): Ab["problems"] {
  return problems.filter(({ code }) => !DOUBTS.includes(code));
}

function timesTable({ clock, time, benchmarks }: Ab): Block {
  const whole = {
    [CLOCK_NAMES[clock]]: time.judged,
    [CLOCK_NAMES.wall]: time.wall,
    [CLOCK_NAMES.cpu]: time.cpu,
  };
  const rows =
    benchmarks.length > 0
      ? benchmarks.map((each) => [
          ...rowOf(each.name, each),
          each.verdict === "inconclusive" ? "cannot tell" : each.verdict,
        ])
      : Object.entries(whole).map(([name, times]) => rowOf(name, times));
  const [name, ...rest] =
    benchmarks.length > 0 ? [{ title: "One iteration of" }, { title: "B is" }] : [{ title: "Median" }];
  return { kind: "table", columns: [name, ...["A", "B", "B / A", "Interval"].map(numeric), ...rest], rows };
}

function rowOf(name: string, { a, b, ratio: { value, low, high } }: AbTimes): Cell[] {
  const times = [a, b].map((seconds) => amountText(seconds * 1e9, "ns"));
  return [name, ...times, value.toFixed(3), `${low.toFixed(3)} to ${high.toFixed(3)}`];
}

function basisText({ pairs, clock, floor, benchmarks, verdict, problems }: Ab): string {
  const measure =
    benchmarks.length > 0
      ? "each benchmark's own time for an iteration"
      : CLOCK_NAMES[clock].replace("Wall", "wall");
  const isNoisy = verdict === "inconclusive" && !problems.some(({ code }) => DOUBTS.includes(code));
  const next = isNoisy ? " More pairs or a quieter machine would narrow the interval." : "";
  return `Judged by ${measure}, over ${countOf(pairs, "pair")}. A change of under ${floor}% counts as none.${next}`;
}

export function abGateText({ gate }: Ab): string {
  const most = `${gate?.threshold}% slower`;
  if (gate?.outcome === "passed") return `B is at most ${most}.`;
  return gate?.outcome === "regression"
    ? `B is more than ${most}.`
    : `These pairs do not show that B does the same work and is at most ${most}.`;
}
