// The shape that `targets --json` prints. Scripts depend on it: add fields, but never rename or remove one.

import * as v from "valibot";
import { ProjectTargetSchema } from "../targets";
import { Problems } from "./profile";

export const TargetsJsonSchema = v.strictObject({
  targets: v.array(ProjectTargetSchema),
  problems: Problems,
});
export type TargetsJson = v.InferOutput<typeof TargetsJsonSchema>;
