// Puts findings into words.

import type { Finding, FindingWords, InstructionRef, SkidSummary } from "../../api/analysis";
import { formatAddress } from "../../base/address";

export function wordsOf(finding: Finding): FindingWords {
  return finding.words;
}

/** All that a finding has to say, a line for each part. */
export function messageLines(finding: Finding): string[] {
  const { summary, evidence } = wordsOf(finding);
  return [summary, evidence, ...fixesOf(finding).map(({ name, text }) => `${name}: ${text}`)];
}

/** Code that was written in assembly has no other source. */
export function fixesOf(finding: Finding): { name: string; text: string }[] {
  const { fix } = wordsOf(finding);
  if (!fix) return [];
  const inAssembly = { name: "In assembly", text: fix.assembly };
  return finding.isInAssembly ? [inAssembly] : [inAssembly, { name: "In source", text: fix.source }];
}

/** The status of skid correction, in a sentence or two. */
export function skidExplanation(skid: SkidSummary): string {
  return skid.explanation;
}

/** Names an instruction in a message: "`ldr x0, [x1]` at 0x1340". */
export function cite({ text, address }: InstructionRef): string {
  return `\`${text}\` at ${formatAddress(address)}`;
}
