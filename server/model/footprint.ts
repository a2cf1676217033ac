// What sampled registers showed about the loads and stores of a run. It holds sizes, and no data address.

import * as v from "valibot";

const Bytes = v.pipe(v.number(), v.finite(), v.minValue(1));

const FootprintSchema = v.object({
  /** The instruction's ELF address. */
  address: v.number(),
  /** How much memory it ranges over. Absent where too few samples showed its address. */
  bytes: v.optional(Bytes),
  /** It stores, and mostly to cache lines that other threads store to as well. */
  isShared: v.optional(v.boolean()),
  /** How far it moves in each iteration of its loop, where that is even. A long stride is rounded to a power of two. */
  stride: v.optional(v.number()),
  /** The ELF address of a store, if this load reads what that wrote `storeDistance` iterations earlier. */
  readsStoreAt: v.optional(v.number()),
  storeDistance: v.optional(v.number()),
});
export type Footprint = v.InferOutput<typeof FootprintSchema>;

/** The sizes of a core's data caches. `last` is the largest, which cores may share. */
const CacheSizesSchema = v.object({ first: Bytes, second: Bytes, last: Bytes });
export type CacheSizes = v.InferOutput<typeof CacheSizesSchema>;

export const FootprintsSchema = v.object({
  caches: CacheSizesSchema,
  functions: v.array(
    v.object({ module: v.string(), buildId: v.optional(v.string()), accesses: v.array(FootprintSchema) }),
  ),
});
export type Footprints = v.InferOutput<typeof FootprintsSchema>;

/** The general registers when a sample was taken, by their widest names. */
export type RegisterValues = (register: string) => number | undefined;
