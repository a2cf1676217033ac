// Tells which findings an answer speaks for already, so that no screen gives one cause twice.

import type { Finding } from "./analysis";
import type { Answer } from "./explain";
import type { FunctionId } from "./profile";

/** Whether a finding in the function `host` bears on the very limit that an answer names. */
export function hasSameCause(answer: Answer, host: FunctionId, { limit }: Finding): boolean {
  return (
    limit?.cause === answer.limit.cause && answer.function?.id === host && answer.at?.index === limit.at.index
  );
}
