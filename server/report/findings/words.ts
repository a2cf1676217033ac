// Puts findings into words. The files beside this one have the words of each family of rules.

import type { Finding, FindingOf, RuleId } from "../../api/analysis";
import { ENOUGH_SAMPLES } from "../../api/counts";
import { isManaged } from "../../api/language";
import { countOf, formatShare } from "../../base/text";
import { falseDependency, loopCarriedChain } from "./chains";
import { addressMode, fusableMultiply, immediateOperand, redundantExtension } from "./folding";
import { constantDivision, scalarBlockCopy, softwareCrc } from "./jobs";
import {
  dividerPressure,
  loadUse,
  loopAlignment,
  loopInvariant,
  loopOverhead,
  storeForwarding,
} from "./loops";
import { missingLoad, pointerChase, unpredictableBranch } from "./measured";
import { barrierForRelease, exclusiveAtomic, redundantBarrier } from "./ordering";
import { type FindingWords, sentences, wholeOf } from "./phrases";
import { skidFlag } from "./skid";

export { cite } from "./phrases";
export { skidExplanation } from "./skid";

const WORDS: { [Rule in RuleId]: (finding: FindingOf<Rule>) => FindingWords } = {
  skid: skidFlag,
  "pointer-chase": pointerChase,
  "missing-load": missingLoad,
  "unpredictable-branch": unpredictableBranch,
  "false-dependency": falseDependency,
  "loop-carried-chain": loopCarriedChain,
  "divider-pressure": dividerPressure,
  "load-use": loadUse,
  "store-forwarding": storeForwarding,
  "loop-invariant": loopInvariant,
  "loop-overhead": loopOverhead,
  "loop-alignment": loopAlignment,
  "exclusive-atomic": exclusiveAtomic,
  "redundant-barrier": redundantBarrier,
  "barrier-for-release": barrierForRelease,
  "constant-division": constantDivision,
  "scalar-block-copy": scalarBlockCopy,
  "software-crc": softwareCrc,
  "address-mode": addressMode,
  "fusable-multiply": fusableMultiply,
  "redundant-extension": redundantExtension,
  "immediate-operand": immediateOperand,
};

export function wordsOf<Rule extends RuleId>(finding: FindingOf<Rule>): FindingWords {
  const { summary, evidence, fix } = WORDS[finding.rule](finding);
  if (!fix) return { summary, evidence };
  return {
    summary,
    evidence: sentences(evidence, costSentence(finding)),
    fix: { assembly: withRewrite(fix.assembly, finding), source: fix.source },
  };
}

/** All that a finding has to say, a line for each part. */
export function messageLines(finding: Finding): string[] {
  const { summary, evidence } = wordsOf(finding);
  return [summary, evidence, ...fixesOf(finding).map(({ name, text }) => `${name}: ${text}`)];
}

/** Code that was written in assembly has no other source, and nobody edits what a JIT compiler writes. */
export function fixesOf(finding: Finding): { name: string; text: string }[] {
  const { fix } = wordsOf(finding);
  if (!fix) return [];
  const inAssembly = { name: "In assembly", text: fix.assembly };
  const inSource = { name: "In source", text: fix.source };
  const { language } = finding.target;
  return language === "assembly" ? [inAssembly] : isManaged(language) ? [inSource] : [inAssembly, inSource];
}

function costSentence({ share, basis }: FindingOf<RuleId>): string | undefined {
  if (!share || !basis) return undefined;
  if (basis.samples < ENOUGH_SAMPLES)
    return `The function has ${countOf(basis.samples, "sample")}, too few to tell what this code costs.`;
  return `This code has ${formatShare(share)} of ${wholeOf(basis)}.`;
}

function withRewrite(advice: string, { rewrite, unlessReturned = [] }: FindingOf<RuleId>): string {
  const code = rewrite?.code.join("; ");
  if (unlessReturned.length === 0) return sentences(advice, code && `\`${code}\``);
  const caveat = `This holds unless the function returns part of its result in ${unlessReturned.join(" or ")}.`;
  return sentences(advice, code && `\`${code}\`.`, caveat);
}
