// How amounts and their changes are written. A change always has a sign or a word, and never colour alone.

import { type Change, type Pair, relativeChange, type Verdict } from "../../api/comparison";
import { NANOSECONDS, TIME_UNITS } from "../../base/timeUnits";
import type { Span } from "../page/model";

const COUNT_UNITS: typeof TIME_UNITS = [
  [1e12, "T"],
  [1e9, "G"],
  [1e6, "M"],
  [1e3, "k"],
  [1, ""],
];
const DIGITS = 3;
/** From here on, "12×" is easier to read than "+1100%". */
const FACTOR_FROM = 10;

export const VERDICT_MARKS: Record<Verdict, string> = {
  better: "▼",
  worse: "▲",
  noise: "≈",
  unknown: "?",
  changed: "≠",
};
const VERDICT_WORDS: Record<Verdict, string> = {
  better: "better",
  worse: "worse",
  noise: "within noise",
  unknown: "cannot tell",
  changed: "changed",
};
const VERDICT_STYLES: Record<Verdict, Span["style"]> = {
  better: "better",
  worse: "worse",
  noise: "muted",
  unknown: undefined,
  changed: undefined,
};

export function amountText(amount: number, unit: string): string {
  if (amount === 0) return "0";
  const scale = NANOSECONDS[unit];
  const value = Number((amount * (scale ?? 1)).toPrecision(DIGITS));
  const steps = scale ? TIME_UNITS : COUNT_UNITS;
  const [size, suffix] = steps.find(([from]) => value >= from) ?? steps[steps.length - 1];
  const figure = value < 1e3 && Number.isInteger(value) ? value : (value / size).toPrecision(DIGITS);
  const text = [String(figure), suffix].filter(Boolean).join(" ");
  return scale || unit === "" ? text : `${text}${unit === "%" ? "" : " "}${unit}`;
}

export function differenceText({ before, after }: Change, unit: string): string {
  return signOf(after - before) + amountText(Math.abs(after - before), unit);
}

export function percentText(change: Pair<number>): string {
  const relative = relativeChange(change);
  if (relative === Infinity) return "new";
  if (relative === -1) return "gone";
  if (relative + 1 >= FACTOR_FROM) return `${(relative + 1).toFixed(0)}×`;
  const percent = Math.abs(relative * 100);
  // What is left is never rounded away to -100%.
  if (relative < 0 && percent > 99) return `-${Math.min(percent, 99.9).toFixed(1)}%`;
  return `${signOf(relative)}${percent.toFixed(percent < 10 ? 1 : 0)}%`;
}

export function marginText({ margin }: Change, unit: string): string {
  return `±${amountText(margin, unit)}`;
}

export function verdictText({ verdict }: Change): string {
  return `${VERDICT_MARKS[verdict]} ${VERDICT_WORDS[verdict]}`;
}

export function tinted(text: string, { verdict }: Change): Span {
  return { text, style: VERDICT_STYLES[verdict] };
}

/** "from 1.20 s to 310 ms (-74%)". */
export function movementText(change: Change, unit: string): string {
  return `from ${amountText(change.before, unit)} to ${amountText(change.after, unit)} (${percentText(change)})`;
}

function signOf(value: number): string {
  return value > 0 ? "+" : value < 0 ? "-" : "";
}
