// The variables that debug info puts in each register and in the frame, instruction by instruction.

import { getOrCreate, lastIndexAtMost, numbered } from "../../base/collections";
import type { Register } from "../../isa/effects";
import type { Architecture } from "../../isa/instruction";
import { isVector } from "../../isa/registers";
import type { Binding, Location, ProgramData, Variable } from "../../model/dataType";
import type { Code, Op } from "../code";
import type { Block } from "../flow/blocks";
import { pointeeOf } from "./libraries";
import { partsOf, type Step } from "./parts";
import { multipleOf, POINTER_BYTES, pointerTo, type Source, type TypedRoot, type Value } from "./values";

/** What one variable says that a register holds. */
export interface Claim {
  binding: Binding;
  register: Register;
  value: Value;
}

/** By DWARF's numbers, from 0. */
const REGISTERS: Record<Architecture, Register[]> = {
  "x86-64": ["rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp", ...numbered("r", 8, 15)],
  aarch64: [...numbered("x", 0, 30), "sp"],
};
const FIRST_VECTOR_REGISTER: Record<Architecture, number> = { "x86-64": 17, aarch64: 64 };
const VECTOR_REGISTERS: Record<Architecture, Register[]> = {
  "x86-64": numbered("v", 0, 15),
  aarch64: numbered("v", 0, 31),
};
const IMPERSONAL = /^(this$|self$|_[_A-Z]|~|\.)/;
/** In pairs of a binding and a block. An interpreter's loop has a twentieth of this. */
const MAX_PAIRS = 5_000_000;

export class Bindings {
  private readonly inRegisters = new Map<Block, Claim[]>();
  private readonly inFrame = new Map<Block, Binding[]>();
  private readonly changes = new Map<Block, Claim[][][]>();
  private readonly values = new Map<Variable, Map<string, Value | undefined>>();
  private readonly objects = new Map<Variable, TypedRoot>();

  constructor(
    private readonly code: Code,
    private readonly data: ProgramData,
  ) {
    const { blocks } = code;
    const starts = blocks.map(({ first }) => first.address);
    let pairs = 0;
    for (const binding of data.bindings) {
      const [claim, isInFrame] = [this.claimOf(binding), this.mayBeInFrame(binding)];
      if (!claim && !isInFrame) continue;
      for (
        let index = Math.max(0, lastIndexAtMost(starts, binding.start));
        starts[index] < binding.end;
        index++
      ) {
        if (claim) getOrCreate(this.inRegisters, blocks[index], () => []).push(claim);
        if (isInFrame) getOrCreate(this.inFrame, blocks[index], () => []).push(binding);
        pairs++;
      }
      if (pairs <= MAX_PAIRS) continue;
      // Some of the variables without their rivals could give wrong names.
      [this.inRegisters, this.inFrame].forEach((all) => all.clear());
      break;
    }
  }

  /** For each instruction of a block, and each register whose value or variables have just changed, the claims on it. */
  claimsIn(block: Block): Claim[][][] {
    return getOrCreate(this.changes, block, () => {
      const claims = (this.inRegisters.get(block) ?? []).filter((claim) => !isOverrun(claim, block));
      return claims.length === 0
        ? []
        : block.ops.map((op, index) => freshClaims(claims, op, block.ops[index - 1]));
    });
  }

  /** The variables in the frame when `op` starts, or else when it has ended. */
  frameVariables(op: Op, isAfter: boolean): Binding[] {
    const at = (isAfter && op.next.length === 1 && op.next[0].previous.length === 1 && op.next[0]) || op;
    return (this.inFrame.get(at.block) ?? []).filter((binding) => covers(binding, at));
  }

  /** The user's variable that a register is the whole of when `op` starts. Undefined if several are. */
  variableIn(register: Register, op: Op, bytes: number): Variable | undefined {
    const whole = this.data.bindings.filter(
      (binding) =>
        covers(binding, op) &&
        binding.isInScope &&
        binding.location.kind === "value" &&
        binding.location.offset === 0 &&
        !binding.location.piece &&
        binding.variable.type.size === bytes &&
        this.baseOf(binding.location) === register &&
        !this.isImpersonal(binding.variable, binding.depth),
    );
    const outermost = whole.filter(({ depth }) => whole.every((other) => other.depth >= depth));
    return outermost.length === 1 ? outermost[0].variable : undefined;
  }

  baseOf({ base }: Pick<Location, "base">): Register | undefined {
    const number = base === "frame" ? this.data.frameBase : base;
    if (typeof number !== "number") return number;
    const { architecture } = this.code;
    return (
      REGISTERS[architecture][number] ??
      VECTOR_REGISTERS[architecture][number - FIRST_VECTOR_REGISTER[architecture]]
    );
  }

