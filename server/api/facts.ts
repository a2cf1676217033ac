// What each rule finds out, as plain values. server/report/findings/ makes its words from these alone.

import type { InstructionRef } from "./instructionRef";

type Ref = InstructionRef;

/** A new rule gets an entry here. The compiler then asks for its words. */
export interface Facts {
  skid: SkidFacts;
  "pointer-chase": {
    /** The load whose address comes from its own result. */
    link: Ref;
    /** Absent where there is no recording. */
    misses?: MissEvidence[];
    /** The recording has events that would have shown cache misses. */
    canShowMisses: boolean;
    prefetch: string;
  };
  "missing-load": {
    isLoad: boolean;
    address: AddressFacts;
    seen:
      | { kind: "measured"; misses: MissEvidence[] }
      | { kind: "inferred"; loopShare: number }
      | { kind: "expected" };
    /** Most of its misses are served by another core's cache. */
    isContended: boolean;
    /** Its loop has a prefetch already. */
    hasPrefetch: boolean;
    /** The instruction to prefetch with, and how many iterations ahead. */
    prefetch: string;
    distance: number;
  };
  "unpredictable-branch": {
    seen: { kind: "measured"; misses: MissEvidence } | { kind: "inferred"; loopShare: number };
    mispredictCycles: number;
    shape: BranchShape;
  };
  "false-dependency": FalseDependencyFacts;
  "loop-carried-chain": {
    chain: { instructions: Ref[]; cycles: number; iterations: number };
    recurrence: RecurrenceFacts;
    /** The hardware takes a multiply-add's addend later than the estimate does. */
    mayOverstate: boolean;
  };
  "divider-pressure": {
    divides: number;
    squareRoots: number;
    /** The part of the core that they keep busy, and for how many cycles of an iteration. */
    unit: { name: string; cycles: number };
    restCycles: number;
    /** The one to deal with first. */
    first: { kind: "integer" | "float" | "squareRoot"; isWide: boolean; hasFixedDivisor: boolean };
  };
  "load-use": {
    load: Ref;
    /** In a loop, the cycles of the wait. Elsewhere, the load's latency. */
    cycles: number;
    /** Independent work that could go between the load and its use. Outside a loop there always is some. */
    filler?: Ref;
  };
  "store-forwarding": {
    store: Ref;
    storedBytes: number;
    loadedBytes: number;
    isFromEarlierIteration: boolean;
  };
  "loop-invariant": {
    builds: "address" | "constant" | "value";
    instructions: Ref[];
    users: Ref[];
    /** The register to keep it in, and whether that is another than it is built in now. */
    home: string;
    isMoved: boolean;
    loopLength: number;
    isLatencyBound: boolean;
  };
  "loop-overhead": { overhead: number; loopLength: number; unroll: number; hasRunningValue: boolean };
  "loop-alignment": { bytes: number; fetchBytes: number; cyclesAcross: number; cyclesAligned: number };
  "exclusive-atomic": {
    store: Ref;
    /** The LSE instruction to use. */
    replacement: string;
    /** No one instruction makes the change, so `replacement` is a compare-and-swap to loop on. */
    needsLoop: boolean;
  };
  "redundant-barrier": { covers: Ref[]; side: "before" | "after" };
  "barrier-for-release": {
    /** What does the work: a release store, an exchange, or on x86 the plain store itself. */
    remedy: { kind: "release"; replacement: string; mayBeDevice: boolean } | { kind: "exchange" | "none" };
    store: Ref;
    /** A barrier follows the store. */
    isFenced: boolean;
  };
  "constant-division": {
    /** In decimal, since it may have 64 bits. */
    divisor: string;
    /** The instruction that sets the divisor. */
    origin?: Ref;
    isSigned: boolean;
    isModulo: boolean;
    isInLoop: boolean;
    /** The constant, as assembly spells it. Absent for a power of two. */
    multiplier?: string;
    /** How far to shift the whole product, or else the dividend. */
    shift: number;
  };
  "scalar-block-copy": {
    copies: boolean;
    bytes: number;
    /** A loop moves that many bytes in each iteration. */
    isLoop: boolean;
    instructions: number;
    last: Ref;
    /** The fix holds only if the source and the destination are apart. */
    needsNoOverlap: boolean;
    /** It follows Go's convention, whatever it was written in. */
    isGo: boolean;
  };
  "software-crc": {
    fold: Ref;
    /** Absent where the table cannot be read. */
    table?: { address: number; polynomial: Polynomial };
  };
  "address-mode":
    | { kind: "arithmetic"; folded: Ref[]; isGlobal: boolean }
    | { kind: "pre-index" | "post-index"; step: Ref };
  "fusable-multiply": { multiply: Ref; replacement: string; isFloat: boolean };
  "redundant-extension": {
    load: Ref;
    /** What the load does now, and what the two do together. */
    loaded: ExtensionFacts;
    wanted: ExtensionFacts;
    /** Deleting the extension is enough. Otherwise the load has to change. */
    isNeedless: boolean;
  };
  "immediate-operand": { producer: Ref; isVector: boolean };
}

