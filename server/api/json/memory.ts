// The shapes that `sharing` and `tiers` print with `--json`.

import * as v from "valibot";
import { Address, Problems } from "./profile";

const [Text, Figure] = [v.nullable(v.string()), v.nullable(v.number())];

const AccessorSchema = v.strictObject({
  address: Address,
  module: v.string(),
  function: Text,
  text: Text,
  source: v.array(v.strictObject({ file: v.string(), line: v.number(), function: v.string() })),
});
export type AccessorJson = v.InferOutput<typeof AccessorSchema>;

const Access = v.strictObject({
  offset: v.number(),
  size: Figure,
  field: Text,
  pid: v.number(),
  tid: Figure,
  cpu: Figure,
  operation: v.picklist(["load", "store"]),
  writes: v.boolean(),
  samples: v.number(),
  peerHits: v.number(),
  meanLatency: Figure,
  ...AccessorSchema.entries,
});

const Line = v.strictObject({
  kind: v.picklist(["false", "true"]),
  falseShare: v.number(),
  variable: Text,
  dataAddress: Address,
  pid: v.number(),
  module: Text,
  mapping: Text,
  samples: v.number(),
  peerHits: v.number(),
  meanLatency: Figure,
  summary: v.string(),
  advice: v.array(v.string()),
  fields: v.array(v.strictObject({ name: v.string(), offset: v.number(), size: v.number() })),
  accesses: v.array(Access),
});

export const SharingJsonSchema = v.strictObject({
  lineSize: v.number(),
  samples: v.number(),
  peerHits: v.number(),
  lines: v.array(Line),
  problems: Problems,
});
export type SharingJson = v.InferOutput<typeof SharingJsonSchema>;

export const TiersJsonSchema = v.strictObject({
  scope: v.picklist(["recording", "function", "loop", "line", "load"]),
  function: Text,
  loads: v.number(),
  buckets: v.array(v.strictObject({ from: v.number(), to: v.number() })),
  tiers: v.array(
    v.strictObject({
      source: v.string(),
      tlbMiss: v.boolean(),
      loads: v.number(),
      share: v.number(),
      cycles: v.number(),
      median: Figure,
      p90: Figure,
      medianTotal: Figure,
      histogram: v.array(v.number()),
    }),
  ),
  costliest: v.array(
    v.strictObject({
      ...AccessorSchema.entries,
      loads: v.number(),
      cycles: v.number(),
      mainSource: v.string(),
    }),
  ),
  problems: Problems,
});
export type TiersJson = v.InferOutput<typeof TiersJsonSchema>;
