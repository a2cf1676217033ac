// What sampled registers showed about the loads, stores and loops of a run. It holds sizes and counts, and no data address.

import * as v from "valibot";

const Positive = v.pipe(v.number(), v.finite(), v.gtValue(0));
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

const MeasuredLoopSchema = v.object({
  /** The ELF address of its header. */
  address: v.number(),
  /** Its mean iterations for each entry. */
  trips: v.optional(Positive),
  /** The mean cycles of an iteration, with the loops inside it and what it calls. */
  cycles: v.optional(Positive),
});
export type MeasuredLoop = v.InferOutput<typeof MeasuredLoopSchema>;

export const RegisterFindingsSchema = v.object({
  /** Absent where perf could not tell. */
  caches: v.optional(CacheSizesSchema),
  /** The cycles that a thread got in each second of its CPU time, while it was being sampled. */
  hertz: v.optional(Positive),
  functions: v.array(
    v.object({
      module: v.string(),
      buildId: v.optional(v.string()),
      accesses: v.array(FootprintSchema),
      loops: v.optional(v.array(MeasuredLoopSchema), []),
    }),
  ),
});
export type RegisterFindings = v.InferOutput<typeof RegisterFindingsSchema>;

/** The general registers when a sample was taken, by their widest names. */
export type RegisterValues = (register: string) => number | undefined;

/** What a sample caught of a thread. */
export interface ThreadState {
  registers: RegisterValues;
  /** Reads a signed number. Undefined outside the part of the stack that was kept. */
  stack?: (address: number, bytes: number) => number | undefined;
}

/** Reads an unsigned number of 1, 2, 4 or 8 bytes. Undefined where it cannot. */
export type Memory = (address: number, bytes: number) => bigint | undefined;

/** The same with every bit, which costs more to work with. */
export interface ExactState {
  register: (name: string) => bigint | undefined;
  stack: Memory;
}
