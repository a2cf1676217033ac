// What an instruction reads and writes, in terms that both architectures share.

/**
 * A register as a whole, by its widest name.
 *
 * AArch64: `x0`–`x30`, `sp`, `v0`–`v31` (for b, h, s, d, q and z too), `p0`–`p15`, `ffr` and `nzcv`. The zero
 * register is `xzr`, and is neither read nor written.
 *
 * x86-64: `rax`–`r15`, `v0`–`v31` (for xmm, ymm and zmm), `k0`–`k7`, `mm0`–`mm7`, `st` for the whole x87 stack,
 * and the flags in the three groups that cores rename apart: `cf`, `of`, and `zf` with sign and parity.
 */
export type Register = string;

/** "predicate" holds SVE's predicates and AVX-512's masks. "other" holds MMX, segments and SVE's `ffr`. */
export type RegisterClass = "general" | "vector" | "predicate" | "flags" | "x87" | "other";

/**
 * The kind of work, which decides how it is scheduled. An x86 instruction that also loads or stores is named for
 * what it computes.
 */
export type Operation =
  | "nop"
  | "move" // A register or constant into a register of the same file.
  | "integer" // Arithmetic, logic, shifts, compares, selects and bit counts.
  | "multiply" // With or without an addend.
  | "divide"
  | "crc"
  | "load"
  | "store"
  | "gather"
  | "scatter"
  | "prefetch"
  | "atomic" // A read, change and write as one: LSE, `lock`, or `xchg` with memory.
  | "barrier"
  | "string" // Repeats itself over a block of memory.
  | "floatAdd"
  | "floatMultiply"
  | "floatMultiplyAdd"
  | "floatDivide"
  | "squareRoot"
  | "floatOther" // Compares, minimum and maximum, sign changes, selects and estimates.
  | "convert" // Between formats, and rounding.
  | "vectorInteger"
  | "vectorMultiply"
  | "shuffle"
  | "reduce" // Across the lanes of one vector.
  | "transfer" // Between register files.
  | "crypto"
  | "predicate" // SVE predicates and AVX-512 masks.
  | "branch" // Calls and returns too.
  | "system"; // System calls, timers, cache maintenance and slow microcode.

/**
 * What an instruction computes, under one name for both architectures and for every class of register: `add`, `fadd`,
 * `addsd` and `vpaddd` are all "add". Only what some analysis asks about has a name, and the rest is "other".
 */
export type Opcode =
  | "move" // One value between registers, memory and immediates, with any `extension`: `mov`, `ldr`, `movzx`.
  | "movePair" // `ldp` and `stp`.
  | "movePairNonTemporal"
  | "moveFloat" // `fmov`.
  | "moveVector" // The copies of SSE and AVX.
  | "signMask" // `movmskps` and `movmskpd`.
  | "fill" // Every lane gets the same value.
  | "push"
  | "pop"
  | "address" // `lea`, `adr` and `adrp`.
  | "insertImmediate" // `movk`.
  | "extend"
  | "fillWithSign" // `cdq` and `cqo`.
  | "add"
  | "addWidening" // Adds narrow lanes to wide ones.
  | "subtract"
  | "step" // Adds or subtracts one.
  | "negate"
  | "vectorLength" // SVE's count of lanes or bytes.
  | "stepByVectorLength"
  | "multiply"
  | "accumulate" // Adds a product or the like to the register that `addendOf` names.
  | "multiplySubtract" // `msub`.
  | "divideSigned"
  | "divideUnsigned"
  | "minimum"
  | "maximum"
  | "and"
  | "or"
  | "xor"
  | "shiftRight"
  | "shiftRightSigned"
  | "extractField" // `ubfx`.
  | "placeField" // `ubfiz`.
  | "compare"
  | "compareNegated"
  | "compareConditionally"
  | "test"
  | "select"
  | "stepConditionally" // `cinc`.
  | "loopPredicate" // SVE's `while`.
  | "branchIfNotZero"
  | "loadExclusive"
  | "storeExclusive"
  | "waitForEvent"
  | "other";

/** A test of the flags, by Arm's names. x86's `a` is "hi", its `b` is "lo", and its `s` is "mi". */
export type Condition = (typeof CONDITIONS)[number] | "parity" | "noParity";

/** Each stands next to its opposite. */
export const CONDITIONS = [
  "eq",
  "ne",
  "hs",
  "lo",
  "mi",
  "pl",
  "vs",
  "vc",
  "hi",
  "ls",
  "ge",
  "lt",
  "gt",
  "le",
] as const;

/** Keeps the low `fromBits` of a value, copies its sign up to `signedTo` bits if that is set, and clears the rest. */
export interface Extension {
  fromBits: number;
  signedTo?: number;
}

