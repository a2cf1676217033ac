// An open profile and its functions. Every result of the engine is made of plain values such as these, which survive
// a trip through JSON.

import type { ElfAddress } from "../base/address";
import type { Problem } from "../base/problem";
import type { SYNTAXES } from "./constants";
import type { Counts } from "./counts";
import type { ProfileEvent } from "./event";
import type { Origin } from "./opening";
import type { Outcome } from "./outcome";
import type { Stacks } from "./stacks";

/** What heat follows: the measured counts, the estimate in the functions where it is confident, or the estimate everywhere. */
export type HeatChoice = "measured" | "confident" | "corrected";
export type Syntax = (typeof SYNTAXES)[number];

/**
 * Which instructions get the name of their memory operand. "sampled" is those in and just before sampled blocks, or all
 * where there is no recording. It names none in a very long function.
 */
export type NameChoice = "all" | "sampled";

/** How the user wants to see a profile. */
export interface View {
  /** Without it, a listing reads no variables and names no accesses. */
  names?: NameChoice;
  /** The name of the event that sorts and colours. The default is the one that best stands for time. */
  event?: string;
  heat: HeatChoice;
  /** The core to estimate for, in place of the recording's. */
  core?: string;
  /** A core of another architecture is then ignored with a problem, and is no error. */
  isCoreOptional?: boolean;
  disabledRules: string[];
  syntax: Syntax;
}

export const DEFAULT_VIEW: View = { heat: "confident", disabledRules: [], syntax: "intel" };

/** Which recording a profile is. */
export interface ProfileIdentity {
  /** Opens it again. */
  origin: Origin;
  /** Something short to call it by. */
  title: string;
  /** Its perf.data, or for a binary on its own, that binary. */
  recording: { path: string; modifiedMs: number };
  /** Absent for a plain perf.data. */
  run?: { id: string; name?: string; isExported: boolean };
  work: Work;
}

/** What a run was of. Runs that share any of these are worth comparing. */
export interface Work {
  target?: string;
  function?: string;
  program?: string;
}

/** What it takes to read any figure of a profile. */
export interface ProfileInfo {
  /** False for a binary that is analysed on its own. It has no `events`, and its `event` is a placeholder. */
  isRecorded: boolean;
  /** The events that were recorded, and their sums on a hybrid CPU. */
  events: ProfileEvent[];
  /** All that can colour the heat: those, and then the figures within SPE records. */
  heatEvents: ProfileEvent[];
  /** The one that best stands for time. */
  mainEvent: ProfileEvent;
  /** The one that the view chose. */
  event: ProfileEvent;
  eventsWithStacks: ProfileEvent[];
  total: Counts;
  outcome: Outcome;
  headlines: Headline[];
  /** Says so if only some threads are counted. */
  narrowing: Problem[];
  /** Set if samples describe their operations: by Arm SPE, or as memory samples from PEBS or IBS. */
  operations?: { source: "spe" | "memory"; isFilteredByOutcome: boolean };
}

/** What to know before reading any share, such as that the program crashed. */
export interface Headline extends Problem {
  /** The gist, for where there is room for only a few words. */
  brief: string;
}

/** Names a function to the session that gave it out, and to no other. */
export type FunctionId = number;

/** A compiled function, or all of a module's code that lies in no known function. */
export interface FunctionRef {
  id: FunctionId;
  /** Demangled. Null for code with no symbol. */
  name: string | null;
  /** The name, or else `sub_ADDRESS` or "(no symbol)". */
  label: string;
  /** The label, cut down to fit a table or a sentence. */
  title: string;
  /** The label without namespaces, parameters or template arguments: `vector::size`. */
  shortName: string;
  symbol: string | null;
  /** Null where it stands for the code outside every function. */
  address: ElfAddress | null;
  bytes: number;
  module: { name: string; path: string };
  /** It can be disassembled. */
  hasCode: boolean;
}

/** Names a function by its symbol, and so also in another run of the program. */
export interface FunctionKey {
  path: string;
  /** Which of the files that were mapped at that path. */
  build: number;
  symbol: string;
  /** Which of the static functions with that symbol. */
  copy: number;
}

/** The function that the user meant. `problems` tell of others that have the name. */
export interface ChosenFunction {
  function: FunctionRef;
  problems: Problem[];
}

export interface FunctionCost {
  function: FunctionRef;
  counts: Counts;
}

export interface FunctionRow extends FunctionCost {
  /** With all that it calls. Set if any event has call stacks. */
  total?: Counts;
}

export interface TopOptions {
  limit?: number;
  /** By a function's own cost, which is the default, or with all that it calls. */
  order?: "self" | "total";
  /** Leaves out the functions whose samples are all of other events. */
  isSampledOnly?: boolean;
  /** Adds the same cost in other `groups`. */
  by?: "function" | Grouping;
}

/** With "inlined", a sample counts for the innermost function of its inline chain. */
export type Grouping = "inlined" | "module";

export interface Groups {
  by: Grouping;
  /** Hottest first. Each sample is in one. */
  rows: GroupRow[];
  /** How many are past the limit. */
  rest: number;
}

/** A module, or one of its functions as the source has it. */
export interface GroupRow extends Pick<FunctionRef, "module" | "name" | "title" | "symbol"> {
  counts: Counts;
  /** The parts of it that were inlined, by their host, hottest first. */
  inlinedInto: FunctionCost[];
}

export interface Top {
  profile: ProfileInfo;
  /** Hottest first. */
  functions: FunctionRow[];
  /** The functions past the limit. */
  rest: { functions: number; counts: Counts };
  groups?: Groups;
  /** Absent if the event has no call stacks. */
  stacks?: Stacks;
  /** All that have samples, busiest first, even if the profile is narrowed. */
  threads: ThreadInfo[];
  problems: Problem[];
}

export interface ThreadInfo {
  pid: number;
  tid: number;
  name: string;
  processName: string;
  samples: number;
}

/** For a screen that has given the headlines already. */
export function withoutHeadlines(problems: Problem[], headlines: Headline[]): Problem[] {
  return problems.filter(({ code }) => !headlines.some((headline) => headline.code === code));
}
