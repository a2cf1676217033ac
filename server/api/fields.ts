// Struct types and their fields by cost. Shares are of the whole run, after skid correction, and so are estimates.

import type { ProfileEvent } from "./event";
import type { SourceLine } from "./source";

export interface Fields {
  /** What the shares are of. */
  event: ProfileEvent;
  lineSize: number;
  /** The recording has SPE's cache misses, so that each field has its share of them. */
  hasMisses: boolean;
  /** The share of loads and stores in the functions that have debug info, and of those of them that got a name. */
  accessShare: number;
  namedShare: number;
  /** The costliest comes first. */
  types: TypeCost[];
}

export interface TypeCost {
  name: string;
  size: number;
  share: number;
  declared?: SourceLine;
  /** The program steps through arrays of it. */
  isInArrays: boolean;
  /** All of them, by offset. A base class's fields count as its own. */
  fields: FieldCost[];
  /** The bytes between the fields and after the last. */
  holes: { offset: number; size: number }[];
  /** The cache lines that the hot code fetches for one object, and how many of their bytes it uses. */
  lines: number;
  usedBytes: number;
  /** Set only where it would save cache lines. */
  suggestion?: Suggestion;
}

export interface FieldCost {
  name: string;
  type: string;
  offset: number;
  size: number;
  share: number;
  /** Its share of the run's level 1 misses. */
  misses?: number;
  /** "rare" is used only in cheap loops. "fetched" is used by no sampled code, but shares a cache line with a used field. */
  use: "used" | "rare" | "fetched" | "untouched";
  declared?: SourceLine;
}

/** "order" lists the fields in a better order. "split" lists those to keep, while the rest move to an array of their own. */
export interface Suggestion {
  kind: "order" | "split";
  fields: string[];
  /** The type's size afterwards, and the cache lines fetched for one object. */
  size: number;
  lines: number;
}

/** One field, wherever its type is used: on its own, or inside others. */
export interface DeclaredFieldCost extends Pick<FieldCost, "name" | "offset" | "size" | "share" | "misses"> {
  owner: string;
}
