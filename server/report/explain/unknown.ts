// The words for time whose cause we cannot tell, with what to do next.

import { formatShare, listSome } from "../../base/text";
import { cite } from "../findings/phrases";
import { type AnswerOf, type AnswerWords, code } from "./phrases";

const COUNTERS =
  "Record on a machine with hardware counters, where cache misses and mispredictions are sampled too.";
const UNKNOWNS = {
  fewSamples: ["It has too few samples.", "Record for longer."],
  noCode: [
    "Its code is not at hand, or has no symbol.",
    "Name the folder that holds its binary with `--binaries`.",
  ],
  noMissEvents: ["Where its time falls does not show why it is slow there.", COUNTERS],
  spread: [
    "No single cause stands out in its time or its misses.",
    "Count its stalls with `asmheat stat`, and read its listing.",
  ],
  noTime: [
    "SPE saw no misses or mispredictions that stand out here, and it does not measure time.",
    "Record in the mode `auto`, which samples cycles beside SPE.",
  ],
  offTheSamples: [
    "This time has no samples: it went to the kernel, or to waiting.",
    "Record with `asmheat record`, which tells those apart.",
  ],
};

export function unknown({ limit: { reason, parts, callees = [] }, at }: AnswerOf<"unknown">): AnswerWords {
  if (reason === "callees")
    return {
      summary: `Its time is in the functions that it calls, chiefly ${listSome(callees.map(code))}. Profile those.`,
      evidence: [at && `Most of it comes by way of ${cite(at)}.`],
    };
  const [why, next] = UNKNOWNS[reason];
  return {
    summary: `asmheat cannot tell what limits this. ${next}`,
    evidence: [
      why,
      parts &&
        `An estimated ${formatShare(parts.loads, 0)} of it is on loads and ${formatShare(parts.branches, 0)} on branches.`,
      parts && at && `The costliest instruction is ${cite(at)}.`,
    ],
  };
}
