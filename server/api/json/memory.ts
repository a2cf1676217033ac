// The shapes that `sharing` and `tiers` print with `--json`.

import * as v from "valibot";
import { Address, Problems } from "./profile";

const [Text, Figure] = [v.nullable(v.string()), v.nullable(v.number())];

const AccessorSchema = v.strictObject({
  /** As objdump shows it, or the file offset if the binary is missing. */
  address: Address,
  module: v.string(),
  function: Text,
  text: Text,
  source: v.array(v.strictObject({ file: v.string(), line: v.number(), function: v.string() })),
});
export type AccessorJson = v.InferOutput<typeof AccessorSchema>;

const Access = v.strictObject({
  /** In the cache line. */
  offset: v.number(),
  size: Figure,
  field: Text,
  pid: v.number(),
  tid: Figure,
  cpu: Figure,
  /** As it was sampled. An atomic load `writes` too. */
  operation: v.picklist(["load", "store"]),
  writes: v.boolean(),
  samples: v.number(),
  peerHits: v.number(),
  meanLatency: Figure,
  ...AccessorSchema.entries,
});

const Line = v.strictObject({
  kind: v.picklist(["false", "true"]),
  /** From 0 to 1. */
  falseShare: v.number(),
  /** The one with the most samples. */
  variable: Text,
  /** Of the line, in the process `pid`. */
  dataAddress: Address,
  pid: v.number(),
  module: Text,
  /** Such as "[heap]". */
  mapping: Text,
  samples: v.number(),
  peerHits: v.number(),
  meanLatency: Figure,
  summary: v.string(),
  advice: v.array(v.string()),
  /** Those that were accessed. One may start before the line. */
  fields: v.array(v.strictObject({ name: v.string(), offset: v.number(), size: v.number() })),
  accesses: v.array(Access),
});

export const SharingJsonSchema = v.strictObject({
  lineSize: v.number(),
  /** The accesses with a data address. */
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
  /** In cycles, with both ends included. */
  buckets: v.array(v.strictObject({ from: v.number(), to: v.number() })),
  tiers: v.array(
    v.strictObject({
      /** l1, fillBuffer, l2, pastL1, cluster, systemCache, peer, peerCluster, pastLastLevel, dram, remote or unnamed. */
      source: v.string(),
      tlbMiss: v.boolean(),
      loads: v.number(),
      /** Of the loads, from 0 to 1. */
      share: v.number(),
      cycles: v.number(),
      /** Null where no load has a latency. */
      median: Figure,
      p90: Figure,
      medianTotal: Figure,
      /** The loads in each bucket. */
      histogram: v.array(v.number()),
    }),
  ),
  /** At most 10. */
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
