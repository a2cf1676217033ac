// The answers in a listing. They head it, and each also stands below its instruction, since a long listing opens there.

import type { Answer } from "../../api/explain";
import type { ListingPreview } from "../../api/listing";
import { groupBy } from "../../base/collections";
import { truncate, wrap } from "../../base/text";
import { adviceLines, answerLine, briefLines, causeLine, worthSaying } from "../briefAnswers";
import { proseWidth } from "./title";

export interface AnswerRow {
  kind: "answer";
  text: string;
  /** Absent in the title, which speaks of all. */
  answer?: Answer;
}

const LEAD = "; ┃ ";

/** In an editor, an answer that stands in full below its instruction takes only a line here. */
export function titleAnswerRows(listing: ListingPreview, isReport: boolean): AnswerRow[] {
  const [answers, width] = [worthSaying(listing.answers), widthOf(isReport)];
  const isSaidBelow = !isReport && placedAnswers(listing).at(0)?.answer === answers.at(0);
  const lines = isSaidBelow
    ? answers.flatMap((answer) => wrap(answerLine(answer), width))
    : briefLines(answers, { width });
  return lines.map((line) => ({ kind: "answer", text: LEAD + line }));
}

/** By instruction. They give no share, which would compete with the instruction's. A report's title is in view, so each takes a line. */
export function answerRowsByInstruction(
  listing: ListingPreview,
  isReport: boolean,
): Map<number, AnswerRow[]> {
  const width = widthOf(isReport);
  const rows = placedAnswers(listing).flatMap(({ answer, index }, rank) => {
    const advice = rank === 0 && !isReport ? adviceLines(answer, width) : [];
    const lines = [truncate(causeLine(answer), width), ...advice];
    return lines.map((line) => ({ kind: "answer" as const, text: LEAD + line, answer, index }));
  });
  return groupBy(rows, ({ index }) => index);
}

function widthOf(isReport: boolean): number {
  return proseWidth(isReport) + "; ".length - LEAD.length;
}

/** Those that stand at an instruction of this function, in their order. "Cannot tell" does only if it is the first. */
export function placedAnswers({ answers, code }: ListingPreview): { answer: Answer; index: number }[] {
  return worthSaying(answers)
    .filter(({ limit }, rank) => rank === 0 || limit.cause !== "unknown")
    .flatMap((answer) =>
      answer.at && answer.function?.id === code.function.id ? { answer, index: answer.at.index } : [],
    );
}
