// Finds in the source line at fault what its author calls the thing that a fix speaks of. Each gives a name only where the
// line has just one candidate.

import type { Answer } from "../../api/explain";
import { code } from "./phrases";

type Line = Pick<Answer, "sourceText">;

/** A variable, with any fields after it, that is neither called nor indexed. */
const NAME = String.raw`[\p{L}_][\p{L}\d_]*(?:(?:\.|->)[\p{L}_][\p{L}\d_]*)*(?![\p{L}\d_.([:!]|->)`;
/** Longer lines are generated, or hold many statements. */
const MAX_LINE_LENGTH = 300;

export function divisorIn(line: Line): string | undefined {
  return countIn(line, /[%/]/g) === 1 ? onlyMatch(line, String.raw`[%/]=?\s*(${NAME})`) : undefined;
}

export function accumulatorIn(line: Line): string | undefined {
  return countIn(line, /[+-]=/g) === 1
    ? onlyMatch(line, String.raw`(?<![\p{L}\d_.>*\]])(${NAME})\s*[+-]=`)
    : undefined;
}

export function conditionIn(line: Line): string | undefined {
  const condition =
    onlyMatch(line, String.raw`\bif\s*\(((?:[^()]|\([^()]*\)){1,60})\)\s*[\p{L}_{*+]`) ??
    onlyMatch(line, String.raw`\bif\s+([^{};(][^{};]{0,59}?)\s*\{`);
  return countIn(line, /\bif\b|\?/g) === 1 ? condition : undefined;
}

/** A constant index picks a part of one item, so what has only those is not the data that is too large. */
export function arrayIn(line: Line & Pick<Answer, "at">): string | undefined {
  const [, array] = /^([^[(…]+)\[(?!\d+\])/.exec(line.at?.access ?? "") ?? [];
  return array
    ? code(array)
    : onlyMatch(line, String.raw`([\p{L}_][\p{L}\d_]*(?:(?:\.|->)[\p{L}_][\p{L}\d_]*)*)\[(?!\d+\])`);
}

/** The field of an array's element that an access reads. */
export function fieldIn({ at }: Pick<Answer, "at">): string | undefined {
  const [, field] = /\]\.([\p{L}\d_.]+)$/u.exec(at?.access ?? "") ?? [];
  return field && code(field);
}

function codeOf({ sourceText = "" }: Line): string {
  return sourceText.length > MAX_LINE_LENGTH ? "" : sourceText.replace(/"[^"]*"|\/\/.*|\/\*.*/g, "");
}

function countIn(line: Line, pattern: RegExp): number {
  return codeOf(line).match(pattern)?.length ?? 0;
}

function onlyMatch(line: Line, pattern: string): string | undefined {
  const names = new Set([...codeOf(line).matchAll(new RegExp(pattern, "gu"))].map(([, name]) => name));
  return names.size === 1 ? code([...names][0]) : undefined;
}
