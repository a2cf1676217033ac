// Answers in brief, for the top of a listing, a table or a hover: the first in a few lines, and the others in one each.

import type { Answer, Cause, Range } from "../api/explain";
import type { FunctionRef } from "../api/profile";
import { baseName, formatShare, printable, truncate, wrap } from "../base/text";
import { answerWords } from "./explain/words";

const CAUSE_NAMES: Record<Cause, string> = {
  memory: "waiting for memory",
  branch: "mispredicted branches",
  chain: "a chain of results",
  "not-vectorised": "a scalar loop",
  divider: "the divider",
  calls: "small calls",
  allocation: "allocation",
  contention: "contention",
  library: "a library routine",
  build: "how it was built",
  kernel: "the kernel",
  waiting: "off the CPU",
  instructions: "a busy core",
  unknown: "cannot tell why",
};

export const NO_CAUSE = "No one cause takes a notable part of the time.";

const NAME_WIDTH = "Gain  ".length;
/** It leaves room for the line and the cause after a long name. */
const MAX_NAME_LENGTH = 36;

/** `namesFunction` is false where the reader is looking at that function already. */
interface BriefOptions {
  width: number;
  namesFunction?: boolean;
}

/** A run or a function with too few samples says so itself, in more words. */
export function worthSaying(answers: Answer[]): Answer[] {
  return answers.filter(({ limit }) => limit.cause !== "unknown" || limit.reason !== "fewSamples");
}

export function briefLines(answers: Answer[], options: BriefOptions): string[] {
  const [first, ...later] = worthSaying(answers);
  if (!first) return [];
  return [
    ...answerLines(first, options),
    ...later.map((answer) =>
      truncate(named("Then", answerLine(answer, options.namesFunction)), options.width),
    ),
  ];
}

/** The first answer as running text. */
export function answerParagraph(answers: Answer[]): string {
  const first = worthSaying(answers).at(0);
  if (!first) return answers.length > 0 ? "" : NO_CAUSE;
  const facts = answerFacts(first).map(({ name, text }) => `${name}: ${text}`);
  return printable([`${whereText(first, true)}.`, ...facts].join(" "));
}

/** Where, why, the fix and the gain. */
function answerLines(answer: Answer, { width, namesFunction }: BriefOptions): string[] {
  return [...wrap(printable(whereText(answer, namesFunction)), width), ...adviceLines(answer, width)];
}

/** Why, the fix and the gain. */
export function adviceLines(answer: Answer, width: number): string[] {
  return answerFacts(answer).flatMap(({ name, text }) =>
    wrap(printable(text), width - NAME_WIDTH).map((line, index) => named(index === 0 ? name : "", line)),
  );
}

/** "grid.c:31: waiting for memory". */
export function causeLine(answer: Answer): string {
  const { source } = answer;
  return printable(`${source ? `${baseName(source.file)}:${source.line}` : "Here"}: ${causeText(answer)}`);
}

export function answerLine(answer: Answer, namesFunction = false): string {
  const { function: host } = answer;
  const name = namesFunction && host ? truncate(nameOf(host), MAX_NAME_LENGTH) : undefined;
  return printable(`${placed(answer, name)}: ${causeText(answer)}`);
}

/** "Now limited by memory at line 40 of grid.c." Empty if there is no answer. */
export function limitLine(answers: Answer[]): string {
  const first = worthSaying(answers).at(0);
  if (!first) return "";
  const { limit, source, function: host } = first;
  const place = source
    ? ` at line ${source.line} of ${baseName(source.file)}`
    : host
      ? ` in ${truncate(nameOf(host), MAX_NAME_LENGTH)}`
      : "";
  if (limit.cause === "unknown") return place && printable(`Now most of the time is${place}.`);
  const cause = causeText(first)
    .replace(CAUSE_NAMES.memory, "memory")
    .replace(CAUSE_NAMES.waiting, "waiting");
  return printable(`Now limited by ${cause}${place}.`);
}

export function causeText({ limit, certainty }: Answer): string {
  if (limit.cause === "unknown" && limit.callees) return "the functions that it calls";
  const cause = limit.cause === "library" ? limit.routine : CAUSE_NAMES[limit.cause];
  const doubt = certainty === "unsure" && limit.cause !== "unknown" ? " (unsure)" : "";
  return cause + doubt;
}

/** Code is marked with backticks. */
export function answerFacts(answer: Answer): { name: string; text: string }[] {
  const { fix } = answerWords(answer);
  return [
    { name: "Why", text: whyText(answer) },
    ...(fix ? [{ name: "Fix", text: fix }] : []),
    ...(answer.gain ? [{ name: "Gain", text: gainText(answer.gain) }] : []),
  ];
}

function whyText(answer: Answer): string {
  const { summary } = answerWords(answer);
  return answer.limit.cause === "unknown" ? summary : `${summary} (${answer.certainty})`;
}

export function whereText(answer: Answer, namesFunction = false): string {
  return placed(answer, namesFunction && answer.function ? nameOf(answer.function) : undefined);
}

export function shareText({ share, isOfLatency }: Answer): string {
  return `${formatShare(share, 0)} of ${isOfLatency ? "the sampled latency" : "the run"}`;
}

/** What goes before the place of an answer that is the sum of several. */
export function spreadText({ parts, share }: Answer): string | undefined {
  return parts && (parts[0].share >= share / 2 ? "chiefly" : "in many places, most");
}

/** A name that was made up from an address says nothing without its module. */
export function nameOf({ name, title, address, module }: FunctionRef): string {
  if (name !== null) return title;
  return address === null ? module.name : `${title} of ${module.name}`;
}

function placed(answer: Answer, name: string | undefined): string {
  const { source } = answer;
  const place = [
    spreadText(answer),
    name && `in ${name}`,
    source && `at ${baseName(source.file)}:${source.line}`,
  ].filter(Boolean);
  return shareText(answer) + (place.length > 0 ? `, ${place.join(" ")}` : "");
}

function gainText(gain: Range): string {
  return `An estimated ${rangeText(gain)} times as fast, for the whole program.`;
}

export function rangeText({ low, high }: Range): string {
  return [low, high].map((times) => times.toFixed(times < 1.5 ? 2 : 1)).join(" to ");
}

function named(name: string, text: string): string {
  return name.padEnd(NAME_WIDTH) + text;
}
