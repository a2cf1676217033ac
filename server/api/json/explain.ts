// The shape that `explain --json` prints. Scripts depend on it: add fields, but never rename or remove one.

import * as v from "valibot";
import { CAUSES, CERTAINTIES } from "../explain";
import { OutcomeSchema } from "../outcome";
import { Address, Problems } from "./profile";

const AnswerSchema = v.strictObject({
  cause: v.picklist(CAUSES),
  share: v.pipe(v.number(), v.minValue(0), v.maxValue(1)),
  function: v.nullable(v.string()),
  address: v.nullable(Address),
  source: v.nullable(v.strictObject({ file: v.string(), line: v.number() })),
  confidence: v.picklist(CERTAINTIES),
  summary: v.string(),
  evidence: v.array(v.string()),
  fix: v.nullable(v.string()),
  gain: v.nullable(v.strictObject({ low: v.number(), high: v.number() })),
});

export const ExplainJsonSchema = v.strictObject({
  time: OutcomeSchema.entries.time,
  answers: v.array(AnswerSchema),
  problems: Problems,
});
export type ExplainJson = v.InferOutput<typeof ExplainJsonSchema>;