/** The samples of one event in the function. */
export interface SampleBasis {
  event: string;
  samples: number;
  isCorrected: boolean;
}

export type MissKind = "cacheMiss" | "tlbMiss" | "branchMiss";

/** SPE counts an instruction's own misses. A sampled counter gives it a share of the function's. */
export type MissEvidence = { kind: MissKind } & (
  | { source: "spe"; misses: number; operations: number; meanCycles?: number }
  | { source: "counter"; share: number; basis: SampleBasis }
);

export type AddressKind =
  | "stack"
  | "fixed"
  | "small-table"
  | "same-line"
  | "vector-stream"
  | "strided"
  | "indirect"
  | "chase"
  | "scattered"
  | "unknown";

export interface AddressFacts {
  kind: AddressKind;
  /** In bytes. Absent where it is in a register. */
  stride?: number;
  /** The load that the address comes from. */
  source?: Ref;
  /** It skips no cache line. */
  isStream: boolean;
}

export type BranchShape =
  | { kind: "indirect" | "guardsStore" | "loopExit" | "other" }
  | { kind: "shortArms"; hasLoads: boolean }
  /** `twin` is a branch beside it that shares a target, as `&&` and `||` give. */
  | { kind: "compound"; twin: Ref };

export type FalseDependencyFacts =
  /** An in-order core must finish an earlier write first. */
  | { kind: "overwrite"; writer: Ref; waitCycles: number; loopCycles: number }
  | {
      /** It keeps part of its destination, or the core waits for that though it keeps none. */
      kind: "merge" | "destination";
      /** It is the instruction itself where it waits for its own last result. */
      writer: Ref;
      remedy: FalseLinkRemedy;
    };

/** `whole` is the register to write in the place of its low bits. */
export type FalseLinkRemedy = { kind: "clear" | "otherSource" } | { kind: "widen"; whole: string };

export type Reduction =
  | "sum"
  | "product"
  | "bitwise AND"
  | "bitwise OR"
  | "bitwise XOR"
  | "minimum"
  | "maximum"
  | "minimum or maximum";

export type RecurrenceFacts =
  | {
      kind: "reduction";
      name: Reduction;
      accumulators: number;
      chains: number;
      isFloat: boolean;
      isStored: boolean;
    }
  | { kind: "memory"; store: Ref; load: Ref; place: "moving" | "stack" | "fixed"; mayBeRenamed: boolean }
  /** `usedBy` needs each running value, and `divide` takes most of the chain. */
  | { kind: "other"; restCycles: number; usedBy?: Ref; divide?: Ref };

export type Polynomial = "CRC-32" | "CRC-32C";

export interface ExtensionFacts {
  fromBits: number;
  signedTo?: number;
}

export interface SkidFacts {
  event: string;
  /** How many fell on the flagged instruction. */
  samples: number;
  /** The likely causes, likeliest first. The flagged instruction may be among them. */
  contenders: SkidContender[];
  /** Several contenders are about as likely. */
  isSplit: boolean;
  /** Set where the flagged instruction cannot itself stall, or raise the event. */
  cannot?: "stall" | "raise";
}

export interface SkidContender {
  instruction: Ref;
  /** Its part of the odds, from 0 to 1. */
  part: number;
  stall: StallKind;
  /** How many instructions earlier it ran, and whether control jumped on the way. */
  way?: { steps: number; jumps: boolean };
  /** Another event that speaks for it, with its share of that. */
  witness?: { event: string; share: number };
}

/** Why an instruction can hold up the core. */
export type StallKind =
  | "divide"
  | "squareRoot"
  | "atomic"
  | "barrier"
  | "string"
  | "system"
  | "gather"
  | "scatter"
  | "call"
  | "indirectCall"
  | "unknown"
  | "indirectBranch"
  | "dataBranch"
  | "loopExit"
  | "countedBranch"
  | "branchShadow"
  | { latency: number }
  | { access: "load" | "store" | "update" | "prefetch"; address: AddressKind | "ordered" };