export interface Effects {
  operation: Operation;
  opcode: Opcode;
  /** Set for a conditional branch, select, set or compare. */
  condition?: Condition;
  /** Set where it only widens a register or a loaded value into a whole general register. */
  extension?: Extension;
  /** They are in the order written. The registers of a list such as `{v0.4s, v1.4s}` are one operand each. */
  operands: Operand[];
  /**
   * The operands that it computes from, left to right, without a governing predicate or a condition. So
   * `sub x0, x0, #1` and `sub rax, 1` both have a register and then an immediate.
   */
  sources: Operand[];
  /**
   * Every register that it waits for: sources, addresses, flags, and a destination whose old value survives in
   * part or under a condition. An idiom that clears a register, such as `xor eax, eax`, reads nothing.
   */
  reads: Register[];
  /** The main result comes first. A call or system call lists only what the instruction itself writes. */
  writes: Register[];
  /** The registers that it reads only to keep part of them, as `mov al, 1`, `cvtsi2sd`, `ins` and `movk` do. */
  merges: Register[];
  /** There are none for `lea`, or for a `nop` with a memory operand. */
  accesses: Access[];
  /** The width of its data: of the widest register operand, or else of the access. SVE counts as 128. */
  bits: number;
  /** The width of one lane, or of a scalar float. Absent for work on general registers. */
  laneBits?: number;
  /** The whole of the general register `writes[0]` afterwards, unsigned, if that is a constant. */
  constant?: bigint;
  /** The general register `writes[0]` as a sum of what it reads, if it is one, with overflow and extension ignored. */
  sum?: Sum;
}

export interface Sum {
  terms: { register: Register; factor: number }[];
  offset: number;
}

/** Memory at `base + index * scale + offset`. With neither register, `offset` is an ELF address. */
export interface Access {
  loads: boolean;
  stores: boolean;
  /** Absent where it is not fixed: SVE, masked and repeated accesses. */
  bytes?: number;
  /** On x86, `fs` or `gs` where a segment stands in for it. */
  base?: Register;
  index?: Register;
  scale: number;
  offset: number;
  /** The formula is not the whole story: the offset counts vectors, or a segment is added too. */
  isInexact?: boolean;
  /** What is added to `base` by a pre- or post-index, a push or a pop. The formula uses `base` from before. */
  step?: number | Register;
  /** It acquires, releases or is exclusive, so it cannot be moved, merged or given another address mode. */
  isOrdered?: boolean;
}

export type Operand = RegisterOperand | ImmediateOperand | MemoryOperand | { kind: "other"; text: string };

export interface RegisterOperand {
  kind: "register";
  /** Its name without its modifier: `w3`, `v1.4s`, `eax`. */
  text: string;
  register: Register;
  registerClass: RegisterClass;
  bits: number;
  laneBits?: number;
  /** Set where it names one lane. */
  lane?: number;
  /** It is an SVE predicate under which the other lanes are kept. */
  isMerging?: boolean;
  /** `ah` and its like are bits 8 to 15 of their register, and cannot go with `r8` and above. */
  isHighByte?: boolean;
  /** An AArch64 shift or extension that follows it, such as `lsl #3` or `sxtw`. */
  modifier?: { name: string; amount: number };
}

interface ImmediateOperand {
  kind: "immediate";
  text: string;
  /** It has the sign as written, and a following `lsl` applied. A float is an operand of kind "other". */
  value: bigint;
  /** The amount of that `lsl`. */
  shift?: number;
}

/** An address as it is written. `Access` says what is read or written there. */
export interface MemoryOperand {
  kind: "memory";
  text: string;
  base?: RegisterOperand;
  /** On AArch64, its `modifier` says how it is extended. */
  index?: RegisterOperand;
  scale: number;
  /** Where x86 writes it relative to `rip`, this is the ELF address. */
  offset: number;
  /** The x86 segment, where one is written. */
  segment?: string;
  /** The offset counts SVE vectors, or is relative to `eip`. */
  isInexact?: boolean;
}

export function isRegister(operand: Operand | undefined): operand is RegisterOperand {
  return operand?.kind === "register";
}

/** Whether it is a register with no shift or extension. */
export function isPlainRegister(operand: Operand | undefined): operand is RegisterOperand {
  return operand?.kind === "register" && !operand.modifier;
}

/** Whether it copies 32 bits or more without changing them. */
export function isPlainMove({ opcode, extension }: Effects): boolean {
  return opcode === "move" && (!extension || (extension.fromBits === 32 && !extension.signedTo));
}

/** Whether a pre- or post-index, a push or a pop moves this register on. */
export function writesBack({ accesses }: Effects, register: Register | undefined): boolean {
  return accesses.some(({ base, step }) => base === register && step !== undefined);
}

export function isAddressOf({ accesses }: Effects, register: Register | undefined): boolean {
  return (
    register !== undefined && accesses.some(({ base, index }) => register === base || register === index)
  );
}

/** 8, 16 or 32, for an immediate that keeps just so many low bits. */
export function maskWidth(mask: Operand | undefined): number | undefined {
  return mask?.kind === "immediate"
    ? [8, 16, 32].find((bits) => mask.value === BigInt(2 ** bits - 1))
    : undefined;
}
