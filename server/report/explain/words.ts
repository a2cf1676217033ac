// Puts an answer into words. Code is marked with backticks.

import type { Answer, Cause } from "../../api/explain";
import { branch, calls, chain, divider, instructions, memory, notVectorised, unknown } from "./code";
import type { AnswerOf, AnswerWords } from "./phrases";
import { allocation, build, contention, kernel, library, waiting } from "./program";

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
  return { ...words, evidence: words.evidence.flatMap((sentence) => sentence || []) };
}
