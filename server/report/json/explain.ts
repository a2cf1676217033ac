// The JSON of `explain`.

import type { Answer, Explanation } from "../../api/explain";
import type { ExplainJson } from "../../api/json/explain";
import { formatAddress } from "../../base/address";
import type { Problem } from "../../base/problem";
import { answerWords } from "../explain/words";

export function explainJson({ profile, answers }: Explanation, problems: Problem[]): ExplainJson {
  return { time: profile.outcome.time, answers: answers.map(answerJson), problems };
}

export function answerJson(answer: Answer): ExplainJson["answers"][number] {
  const { limit, share, at, source, certainty, gain } = answer;
  const { summary, evidence, fix } = answerWords(answer);
  return {
    cause: limit.cause,
    share,
    function: answer.function?.name ?? null,
    address: at ? formatAddress(at.address) : null,
    source: source ? { file: source.file, line: source.line } : null,
    confidence: certainty,
    summary,
    evidence,
    fix: fix ?? null,
    gain: gain ?? null,
  };
}
