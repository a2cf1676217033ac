// Opens what `diff` is given: recordings, kept runs, or the results of `stat`, `calls` and `caliper`.

import type { SearchPaths } from "../../api/opening";
import { UserError } from "../../base/errors";
import { realPath } from "../../base/inputFile";
import type { Task } from "../../base/task";
import { findRun } from "../../measure/runs/find";
import { MAX_JSON_BYTES, readText } from "../../measure/runs/format";
import { openProfile } from "../../measure/runs/openProfile";
import type { Run } from "../../measure/runs/run";
import { OpenProfile } from "../open/openProfile";
import { comparedRun, resultsInJson, resultsOf } from "./runs";
import type { ComparedRun, MeasuredRun } from "./sides";

type Operand = ComparedRun | MeasuredRun;

/** A run that is named twice, in whatever way, is opened once: it would pass for two that agree perfectly. */
export async function openSide(names: string[], search: SearchPaths, task: Task): Promise<Operand[]> {
  const byPlace = new Map<string, Operand>();
  for (const name of names) {
    const run = isJson(name) ? undefined : await findRun(name);
    const place = realPath(run?.path ?? name);
    if (!byPlace.has(place)) byPlace.set(place, await openOperand(name, run, search, task));
  }
  return [...byPlace.values()];
}

function isJson(name: string): boolean {
  return /\.json$/i.test(name);
}

async function openOperand(
  name: string,
  run: Run | undefined,
  search: SearchPaths,
  task: Task,
): Promise<Operand> {
  if (isJson(name)) return readResult(name);
  if (!run || run.hasRecording)
    return comparedRun(new OpenProfile(await openProfile(run ?? name, search, task)), run?.reference ?? name);
  const results = resultsOf(run, run.reference);
  if (results.counted ?? results.called ?? results.marked) return results;
  throw new UserError(
    `${run.reference} holds no recording, counters, calls or regions, so there is nothing to compare.`,
  );
}

function readResult(file: string): MeasuredRun {
  const text = readText(file, MAX_JSON_BYTES);
  if (text === undefined) throw new UserError(`Cannot read ${file}. Check the path.`);
  const result = resultsInJson(text, file);
  if (result) return result;
  throw new UserError(
    `${file} does not hold counters, calls or regions. Write it with the --json of "asmheat stat", "calls" or "caliper".`,
  );
}
