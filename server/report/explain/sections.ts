// Answers as the sections of a page: where, why, the fix and the gain, and then the evidence.

import type { Answer, Explanation } from "../../api/explain";
import {
  answerFacts,
  causeText,
  nameOf,
  NO_CAUSE,
  shareText,
  spreadText,
  whereText,
  worthSaying,
} from "../briefAnswers";
import { note, prose, sourceSpan } from "../page/content";
import type { Block, Facts, Section, Span } from "../page/model";
import { answerWords } from "./words";

const RANKING = "Answers are ranked by what a fix can save, and not by their shares.";
const NOTHING = `${NO_CAUSE} "asmheat top" shows how it is spread.`;

export function explanationSections({ answers }: Explanation): Section[] {
  if (answers.length === 0) return [{ title: "", blocks: [note(NOTHING)] }];
  const isOutOfOrder = answers.some(({ share }, index) => index > 0 && share > answers[index - 1].share);
  return answers.map((answer, index) => ({
    title: `${index + 1}. ${whereText(answer, true)}`,
    blocks: [factsOf(answer), ...(isOutOfOrder && answer === answers.at(-1) ? [note(RANKING)] : [])],
  }));
}

/** What the overview and a report open with: the first answer in full, and a line for each other. */
export function openingSection(answers: Answer[]): Section {
  const [first, ...later] = worthSaying(answers);
  const blocks: Block[] = first ? [{ kind: "subheading", text: linkedPlace(first) }, factsOf(first)] : [];
  const items = later.map((answer) => [...linkedPlace(answer), `: ${causeText(answer)}`]);
  if (items.length > 0) blocks.push({ kind: "list", items });
  return { title: "What limits it", blocks };
}

function factsOf(answer: Answer): Facts {
  const rows = [...answerFacts(answer), { name: "Evidence", text: answerWords(answer).evidence.join(" ") }];
  return { kind: "facts", rows: rows.map(({ name, text }) => ({ name, value: prose(text) })) };
}

function linkedPlace(answer: Answer): (string | Span)[] {
  const { function: host, at, source } = answer;
  if (!host) return [shareText(answer)];
  const link = host.hasCode ? { function: host, address: at?.address } : undefined;
  return [
    `${shareText(answer)}, ${[spreadText(answer), "in "].join(" ").trimStart()}`,
    { text: nameOf(host), style: "code", link },
    ...(source ? [" at ", sourceSpan(source)] : []),
  ];
}
