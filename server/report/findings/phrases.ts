// The phrases that the words of several rules share.

import type { Gain } from "../../api/analysis";
import type { SampleBasis } from "../../api/facts";
import type { InstructionRef } from "../../api/instructionRef";
import { formatAddress } from "../../base/address";
import { countOf } from "../../base/text";

/** Plain sentences, with code in backticks. */
export interface FindingWords {
  summary: string;
  evidence: string;
  fix?: Fix;
}

export interface Fix {
  /** Any rewrite is shown after it. */
  assembly: string;
  source: string;
}

/** Names an instruction in a message: "`ldr x0, [x1]` at 0x1340 (`node->next`)". */
export function cite({ text, address, access }: InstructionRef): string {
  return `\`${text}\` at ${formatAddress(address)}${access ? ` (\`${access.replaceAll("`", "'")}\`)` : ""}`;
}

/** Joins the sentences that are there. */
export function sentences(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(" ");
}

/** "1 cycle", "2.5 cycles". */
export function inCycles(cycles: number): string {
  const rounded = Number(cycles.toFixed(cycles < 1 ? 2 : 1));
  return `${rounded} cycle${rounded === 1 ? "" : "s"}`;
}

/** Undefined where the gain in cycles is not known. */
export function gainSentence(gain: Gain | undefined): string | undefined {
  if (!gain?.cycles) return undefined;
  const { now, fixed } = gain.cycles;
  const times = Number((now / fixed).toFixed(1));
  return `An iteration could go from an estimated ${inCycles(now)} to ${inCycles(fixed)}, up to ${times} times as fast.`;
}

/** "the function's cycles (of 1,200 samples)". */
export function wholeOf({ event, samples, isCorrected }: SampleBasis): string {
  return `the function's ${event} (of ${countOf(samples, "sample")}${isCorrected ? ", after skid correction" : ""})`;
}
