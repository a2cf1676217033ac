// What we know of a core's pipeline.

import type { Operation } from "../effects";
import type { Architecture } from "../instruction";
import type { Variant } from "./work";

export interface CoreModel<Pipes extends string = string> {
  /** LLVM's name: "neoverse-v1". */
  id: string;
  /** Its name as people write it: "Neoverse V1". */
  name: string;
  architecture: Architecture;
  /** On Arm, the implementers and part numbers of its MIDR, as `partOf` writes them. x86 cores are listed in `x86Ids.ts`. */
  parts: string[];
  /** Where the figures come from, and where they are known to differ from the hardware. */
  sources: string[];
  isInOrder: boolean;
  /** How many instructions it can start in a cycle. */
  width: number;
  /** Where it is set, estimates are limited by this many micro-operations a cycle, in place of `width`. */
  microOpWidth?: number;
  mispredictCycles: number;
  /** A load that misses every cache, in a typical system. */
  memoryCycles: number;
  /** The aligned block of code that it fetches in one cycle. */
  fetchBytes: number;
  hasLse: boolean;
  hasCrc: boolean;
  /** Set only where every core that the table stands for has it. */
  hasAvx2?: boolean;
  /** Each set of ports that some work can choose from. Sets may overlap. */
  pipes: Record<Pipes, PipeSet>;
  /** Every operation, and those variants that differ from it here. */
  timings: Record<Operation, Timing<Pipes>> & Partial<Record<Variant, Timing<Pipes>>>;
  /** Where SVE or AVX-512 instructions have fewer pipes than the rest: the set that takes the place of each. */
  scalablePipes?: Partial<Record<Pipes, Pipes>>;
  /** The pipes that are only so many bits wide, so that a wider vector takes two turns. */
  narrowPipes?: { sets: Pipes[]; bits: number };
  /** A compare and the conditional branch after it go through as one instruction. */
  fusesCompares?: boolean;
  /** The hardware takes a multiply-add's addend late, but `timings` follows a model that leaves this out. */
  understatesForwarding?: boolean;
  /** It hands a stored general register to a load of the same bytes at no cost. */
  renamesMemory?: boolean;
  /** A load of this many bytes or more can take either half from a store in flight. */
  forwardsHalvesFrom?: number;
  /** Mnemonics that wait for the old value of a destination that they overwrite whole. */
  waitsForDestination?: string[];
}

export interface PipeSet {
  /** The name of one of its pipes: "load pipe". */
  name: string;
  ports: string[];
}

export interface Timing<Pipes extends string = string> {
  /** Cycles until another instruction can use the result. */
  latency: number;
  /** For how many cycles it keeps a port of each set busy. */
  pipes: Partial<Record<Pipes, number>>;
  /** Where it is not one for each set of pipes. */
  microOps?: number;
  /** The latency from its addend, where that comes straight from another instruction of its kind. */
  fromAddend?: number;
}

export interface CoreChoice {
  model: CoreModel;
  /** Set where `model` is not the core that ran: a sentence that calls it a stand-in, and says for what. */
  standIn?: string;
  /** Set with `standIn`: a core was named that we have no table for, or none was named. */
  standInCause?: "noTable" | "unnamed";
  /** Set where the instruction set has no tables at all, so that `model` goes unused: a sentence that says so. */
  whyUnanalyzed?: string;
}

/** Has the compiler check that a table uses only the pipes that it lists. */
export function coreTable<Pipes extends string>(
  table: Omit<CoreModel<NoInfer<Pipes>>, "pipes"> & { pipes: Record<Pipes, PipeSet> },
): CoreModel<Pipes> {
  return table;
}
