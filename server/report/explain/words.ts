// Puts an answer into words. Code is marked with backticks.

import type { Answer, Cause } from "../../api/explain";
import { formatShare } from "../../base/text";
import { cyclesText, tripsText } from "../listing/loops";
import { remarkText } from "../remarks";
import { type AnswerOf, type AnswerWords, code } from "./phrases";
import { allocation, build, contention, kernel, library, waiting } from "./program";
import { branch, chain, divider, memory } from "./stalls";
import { unknown } from "./unknown";
import { calls, instructions, notVectorised } from "./work";

const WORDS: { [C in Cause]: (answer: AnswerOf<C>) => AnswerWords } = {
  memory,
  branch,
  chain,
  "not-vectorised": notVectorised,
  divider,
  calls,
  allocation,
  contention,
  library,
  build,
  kernel,
  waiting,
  instructions,
  unknown,
};

export function answerWords(answer: Answer): AnswerWords & { evidence: string[] } {
  const words = (WORDS[answer.limit.cause] as (answer: Answer) => AnswerWords)(answer);
  return {
    ...words,
    evidence: [
      ...placeSentences(answer),
      partsSentence(answer),
      ...words.evidence,
      ...paceSentences(answer),
      ...remarkSentences(answer),
    ].flatMap((sentence) => sentence || []),
  };
}

function placeSentences({ inlined, isInDependency }: Answer): AnswerWords["evidence"] {
  return [
    inlined && `The line is in ${code(inlined)}, which is inlined here.`,
    isInDependency && "This is the code of a dependency. To change it, build with a copy of your own.",
  ];
}

function partsSentence({ parts = [] }: Answer): string | false {
  const named = parts.map(({ name, share }) => `${code(name)} (${formatShare(share, 0)})`);
  return named.length > 1 && `This is the sum for several functions, chiefly ${named.join(", ")}.`;
}

function remarkSentences({ remarks = [] }: Answer): string[] {
  return remarks.map((remark) => `A remark on line ${remark.source.line}: ${remarkText(remark)}.`);
}

function paceSentences({ pace }: Answer): AnswerWords["evidence"] {
  const { trips, cycles, estimatedCycles } = pace ?? {};
  const ideal = estimatedCycles
    ? `, where the core could do it in an estimated ${cyclesText(estimatedCycles)}`
    : "";
  return [
    cycles !== undefined && `An iteration of its loop takes a measured ${cyclesText(cycles)}${ideal}.`,
    trips !== undefined && `The loop makes about ${tripsText(trips)} each time that it is entered.`,
  ];
}
