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
  misses: v.nullable(v.number()),
  use: v.picklist(["used", "rare", "fetched", "untouched"]),
  source: Source,
});

const Type = v.strictObject({
  name: v.string(),
  size: v.number(),
  share: v.number(),
  source: Source,
  fields: v.array(Field),
  holes: v.array(v.strictObject(Extent)),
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
  event: v.string(),
  lineSize: v.number(),
  accessShare: v.number(),
  namedShare: v.number(),
  types: v.array(Type),
  problems: Problems,
});
export type FieldsJson = v.InferOutput<typeof FieldsJsonSchema>;
