// What loads and stores say: contended cache lines, and latency by where the data came from.

import type { ElfAddress, FileOffset } from "../base/address";
import type { Problem } from "../base/problem";
import type { FunctionId, FunctionRef } from "./profile";
import type { NamedFrame, SourceLine } from "./source";
import type { DataSource } from "./spe";

/** An instruction that accesses memory. */
export interface Accessor {
  module: { name: string; path: string };
  /** Without the binary, only the offset in its file is known. That is negative in the kernel. */
  address?: ElfAddress;
  fileOffset: FileOffset;
  function?: FunctionRef;
  text?: string;
  frames: NamedFrame[];
  /** The innermost line that the user can change. */
  ownLine?: SourceLine;
}

/** A sum of latencies, over the `timed` samples that have one. */
export interface Timed {
  cycles: number;
  timed: number;
}

export interface Sharing {
  lineSize: number;
  /** Worst first. */
  lines: SharedLine[];
  samples: number;
  peerHits: number;
  problems: Problem[];
}

export interface SharedLine {
  kind: "false" | "true";
  /** The part of the contending accesses that padding would spare, from 0 to 1. */
  falseShare: number;
  /** It has a notable part of the other kind too. */
  isMixed: boolean;
  /** No write was sampled, but loads found the line changed. Any of its threads may be the writer. */
  isWriterUnseen: boolean;
  /** In the process `pid`. It is negative in the kernel. */
  address: number;
  pid: number;
  /** Set if it is in a binary's data. */
  home?: { module: string; address: ElfAddress };
  /** `name` is a path, or a name such as `[heap]`. */
  region?: { name: string; isShared: boolean };
  /** The fields that were accessed, in order. */
  fields: Field[];
  /** The variable with the most samples. */
  variable?: string;
  accesses: LineAccess[];
  samples: number;
  peerHits: number;
  diagnosis: SharingDiagnosis;
}

/** A variable, or a member or element of one. `start` and `end` count from the start of the line, and may lie outside it. */
export interface Level {
  /** As the source would write it: `buf.slots[2]`. */
  name: string;
  kind: "variable" | "member" | "element";
  start: number;
  end: number;
  declared?: SourceLine;
}

export interface Field extends Level {
  /** From the variable down to the field itself. */
  path: Level[];
  /** False where there is only a symbol, so that the field is the whole variable. */
  isTyped: boolean;
}

/** The samples of one instruction, thread and CPU at one offset of a line. */
export interface LineAccess extends Timed {
  accessor: Accessor;
  thread: { pid: number; tid: number; name: string };
  /** Tells one thread from another, also where the recording gives no id. */
  user: number;
  cpu: number | undefined;
  offset: number;
  /** Just past the last byte. */
  end: number;
  /** Undefined where the instruction does not tell. Only the first byte then counts. */
  bytes: number | undefined;
  /** Whether it was sampled as a store. An atomic, or an x86 `add` to memory, may be sampled as a load and still write. */
  isStore: boolean;
  writes: boolean;
  samples: number;
  peerHits: number;
}

/** Who uses which part of a contended line, and the change that would stop it. */
export interface SharingDiagnosis {
  /** Runs of neighbouring parts that may stay together. */
  groups: LinePart[][];
  /** The parts that one thread writes and another uses. */
  shared: LinePart[];
  /** Three or more threads each write a group of their own. */
  isOneEach: boolean;
  /** One for each gap between groups. */
  padding: Padding[];
  language: "c" | "c++" | "rust" | "go";
  /** The user's own source lines that use it, strays aside. Absent where all accesses are in libraries. */
  uses?: { line: SourceLine; writes: boolean; fields: string[] }[];
}

/** The accesses to one field or, where fields do not tell them apart, at one offset. Threads are named by `user`. */
export interface LinePart {
  start: number;
  end: number;
  field?: Field;
  users: number[];
  writers: number[];
}

/** How to get two neighbours onto different lines. */
export type Padding =
  | { kind: "gap"; before: number; mayBeTwoObjects: boolean }
  | { kind: "align"; name: string }
  | { kind: "alignArray"; array: string }
  | { kind: "padElement"; array: string; size: number; padded: number };

/** The fields that some bytes of a line lie in. */
export function fieldsIn(fields: Field[], { offset, end }: Pick<LineAccess, "offset" | "end">): Field[] {
  return fields.filter((field) => field.start < end && offset < field.end);
}

/** Where a load has no named source, its miss events still say how far it went. */
export type TierName = DataSource | "pastL1" | "pastLastLevel";

/** Which loads to count. With no `function`, all of them. `address` narrows it to one load, or to the loop around it. */
export interface TiersQuery {
  function?: FunctionId;
  address?: { kind: "load" | "loop"; at: ElfAddress };
}

export interface Tiers {
  scope: { kind: "recording" | "function" | "loop" | "line" | "load"; title: string; function?: FunctionRef };
  loads: number;
  /** The ranges of cycles that each tier's `histogram` counts. Both ends are included. */
  buckets: { from: number; to: number }[];
  /** The tiers that have loads, nearest first. */
  tiers: Tier[];
  /** The loads with the most cycles. */
  costliest: (Timed & { accessor: Accessor; loads: number; mainTier: TierName })[];
  /** Whether the wait to issue was taken off any latency. */
  leavesOutWait: boolean;
  /** The recording kept only slow loads, so the shares are no hit rates. */
  isFiltered: boolean;
}

/** Cycles run from issue to completion where the wait to issue is known, as with SPE. */
export interface Tier extends Timed {
  name: TierName;
  missedTlb: boolean;
  loads: number;
  median?: number;
  p90?: number;
  /** With the wait to issue. */
  medianTotal?: number;
  histogram: number[];
}
