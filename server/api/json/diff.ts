// The shapes that `diff` prints with `--json`.

import * as v from "valibot";
import { type Pair, VERDICTS } from "../comparison";
import { OutcomeSchema } from "../outcome";
import { Address, Problems } from "./profile";

const [Text, Amount] = [v.nullable(v.string()), v.nullable(v.number())];

function pairOf<T>(schema: v.GenericSchema<T>): v.GenericSchema<Pair<T>> {
  return v.strictObject({ before: schema, after: schema });
}

const ChangeSchema = v.strictObject({
  /** The mean over the repeats. */
  before: v.number(),
  after: v.number(),
  /** Null for what is new. */
  percent: Amount,
  /** The largest difference that noise could explain. */
  margin: v.number(),
  significant: v.boolean(),
  /** "unknown" is "cannot tell". Neither that nor "noise" is significant. */
  verdict: v.picklist(VERDICTS),
});
export type ChangeJson = v.InferOutput<typeof ChangeSchema>;

const sampled = { ...ChangeSchema.entries, samples: pairOf(v.number()) };

const Figure = v.strictObject({
  name: v.string(),
  unit: v.string(),
  ...ChangeSchema.entries,
  runs: pairOf(v.number()),
  /** Welch's. */
  p: Amount,
});
const Time = v.nullable(Figure);

const Outcome = v.picklist(["passed", "regression", "inconclusive"]);
const Gate = v.strictObject({
  /** In percent, as the other figures here are. */
  threshold: v.number(),
  outcome: Outcome,
  /** It did not pass. */
  failed: v.boolean(),
  /** About the least regression that would be called one. */
  detectable: Amount,
  checks: v.array(v.strictObject({ name: v.string(), outcome: Outcome, percent: Amount, atMost: Amount })),
  /** Why it is inconclusive. */
  reasons: v.array(v.string()),
});

const TotalsSchema = v.strictObject({
  /** `unqueued` is the wall time less the waits for a CPU. */
  time: v.strictObject({ wall: Time, unqueued: Time, cpu: Time, user: Time, system: Time }),
  counters: v.array(Figure),
  ratios: v.array(Figure),
  calls: v.nullable(
    v.strictObject({ function: v.string(), estimated: v.boolean(), figures: v.array(Figure) }),
  ),
  /** The medians of a caliper's regions. */
  regions: v.array(Figure),
});
export type TotalsJson = v.InferOutput<typeof TotalsSchema>;

/** For runs that have no samples to compare. */
const TotalsDiffSchema = v.strictObject({
  verdict: v.picklist(VERDICTS),
  runs: pairOf(v.array(v.strictObject({ label: v.string() }))),
  ...TotalsSchema.entries,
  problems: Problems,
  gate: v.nullable(Gate),
});
export type TotalsDiffJson = v.InferOutput<typeof TotalsDiffSchema>;

const Total = v.strictObject({ name: v.string(), unit: v.string(), estimated: v.boolean(), ...sampled });
const FunctionChange = v.strictObject({
  name: Text,
  formerName: Text,
  module: v.string(),
  ...sampled,
  /** Null unless it is hot, and on both sides. */
  sameCode: v.nullable(v.boolean()),
  /** On the side that lacks it. */
  inlinedInto: Text,
});
const Findings = v.array(
  v.strictObject({
    rule: v.string(),
    function: Text,
    address: Address,
    source: v.nullable(v.strictObject({ file: v.string(), line: v.number() })),
    message: v.string(),
  }),
);
const Run = v.strictObject({
  label: v.string(),
  command: v.nullable(v.array(v.string())),
  architecture: Text,
  ending: v.nullable(OutcomeSchema.entries.ending.wrapped),
});

const ProfileDiffSchema = v.strictObject({
  ...TotalsDiffSchema.entries,
  runs: pairOf(v.array(Run)),
  noise: v.strictObject({
    basis: v.picklist(["given", "assumed", "sameWork", "busy", "overloaded"]),
    percent: v.number(),
    unchangedPercent: v.number(),
  }),
  /** Of the samples. Functions and lines are in its unit, and the functions add up to it. */
  total: Total,
  /** The others that both sides sampled. */
  events: v.array(Total),
  /** With `--function`. */
  function: v.nullable(FunctionChange),
  functions: v.array(FunctionChange),
  lines: v.array(
    v.strictObject({
      file: v.string(),
      line: v.number(),
      lines: pairOf(v.array(v.number())),
      edited: v.boolean(),
      ...sampled,
    }),
  ),
  linesEstimated: v.boolean(),
  findings: v.strictObject({ came: Findings, went: Findings, stayed: Findings }),
});
export type ProfileDiffJson = v.InferOutput<typeof ProfileDiffSchema>;

export const DiffJsonSchema = v.union([ProfileDiffSchema, TotalsDiffSchema]);
