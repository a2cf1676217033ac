// What a comparison reads from the results of `stat`, `calls` and `caliper`, kept with a run or written as JSON.

import * as v from "valibot";
import { lazy } from "../../base/collections";
import type { Problem } from "../../base/problem";

/** Only the figures are required, so that a script can write them too. */
export const resultSchemas = lazy(() => {
  const amount = v.pipe(v.number(), v.finite(), v.minValue(0));
  const text = v.string();
  const runs = v.optional(v.array(amount), []);
  const setting = {
    architecture: v.optional(text),
    cpu: v.nullish(text),
    command: v.optional(v.array(text)),
    problems: v.optional(v.array(v.object({ code: text, message: text }))),
    stoppedEarly: v.optional(v.boolean()),
  };
  const counter = {
    name: text,
    unit: v.optional(text, ""),
    status: v.optional(text),
    mean: v.nullish(amount),
    runs,
  };
  const ratio = {
    name: text,
    numerator: text,
    denominator: text,
    unit: v.optional(text, ""),
    value: amount,
    runs,
  };
  const metric = { name: text, title: text, percent: v.nullable(v.number()) };
  const spread = { calls: amount, median: amount, mean: amount, p90: amount, p99: amount, max: amount };
  const region = {
    name: text,
    items: amount,
    unit: v.picklist(["cycles", "ns"]),
    min: amount,
    median: amount,
    p90: amount,
    bias: amount,
  };
  return {
    counters: v.object({
      ...setting,
      counters: v.array(v.object(counter)),
      ratios: v.optional(v.array(v.object(ratio)), []),
      topDown: v.nullish(v.object({ metrics: v.array(v.object(metric)) })),
    }),
    calls: v.object({
      ...setting,
      ...spread,
      function: text,
      unit: v.picklist(["cycles", "ns"]),
      bias: v.nullish(v.object({ median: amount })),
      corrected: v.nullish(v.object(spread)),
    }),
    caliper: v.object({ ...setting, regions: v.array(v.object(region)) }),
  };
});

type Schemas = ReturnType<typeof resultSchemas>;

/** `cut` says why it is not of the program's whole work. */
type Origin = { label: string; cut?: Problem };

export type Counted = v.InferOutput<Schemas["counters"]> & Origin;
export type Called = v.InferOutput<Schemas["calls"]> & Origin;
export type Marked = v.InferOutput<Schemas["caliper"]> & Origin;
export type Result = Counted | Called | Marked;

export function isUserOnly({ problems = [] }: Pick<Result, "problems">): boolean {
  return problems.some(({ code }) => code === "user-space-only");
}
