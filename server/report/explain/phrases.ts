// What the words of all answers share.

import type { Answer, Cause, LimitOf } from "../../api/explain";
import type { Language } from "../../api/language";
import { formatShare, formatSize } from "../../base/text";
import { cite } from "../findings/phrases";

export const MAX_CITED = 4;

export interface AnswerWords {
  summary: string;
  /** What is absent or false is left out. */
  evidence: (string | false | undefined)[];
  /** Absent where we know of none. */
  fix?: string;
}

export type AnswerOf<C extends Cause> = Omit<Answer, "limit"> & { limit: LimitOf<C> };

/** Assembly is advised as C is. */
export function inLanguage<Text extends string | undefined>(
  language: Language,
  texts: Record<Exclude<Language, "assembly">, Text>,
): Text {
  return texts[language === "assembly" ? "c" : language];
}

export function blameSentence(
  { at, isOfLatency }: Pick<Answer, "at" | "isOfLatency">,
  part: number,
  what: string,
): string {
  const chief = at ? `, chiefly ${cite(at)}` : "";
  if (isOfLatency) return `${formatShare(part, 0)} of the latency in this code is on ${what}${chief}.`;
  return `After skid correction, an estimated ${formatShare(part, 0)} of the time in this code is on ${what}${chief}.`;
}

export function sizeText(bytes: number): string {
  return bytes < 2 ** 20 ? `${Math.ceil(bytes / 2 ** 10)} KiB` : formatSize(bytes);
}

export function code(name: string): string {
  return `\`${name.replaceAll("`", "'")}\``;
}
