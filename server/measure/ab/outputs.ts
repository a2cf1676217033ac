// Whether two programs print the same result. Many also print their own time, a process id or a path, so each side's
// runs are first compared among themselves, and only the words that stay the same count.

import type { Problem } from "../../base/problem";
import { printable, truncate } from "../../base/text";

/** What one run printed. `text` is only its start, if there was much. */
export interface Output {
  checksum: string;
  text: string;
  isWhole: boolean;
  /** How long the run took. A longer time in its output cannot be its own. */
  seconds: number;
}

/** One place in the output, over all runs of a side. `least` and `most` are of the number in it, if it has one. */
interface Word {
  text: string;
  varies: boolean;
  isTime: boolean;
  least: number;
  most: number;
}

const NUMBER = String.raw`\d+(?:,\d{3})*(?:\.\d+)?(?:e[+-]?\d+)?`;
const UNIT = String.raw`(?<scale>[nuµμm]?)s(?:ecs?|econds?)?|(?<word>nano|micro|milli)seconds?`;
const RATE = String.raw`[kmgt]?flops|fps|[a-z]{0,12} ?[a-z]{0,12}/(?:s|sec|second|op|iter\w*)`;
const LABEL = String.raw`(?:time|elapsed|took|duration|seconds|\bin\b)\w{0,12}\W{1,4}`;
/** A time of day, a rate, or a length of time: a number with a unit after it, or a fraction with a word for time before it. */
const TIME = new RegExp(
  String.raw`\b\d\d:\d\d(?::\d\d)?\b|\b${NUMBER} ?(?:${RATE})\b|\b(?<length>${NUMBER}) ?(?:${UNIT})\b|(?<=${LABEL})(?<bare>\d+\.\d+)`,
  "giu",
);
const SCALES: Partial<Record<string, number>> = {
  n: 1e-9,
  nano: 1e-9,
  u: 1e-6,
  µ: 1e-6,
  μ: 1e-6,
  micro: 1e-6,
  m: 1e-3,
  milli: 1e-3,
};
/** A program may round its time up to a whole second. */
const MOST_ROUNDING_SECONDS = 1;
const TIME_MARK = "\0";
/** Punctuation parts words, and is otherwise left out, as are a table's rules. */
const WORD = /\0\S+|-?[\p{L}\p{N}_]+(?:\.\d+(?:e[+-]?\d+)?)*/gu;
/** Two sides' numbers must lie this far apart to suggest that they did different amounts of work. */
const NOTABLE_GAP = 1.03;
const CONTEXT_WORDS = 3;
const MAX_QUOTE_LENGTH = 60;

/** What the runs of one side have printed so far. */
export class Outputs {
  /** Undefined once two runs have printed different numbers of words. */
  words?: Word[];
  first?: Output;
  readonly checksums = new Set<string>();
  /** Nothing in them was taken for a time or a path. */
  isLiteral = true;

  /** `names` are what the program may call itself, which is no part of its result. */
  constructor(private readonly names: RegExp) {}

  add(output: Output): void {
    if (this.checksums.has(output.checksum)) return;
    this.checksums.add(output.checksum);
    const words = this.wordsIn(output);
    if (!this.first) [this.first, this.words] = [output, words];
    else this.words = this.words && merged(this.words, words, output.isWhole);
  }

  private wordsIn({ text, isWhole, seconds }: Output): Word[] {
    const plain = text.replaceAll(TIME_MARK, "\ufffd");
    const marked = plain.replace(this.names, "PROGRAM").replace(TIME, (time: string, ...rest: unknown[]) => {
      const { length, bare, scale = "", word = scale } = rest.at(-1) as Partial<Record<string, string>>;
      const stated = Number((length ?? bare ?? "0").replaceAll(",", "")) * (SCALES[word.toLowerCase()] ?? 1);
      return stated <= seconds + MOST_ROUNDING_SECONDS ? ` ${TIME_MARK}${time.replaceAll(" ", "")} ` : time;
    });
    this.isLiteral &&= marked === plain;
    const words = (marked.match(WORD) ?? []).map(wordOf);
    return isWhole ? words : words.slice(0, -1);
  }
}

function wordOf(marked: string): Word {
  const isTime = marked.startsWith(TIME_MARK);
  const text = isTime ? marked.slice(1) : marked;
  const number = parseFloat(/\d[\d.,]*/.exec(text)?.[0].replaceAll(",", "") ?? "");
  return { text, varies: false, isTime, least: number, most: number };
}

function merged(known: Word[], words: Word[], isWhole: boolean): Word[] | undefined {
  if (isWhole && known.length !== words.length) return undefined;
  return known.slice(0, words.length).map((word, index) => ({
    ...word,
    varies: word.varies || word.text !== words[index].text,
    least: Math.min(word.least, words[index].least),
    most: Math.max(word.most, words[index].most),
  }));
}

/** Says how B's result differs from A's. Undefined if it does not, or if A's own runs are too unlike to tell. */
export function differenceOf(a: Outputs, b: Outputs): string | undefined {
  if (!a.words) return undefined;
  if (!b.words) return "What B prints changes from run to run, and what A prints does not.";
  const [ofA, ofB] = [a.words, b.words];
  const isWhole = a.first?.isWhole === true || b.first?.isWhole === true;
  const length = (isWhole ? Math.max : Math.min)(ofA.length, ofB.length);
  const index = Array.from({ length }).findIndex((_, at) => differ(ofA.at(at), ofB.at(at)));
  if (index >= 0)
    return ofB.at(index)?.varies && ofB[index].text === ofA.at(index)?.text
      ? `A always prints ${quoted(ofA, index)}, and B only sometimes.`
      : `A prints ${quoted(ofA, index)} where B prints ${quoted(ofB, index)}.`;
  const hasUnseenDifference =
    a.checksums.size === 1 &&
    (a.first?.text === b.first?.text || (a.isLiteral && b.isLiteral)) &&
    [...b.checksums].some((checksum) => !a.checksums.has(checksum)) &&
    !ofB.some(({ varies }) => varies);
  return hasUnseenDifference
    ? "Their outputs have different checksums, by their spacing, their punctuation, or what follows their start."
    : undefined;
}

function differ(a: Word | undefined, b: Word | undefined): boolean {
  if (!a || !b) return true;
  return !(a.isTime && b.isTime) && !a.varies && (b.varies || a.text !== b.text);
}

/** Two programs that run for a fixed time take equally long. Only a count or a rate that they print then tells them apart. */
export function unlikeCountsOf({ words: a = [] }: Outputs, { words: b = [] }: Outputs): string | undefined {
  const index = a
    .slice(0, b.length)
    .findIndex(
      ({ varies, least, most }, at) =>
        varies && (least > b[at].most * NOTABLE_GAP || b[at].least > most * NOTABLE_GAP),
    );
  return index < 0 ? undefined : `A prints ${quoted(a, index)} where B prints ${quoted(b, index)}`;
}

/** For outputs that could be compared only in part, or not at all. */
export function uncomparedProblems({ words, first, checksums }: Outputs): Problem[] {
  if (words && (first?.isWhole !== false || checksums.size === 1)) return [];
  const message = `What A prints changes from run to run, so ${words ? "only its start was" : "it was not"} compared with what B prints.`;
  return [{ code: "output-varies", message }];
}

function quoted(words: Word[], index: number): string {
  if (index >= words.length) return index === 0 ? "nothing" : "nothing more";
  const near = words.slice(Math.max(0, index - CONTEXT_WORDS), index + 1);
  return `"${printable(near.map(({ text }) => truncate(text, MAX_QUOTE_LENGTH)).join(" "))}"`;
}
