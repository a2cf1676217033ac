// An explanation as a page: for each answer, where, why, the fix and the gain, and then the evidence.

import type { Answer, Explanation, Range } from "../../api/explain";
import type { FunctionRef } from "../../api/profile";
import { baseName, formatShare } from "../../base/text";
import { note, prose } from "../page/content";
import type { Facts, Section } from "../page/model";
import { answerWords } from "./words";

const NOTHING = 'No one cause takes a notable part of the time. "asmheat top" shows how it is spread.';

export function explanationSections({ answers }: Explanation): Section[] {
  return answers.length > 0 ? answers.map(answerSection) : [{ title: "", blocks: [note(NOTHING)] }];
}

function answerSection(answer: Answer, index: number): Section {
  const { function: host, share, source, gain, certainty, limit } = answer;
  const { summary, evidence, fix } = answerWords(answer);
  const place = [host && nameOf(host), source && `${baseName(source.file)}:${source.line}`].filter(Boolean);
  const rows: Facts["rows"] = [
    { name: "Why", value: prose(limit.cause === "unknown" ? summary : `${summary} (${certainty})`) },
    ...(fix ? [{ name: "Fix", value: prose(fix) }] : []),
    ...(gain ? [{ name: "Gain", value: gainText(gain) }] : []),
    { name: "Evidence", value: prose(evidence.join(" ")) },
  ];
  const title = `${index + 1}. ${formatShare(share, 0)} of the run${place.length > 0 ? `, in ${place.join(" at ")}` : ""}`;
  return { title, blocks: [{ kind: "facts", rows }] };
}

function gainText({ low, high }: Range): string {
  const [least, most] = [low, high].map((times) => times.toFixed(times < 1.5 ? 2 : 1));
  return `An estimated ${least} to ${most} times as fast, for the whole program.`;
}

/** A name that was made up from an address says nothing without its module. */
function nameOf({ name, title, address, module }: FunctionRef): string {
  if (name !== null) return title;
  return address === null ? module.name : `${title} of ${module.name}`;
}
