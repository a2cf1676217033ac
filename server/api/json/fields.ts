// The shape that `fields` prints with `--json`.

import * as v from "valibot";
import { Problems } from "./profile";

const Source = v.nullable(v.strictObject({ file: v.string(), line: v.number() }));
const Extent = { offset: v.number(), size: v.number() };

const Field = v.strictObject({
  name: v.string(),
  type: v.string(),
  ...Extent,
  share: v.number(),
  /** Its share of SPE's level 1 misses. */
  misses: v.nullable(v.number()),
  use: v.picklist(["used", "rare", "fetched", "untouched"]),
  source: Source,
});

const Type = v.strictObject({
  name: v.string(),
  size: v.number(),
  share: v.number(),
  source: Source,
  /** All of them, by offset. */
  fields: v.array(Field),
  holes: v.array(v.strictObject(Extent)),
  /** The cache lines that the hot code fetches for one object. */
  lines: v.number(),
  usedBytes: v.number(),
  suggestion: v.nullable(
    v.strictObject({
      kind: v.picklist(["order", "split"]),
      fields: v.array(v.string()),
      size: v.number(),
      lines: v.number(),
    }),
  ),
});

export const FieldsJsonSchema = v.strictObject({
  /** Shares are of the whole run's total of this, after skid correction. */
  event: v.string(),
  lineSize: v.number(),
  /** That of all loads and stores in the functions that were examined. */
  accessShare: v.number(),
  /** That of those of them that have a name. */
  namedShare: v.number(),
  /** The costliest comes first. */
  types: v.array(Type),
  problems: Problems,
});
export type FieldsJson = v.InferOutput<typeof FieldsJsonSchema>;
