// The results of Count Events and Measure Calls, as they are kept with runs.

import * as v from "valibot";
import type { CallsResult } from "../../api/calls";
import type { StatResult } from "../../api/counters";
import { lazy } from "../../base/collections";
import { explain } from "../../base/errors";
import type { Problem } from "../../base/problem";
import type { RunOrigin } from "./origin";
import { Run } from "./run";
import type { RunStore } from "./store";

export type ResultKind = "counters" | "calls";

/** With an earlier run, or as a new one. A failure costs only the keeping, and is added to the result's problems. */
export async function keepResult(
  store: RunStore,
  home: Run | RunOrigin,
  kind: ResultKind,
  result: { problems: Problem[] },
): Promise<Run | undefined> {
  try {
    if (!(home instanceof Run)) return await store.addResults(home, { [kind]: result });
    home.attach(kind, result);
    return home;
  } catch (error) {
    result.problems.push({ code: "run-not-kept", message: `The result was not kept. ${explain(error)}` });
    return undefined;
  }
}

export function countersOf(run: Run): StatResult | undefined {
  return run.result("counters", schemas().counters);
}

export function callsOf(run: Run): CallsResult | undefined {
  return run.result("calls", schemas().calls);
}

const schemas = lazy((): { counters: v.GenericSchema<StatResult>; calls: v.GenericSchema<CallsResult> } => {
  const [text, number] = [v.string(), v.number()];
  const [figure, numbers] = [v.nullable(number), v.array(number)];
  const listOf = <T extends v.ObjectEntries>(
    entries: T,
  ): v.ArraySchema<v.ObjectSchema<T, undefined>, undefined> => v.array(v.object(entries));
  const common = {
    host: v.nullable(text),
    architecture: text,
    cpu: v.nullable(text),
    command: v.array(text),
    problems: listOf({ code: text, message: text }),
  };
  const spread = {
    calls: number,
    min: number,
    median: number,
    mean: number,
    p90: number,
    p99: number,
    max: number,
  };
  const status = v.picklist(["counted", "not-supported", "not-counted", "unconfirmed"]);
  const ratioUnit = v.picklist(["", "%", "MPKI", "GHz"]);
  const metrics = listOf({ name: text, title: text, depth: number, percent: figure, of: text });
  const failure = v.variant("kind", [
    v.object({ kind: v.literal("exited"), status: number }),
    v.object({ kind: v.literal("killed"), signal: text }),
  ]);
  return {
    counters: v.object({
      ...common,
      warmUps: number,
      groups: v.array(v.array(text)),
      counters: listOf({
        name: text,
        status,
        mean: figure,
        rsd: figure,
        min: figure,
        runs: numbers,
        unit: text,
        coverage: figure,
      }),
      ratios: listOf({
        name: text,
        numerator: text,
        denominator: text,
        unit: ratioUnit,
        value: number,
        rsd: figure,
        runs: numbers,
      }),
      topDown: v.nullable(v.object({ core: text, metrics, verdict: text })),
      failure: v.optional(v.nullable(failure)),
      stoppedEarly: v.optional(v.boolean()),
    }),
    calls: v.object({
      ...common,
      ...spread,
      function: text,
      module: text,
      unit: v.picklist(["cycles", "ns"]),
      returns: v.picklist(["instructions", "callers", "uretprobe"]),
      histogram: listOf({ from: number, to: number, calls: number }),
      bias: v.nullable(v.object({ ...spread, perCall: number })),
      corrected: v.nullable(v.object(spread)),
      recursion: v.nullable(v.object({ maxDepth: number, outermost: v.nullable(v.object(spread)) })),
      threads: listOf({ ...spread, id: number }),
      unfinished: number,
    }),
  };
});