  /** Whether the function's frame base is this register. */
  countsFrom(register: Register): boolean {
    return this.baseOf({ base: "frame" }) === register;
  }

  /** The root at which a variable itself lies. */
  objectOf(variable: Variable, depth = 0): TypedRoot {
    return getOrCreate(this.objects, variable, () => ({
      kind: "typed",
      type: variable.type,
      source: this.sourceOf(variable, [], depth),
      form: "object",
    }));
  }

  /** The value of so many bytes of a variable, if they are one pointer or one number. */
  valueOf(
    { variable, depth }: Pick<Binding, "variable" | "depth">,
    start: number,
    bytes: number,
  ): Value | undefined {
    const known = getOrCreate(this.values, variable, () => new Map<string, Value | undefined>());
    return getOrCreate(known, `${start} ${bytes}`, () => {
      const [part, another] = partsOf(variable.type, { offset: start, bytes, terms: [] }) ?? [];
      if (!part || another || part.isPartial || part.count > 1) return undefined;
      const source = this.sourceOf(variable, part.steps, depth);
      if (part.type.kind === "scalar") return multipleOf({ source }, 1);
      const pointee = pointeeOf(part);
      if (!pointee) return undefined;
      const { type, form, steps } = pointee;
      // Go calls a variable that it moved to the heap `&name`.
      if (variable.name.startsWith("&"))
        return pointerTo(this.objectOf({ name: variable.name.slice(1), type }, depth));
      return pointerTo({ kind: "typed", type, form, source: this.sourceOf(variable, steps, depth) });
    });
  }

  private sourceOf(variable: Variable, steps: Step[], depth: number): Source {
    return { kind: "variable", variable, steps, depth, isImpersonal: this.isImpersonal(variable, depth) };
  }

  private isImpersonal(variable: Variable, depth: number): boolean {
    return depth > 0 && (IMPERSONAL.test(variable.name) || this.data.isInLibrary(variable));
  }

  private mayBeInFrame({ location, isInScope }: Binding): boolean {
    if (location.kind !== "memory" || !isInScope) return false;
    const { stackPointer, framePointer } = this.code.set;
    const base = this.baseOf(location);
    return base === "cfa" || base === stackPointer || base === framePointer;
  }

  private claimOf(binding: Binding): Claim | undefined {
    const { variable, location, depth } = binding;
    const { kind, base, offset, piece } = location;
    const register = typeof base === "number" ? this.baseOf(location) : undefined;
    if (!register || register === this.code.set.stackPointer) return undefined;
    if (kind === "memory") {
      // gcc says of a copied value that it is still where it was loaded from, which does not make that its home.
      const isHome = !piece && offset === 0 && variable.type.size > POINTER_BYTES;
      return isHome ? { binding, register, value: pointerTo(this.objectOf(variable, depth)) } : undefined;
    }
    const value = this.valueOf(
      binding,
      piece?.start ?? 0,
      piece?.size ?? Math.min(variable.type.size, POINTER_BYTES),
    );
    if (!value?.root && !binding.isInScope) return undefined;
    if (!value || (value.root && isVector(register)) || (offset !== 0 && value.root?.kind !== "typed"))
      return undefined;
    const root = value.root?.kind === "typed" && offset !== 0 && { ...value.root, isDerived: true };
    return { binding, register, value: root ? pointerTo(root, -offset) : value };
  }
}

function covers({ start, end }: Binding, { address }: Op): boolean {
  return start <= address && address < end;
}

/** gcc can let a location run on into another variable's code. No pointer is the result of 32-bit arithmetic. */
function isOverrun({ binding, register, value }: Claim, { ops }: Block): boolean {
  const isNarrowed = ({ effects }: Op): boolean =>
    effects?.writes[0] === register &&
    effects.bits < 8 * POINTER_BYTES &&
    effects.constant === undefined &&
    effects.accesses.length === 0;
  return (
    value.root !== undefined &&
    ops.some((op, index) => index > 0 && covers(binding, op) && isNarrowed(ops[index - 1]))
  );
}

function freshClaims(claims: Claim[], op: Op, previous: Op | undefined): Claim[][] {
  const written = previous?.effects?.writes;
  const fresh: Claim[][] = [];
  for (const { binding, register } of claims) {
    if (!covers(binding, op) || fresh.some(([first]) => first.register === register)) continue;
    if (!written || previous.callsOut || binding.start > previous.address || written.includes(register))
      fresh.push(claims.filter((claim) => claim.register === register && covers(claim.binding, op)));
  }
  return fresh;
}
