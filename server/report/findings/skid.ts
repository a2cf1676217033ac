// The words for skid flags, and for the status of skid correction.

import type { FindingOf, SkidSummary } from "../../api/analysis";
import { ENOUGH_SAMPLES } from "../../api/counts";
import type { AddressKind, SkidContender, SkidFacts, StallKind } from "../../api/facts";
import type { InstructionRef } from "../../api/instructionRef";
import { countOf, formatShare } from "../../base/text";
import { cite, type FindingWords, sentences } from "./phrases";

const STALLS: Record<Extract<StallKind, string>, string> = {
  divide: "a divide",
  squareRoot: "a square root",
  atomic: "an atomic update",
  barrier: "a barrier, which waits for earlier accesses",
  string: "a repeated string instruction",
  system: "a slow system instruction",
  gather: "a gather",
  scatter: "a scatter",
  call: "a call: what ran just before was the end of the callee",
  indirectCall: "an indirect call: the time went to the end of the callee, or to a wrong guess at the target",
  unknown: "an instruction that asmheat does not know",
  indirectBranch: "an indirect branch that is probably mispredicted",
  dataBranch: "a branch on data that is probably mispredicted",
  loopExit: "a loop's exit that is probably mispredicted",
  countedBranch: "a branch that may be mispredicted",
  branchShadow: "a mispredicted branch, after which this work overlaps with nothing",
};

const ADDRESSES: Record<AddressKind | "ordered", string> = {
  chase: "that follows a chain of pointers",
  indirect: "whose address comes from another load",
  scattered: "whose address jumps about",
  strided: "that strides through memory",
  "vector-stream": "that streams through memory",
  unknown: "that may wait for memory",
  fixed: "at a fixed address, which waits if it is contended or was just stored",
  "small-table": "in a small table",
  "same-line": "in a cache line that was just used",
  stack: "on the stack",
  ordered: "that is ordered or exclusive",
};

/** The status of skid correction, in a sentence or two. */
export function skidExplanation({ status, event, samples, unknown, entryShare }: SkidSummary): string {
  if (status === "precise") return `Samples of ${event} are precise, so they do not skid.`;
  if (status === "not-enough-evidence")
    return `Not enough evidence to correct skid: ${countOf(samples, "sample")}, and it takes ${ENOUGH_SAMPLES}. Record for longer.`;
  if (unknown === "instructions")
    return "Skid is not corrected: blame is as measured, and a slow instruction's samples often fall after it.";
  if (unknown === "event")
    return `asmheat does not know which instructions raise ${event}, so its skid is not corrected.`;
  return sentences(
    `Samples of ${event} skid. The corrected shares are estimates.`,
    entryShare !== undefined &&
      `${formatShare(entryShare, 0)} fell on the first instruction: look for their cause at the call that led here.`,
  );
}

export function skidFlag({ at, facts, share = 0, confidence }: FindingOf<"skid">): FindingWords {
  const own = facts.contenders.find(({ instruction }) => instruction.index === at.index);
  const culprits = facts.contenders.filter((contender) => contender !== own);
  const names = facts.contenders.map(
    (contender) =>
      `${contender === own ? "this instruction" : cite(contender.instruction)} (${formatShare(contender.part, 0)})`,
  );
  const claim = facts.isSplit
    ? `could come from ${names.join(" or ")}, so the blame is split`
    : `${confidence === "low" ? "may" : "probably"} come from ${cite(culprits[0].instruction)}`;
  return {
    summary: `Skid: the samples here (${formatShare(share, 0)} of ${facts.event}) ${claim}.`,
    evidence: sentences(
      `${countOf(facts.samples, "sample")} fell here${ownClause(facts, own)}.`,
      ...culprits.map((culprit) => culpritSentence(culprit, at)),
      `Confidence: ${confidence}.`,
    ),
  };
}

function ownClause({ cannot }: SkidFacts, own: SkidContender | undefined): string {
  if (own) return `, on ${stallPhrase(own.stall)}`;
  return cannot ? `, on an instruction that cannot ${cannot === "stall" ? "stall" : "raise this event"}` : "";
}

function culpritSentence({ instruction, stall, way, witness }: SkidContender, at: InstructionRef): string {
  const distance = way?.steps === 1 ? "just before it" : `${way?.steps} instructions before it`;
  const jump = instruction.index > at.index ? " by a jump back" : " by a taken branch";
  const where = way ? `, ${distance}${way.jumps ? jump : ""},` : "";
  return sentences(
    `\`${instruction.text}\`${where} is ${stallPhrase(stall)}.`,
    witness && `It also has ${formatShare(witness.share, 0)} of the function's ${witness.event}.`,
  );
}

function stallPhrase(stall: StallKind): string {
  if (typeof stall === "string") return STALLS[stall];
  if ("latency" in stall) return `an instruction that takes ${stall.latency} cycles`;
  return `${stall.access === "update" ? "an" : "a"} ${stall.access} ${ADDRESSES[stall.address]}`;
}
