// What call stacks say: callers, callees, and how far those can be trusted.

import type { ElfAddress } from "../base/address";
import type { Problem } from "../base/problem";
import type { Counts } from "./counts";
import type { FunctionCost, FunctionId, FunctionRef, FunctionRow, ProfileInfo } from "./profile";
import type { NamedFrame, SourceLine } from "./source";

export type StackMethod = "fp" | "dwarf" | "lbr";

/** The stacks of one event. */
export interface Stacks {
  method: StackMethod;
  /** From 0 to 1: the part of the event whose stacks end early. */
  cutShare: number;
  /** Null where the callers were measured with each sample. */
  estimate: StackEstimate | null;
  problems: Problem[];
}

export interface StackEstimate {
  /** From 0 to 1: the part of the event whose callers are estimated. */
  share: number;
  /** How many stack copies that rests on. */
  copies: number;
}

/** What the calls from one place cost. With recursion a sample can be in several callees, so they may add up to more. */
export interface CallCosts {
  counts: Counts;
  /** Hottest first. */
  callees: FunctionCost[];
}

export interface CallersAndCallees extends FunctionRow {
  profile: ProfileInfo;
  total: Counts;
  stacks: Stacks;
  /** Hottest first. A recursive function is among its own callers and callees. */
  callers: Neighbour[];
  callees: Neighbour[];
  /** The samples in which it is the outermost frame. */
  uncalled?: Counts;
  /** The costliest ways to it, each from its caller outward. */
  paths: { callers: FunctionRef[]; isCut: boolean; period: number }[];
}

/** A caller or a callee, with the samples in which the one had called the other. */
export interface Neighbour extends FunctionCost {
  /** Hottest first. */
  sites: CallSite[];
}

export interface CallSite {
  caller: FunctionRef;
  /** Where the code cannot be disassembled, this is the call's last byte, or unknown. */
  address?: ElfAddress;
  counts: Counts;
  /** What the instruction calls, if that is not the callee: it made a tail call, or the stack misses it. */
  through?: { name: string; shortName: string };
  frames: NamedFrame[];
  line?: SourceLine;
}

/** A box of a flame graph. */
export interface FlameTree {
  /** "cut" holds the stacks that end early, so that their outermost frame is not taken for the start of a thread. */
  of: "all" | "cut" | { module: string } | FunctionRef;
  /** Its own and that of its children. */
  period: number;
  /** Costliest first. */
  children: FlameTree[];
}

/** Every distinct stack of every event that adds up. An event with no stacks has stacks of one frame. */
export interface StackSamples {
  profile: ProfileInfo;
  /** `locations` are indexes into the list below, innermost first. `event` is an event's `index`. */
  stacks: { locations: number[]; event: number; period: number; samples: number }[];
  locations: { function: FunctionId; module: number; address?: ElfAddress; frames: NamedFrame[] }[];
  functions: Record<FunctionId, FunctionRef>;
  /** Hottest first. `index` is what a location calls it. */
  modules: { index: number; path: string; buildId?: string }[];
  /** How far the stacks are estimated, for the main event. */
  estimate: StackEstimate | null;
  problems: Problem[];
}
