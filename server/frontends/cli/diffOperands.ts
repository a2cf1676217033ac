// What `diff` is given: recordings, kept runs, or the results of `stat` and `calls`.

import { UserError } from "../../base/errors";
import { realPath } from "../../base/inputFile";
import { comparedRun, resultsInJson, resultsOf } from "../../engine/compare/runs";
import type { ComparedRun, MeasuredRun, Pair } from "../../engine/compare/sides";
import { findRun } from "../../measure/runs/find";
import { MAX_JSON_BYTES, readText } from "../../measure/runs/format";
import type { Run } from "../../measure/runs/run";
import { UsageError } from "./arguments";
import { open } from "./view";

/** Every run stays open, each with its binaries. */
const MAX_REPEATS = 50;
export const SEPARATOR = "--to";

/** `lists` are the operands before and after the separator, or all of them if there is none. */
export function splitSides(lists: string[][]): Pair<string[]> {
  const [before, after] = lists.length > 1 ? lists : [lists[0].slice(0, 1), lists[0].slice(1)];
  if (lists.length > 2) throw new UsageError(`Give ${SEPARATOR} only once.`);
  if (before.length === 0 || after.length === 0)
    throw new UsageError("Name two runs: first the baseline, and then the new one.");
  if (lists.length === 1 && after.length > 1)
    throw new UsageError(
      `Name only two runs, or put ${SEPARATOR} between the baseline's repeats and the new ones.`,
    );
  if (Math.max(before.length, after.length) > MAX_REPEATS)
    throw new UsageError(`Name at most ${MAX_REPEATS} runs on each side.`);
  return { before, after };
}

type Operand = ComparedRun | MeasuredRun;
type Values = Parameters<typeof open>[1];

/** A run that is named twice, in whatever way, is opened once: it would pass for two that agree perfectly. */
export async function openSide(names: string[], values: Values): Promise<Operand[]> {
  const byPlace = new Map<string, Operand>();
  for (const name of names) {
    const run = isJson(name) ? undefined : await findRun(name);
    const place = realPath(run?.path ?? name);
    if (!byPlace.has(place)) byPlace.set(place, await openOperand(name, run, values));
  }
  return [...byPlace.values()];
}

function isJson(name: string): boolean {
  return /\.json$/i.test(name);
}

async function openOperand(name: string, run: Run | undefined, values: Values): Promise<Operand> {
  if (isJson(name)) return readResult(name);
  if (!run || run.hasRecording) return comparedRun(await open(run?.path ?? name, values), name);
  const results = resultsOf(run);
  if (results.counted ?? results.called) return results;
  throw new UserError(`${run.title} holds no recording, counters or calls, so there is nothing to compare.`);
}

function readResult(file: string): MeasuredRun {
  const text = readText(file, MAX_JSON_BYTES);
  if (text === undefined) throw new UserError(`Cannot read ${file}. Check the path.`);
  const result = resultsInJson(text, file);
  if (result) return result;
  throw new UserError(
    `${file} does not hold counters or calls. Write it with "asmheat stat --json" or "asmheat calls --json".`,
  );
}
