// The answers in a listing. They head it, and each also stands below its instruction, since a long listing opens there.

import type { Answer } from "../../api/explain";
import type { ListingPreview } from "../../api/listing";
import { groupBy } from "../../base/collections";
import { truncate } from "../../base/text";
import { answerLine, answerLines, briefLines, worthSaying } from "../briefAnswers";
import { PROSE_WIDTH } from "./title";

export interface AnswerRow {
  kind: "answer";
  text: string;
  /** Absent in the title, which speaks of all. */
  answer?: Answer;
}

const LEAD = "; ┃ ";
const WIDTH = PROSE_WIDTH + "; ".length - LEAD.length;

export function titleAnswerRows({ answers }: ListingPreview): AnswerRow[] {
  return briefLines(answers, { width: WIDTH }).map((line) => ({ kind: "answer", text: LEAD + line }));
}

/** By instruction. With `isTitleInView`, as on paper, the first answer too takes only a line. */
export function answerRowsByInstruction(
  listing: ListingPreview,
  isTitleInView: boolean,
): Map<number, AnswerRow[]> {
  const rows = placedAnswers(listing).flatMap(({ answer, index }, rank) => {
    const lines =
      rank === 0 && !isTitleInView
        ? answerLines(answer, { width: WIDTH })
        : [truncate(answerLine(answer), WIDTH)];
    return lines.map((line) => ({ kind: "answer" as const, text: LEAD + line, answer, index }));
  });
  return groupBy(rows, ({ index }) => index);
}

/** Those that stand at an instruction of this function, in their order. "Cannot tell" does only if it is the first. */
export function placedAnswers({ answers, code }: ListingPreview): { answer: Answer; index: number }[] {
  return worthSaying(answers)
    .filter(({ limit }, rank) => rank === 0 || limit.cause !== "unknown")
    .flatMap((answer) =>
      answer.at && answer.function?.id === code.function.id ? { answer, index: answer.at.index } : [],
    );
}
