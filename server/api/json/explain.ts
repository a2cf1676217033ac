// The shape that `explain --json` prints. Scripts depend on it: add fields, but never rename or remove one.

import * as v from "valibot";
import { OutcomeSchema } from "../outcome";
import { Answers, Problems } from "./profile";

export const ExplainJsonSchema = v.strictObject({
  time: OutcomeSchema.entries.time,
  answers: Answers,
  problems: Problems,
});
export type ExplainJson = v.InferOutput<typeof ExplainJsonSchema>;
