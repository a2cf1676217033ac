// The values that hold on every path through a function, worked out when they are first asked for. Beyond sums, it
// follows loads, XORs and fields of bits, and takes a field of 32 bits or more for the whole.

import { getOrCreate } from "../../base/collections";
import {
  type Access,
  type Effects,
  type Extension,
  isRegister,
  type Operand,
  type Register,
} from "../../isa/effects";
import type { Op } from "../code";
import type { Block } from "../flow/blocks";
import { constantIn } from "./constants";
import { producersOf } from "./defUse";
import { Evaluator } from "./evaluator";
import { FRAME_REGISTERS } from "./frame";
import { add, atomOf, atomValue, constantValue, keyOf, scaled, type Value } from "./value";

const WORD_BITS = 32;
/** Limits on how far back to look, how many parts an XOR may have, and how far back in a block a spill may be. */
const MAX_DEPTH = 24;
const MAX_PARTS = 40;
const SPILL_REACH = 64;

export class FunctionValues extends Evaluator {
  private readonly results = new Map<Op, Value>();
  private depth = 0;

  /** `producersFor` says what may have written a register. */
  constructor(private readonly producersFor = producersOf) {
    super();
  }

  before(op: Op, register: Register): Value {
    const { ops, isComplete } = this.producersFor(op, register);
    if (isComplete && ops.length === 1 && ops[0].effects?.writes[0] === register)
      return this.resultOf(ops[0]);
    const [constant, ...others] = isComplete ? ops.map((producer) => constantFrom(producer, register)) : [];
    if (constant !== undefined && others.every((other) => other === constant)) return constantValue(constant);
    const id = this.idOf([register, ...ops.map(({ index }) => index).sort()].join());
    return atomValue({ kind: "unknown", id, producers: ops });
  }

  /** What `op` leaves in its destination. */
  resultOf(op: Op): Value {
    return getOrCreate(this.results, op, () => {
      this.depth++;
      const value = this.depth < MAX_DEPTH && op.effects ? this.compute(op, op.effects) : undefined;
      this.depth--;
      return value ?? atomValue({ kind: "unknown", id: this.idOf(`${op.index}`), producers: [op] });
    });
  }

  /** Where an indirect branch goes. */
  targetOf(branch: Op): Value | undefined {
    return this.operand(branch, branch.effects?.operands.at(0));
  }

  /** Whether a value is what another was an iteration before, kept in a register or on the stack. */
  isCarried(value: Value, from: Value): boolean {
    const atom = atomOf(value);
    const isFrom = (other: Value | undefined): boolean => other !== undefined && keyOf(other) === keyOf(from);
    if (atom?.kind === "unknown") return atom.producers?.some((op) => isFrom(this.resultOf(op))) ?? false;
    if (atom?.kind !== "load" || !atom.op.effects) return false;
    const spill = spillTo(atom.op.block, atom.op.block.last.index + 1, atom.op.effects.accesses[0]);
    return spill !== undefined && isFrom(this.stored(spill));
  }

  private compute(op: Op, effects: Effects): Value | undefined {
    const { opcode, sources, extension, bits } = effects;
    if (op.stores && opcode !== "xor") return undefined;
    const source = (position: number): Value | undefined => this.operand(op, sources.at(position));
    const [second, third] = [1, 2].map((position) => immediateIn(sources.at(position)));
    const affine = opcode === "placeField" ? undefined : this.affineResult(op, effects, effects.writes[0]);
    if (affine) return affine;
    switch (opcode) {
      case "move":
      case "extend":
        if (extension?.signedTo && !op.loads) return this.signed(source(0), extension);
        return op.loads ? source(0) : this.field(source(0), 0, extension?.fromBits ?? bits);
      case "xor":
        return this.xor(op, [source(0), source(1)]);
      case "add": {
        const [left, right] = [source(0), source(1)];
        return left && right && add(left, right);
      }
      case "shiftRight":
      case "shiftRightSigned":
        return this.field(source(0), second, Math.max(bits, WORD_BITS) - second);
      case "extractField":
        return this.field(source(0), second, third);
      case "placeField":
        return this.placed(source(0), 0, third, second);
      case "and": {
        const [, ones, zeros] = /^(1+)(0*)$/.exec(second.toString(2)) ?? [];
        return ones ? this.placed(source(0), zeros.length, ones.length, zeros.length) : undefined;
      }
      default:
        return undefined;
    }
  }

  private operand(op: Op, operand: Operand | undefined): Value | undefined {
    if (operand?.kind === "immediate" && !op.loads) return constantValue(Number(operand.value));
    if (!isRegister(operand)) return op.loads && op.effects ? this.loaded(op, op.effects) : undefined;
    const { register, bits, isHighByte, modifier } = operand;
    const value = this.field(this.before(op, register), isHighByte ? 8 : 0, bits);
    if (!modifier) return value;
    const { name, amount } = modifier;
    if (name === "lsr" || name === "asr") return this.field(value, amount, bits - amount);
    return name === "ror" ? undefined : this.placed(value, 0, name === "uxtb" ? 8 : bits, amount);
  }

  private loaded(op: Op, { accesses: [access], extension }: Effects): Value | undefined {
    const { base = "", index, offset, bytes = 0, step } = access;
    const isSlot = !index && FRAME_REGISTERS.includes(base) && step === undefined;
    const spill = isSlot ? spillTo(op.block, op.index, access) : undefined;
    if (spill) return this.field(this.stored(spill), 0, bytes * 8);
    // Two loads of one slot in a block, with no store before them, read the same.
    const id = this.idOf(
      isSlot ? `slot ${op.block.first.index} ${base} ${offset} ${bytes}` : `load ${op.index}`,
    );
    const isSigned = extension?.signedTo !== undefined;
    return atomValue({ kind: "load", id, op, bytes, isSigned, address: () => this.addressOf(op, access) });
  }

  private stored(store: Op): Value | undefined {
    return store.loads ? this.resultOf(store) : this.operand(store, store.effects?.operands.find(isRegister));
  }

  /** Only a load that is extended from its own width is followed. */
  private signed(value: Value | undefined, { fromBits }: Extension): Value | undefined {
    const atom = value && atomOf(value);
    return atom?.kind === "load" && atom.bytes * 8 === fromBits
      ? atomValue({ ...atom, isSigned: true })
      : undefined;
  }

  private xor(op: Op, values: (Value | undefined)[]): Value | undefined {
    if (!values.every((value) => value !== undefined)) return undefined;
    const parts = values.flatMap((value) => {
      const atom = atomOf(value);
      return atom?.kind === "xor" ? atom.parts : [value];
    });
    return parts.length <= MAX_PARTS
      ? atomValue({ kind: "xor", id: this.idOf(`xor ${op.index}`), parts })
      : undefined;
  }

  /** A field, moved up to bit `position`. */
  private placed(
    value: Value | undefined,
    shift: number,
    width: number,
    position: number,
  ): Value | undefined {
    const field = this.field(value, shift, width);
    return field && scaled(field, 2 ** position);
  }

  private field(value: Value | undefined, shift: number, width: number): Value | undefined {
    if (!value || Number.isNaN(shift + width)) return undefined;
    const atom = atomOf(value);
    const wholeBits =
      atom?.kind === "load" && !atom.isSigned ? Math.min(atom.bytes * 8, WORD_BITS) : WORD_BITS;
    if (shift === 0 && width >= wholeBits) return value;
    // A mask after a shift to the left, as in `(c << 2) & 0x3fc`, is a field of `c`.
    const unshifted = shift > 0 ? scaled(value, 2 ** -shift) : undefined;
    if (unshifted && atomOf(unshifted)) return this.field(unshifted, 0, width);
    const inner = atom?.kind === "field" ? atom : { of: value, shift: 0, width: Infinity };
    const field = { of: inner.of, shift: inner.shift + shift, width: Math.min(width, inner.width - shift) };
    return atomValue({
      kind: "field",
      id: this.idOf(`${keyOf(field.of)}:${field.shift}:${field.width}`),
      ...field,
    });
  }
}

function immediateIn(operand: Operand | undefined): number {
  return operand?.kind === "immediate" ? Number(operand.value) : NaN;
}

/** Compilers build a table's address afresh on each path that needs it. */
function constantFrom(op: Op, register: Register): number | undefined {
  const { writes = [], constant, sum } = op.effects ?? {};
  if (writes[0] !== register) return undefined;
  if (constant !== undefined) return Number(constant);
  const [term, other] = sum?.terms ?? [];
  const start = term?.factor === 1 && !other ? constantIn(op, term.register) : undefined;
  return start && sum && Number(start.value) + sum.offset;
}

/** The last store in a block to a slot of the stack, before the instruction numbered `end`. */
function spillTo({ first }: Block, end: number, { base, offset }: Access): Op | undefined {
  const earlier = first.code.ops.slice(Math.max(first.index, end - SPILL_REACH), end);
  return earlier.findLast(({ effects }) => {
    const [access] = effects?.accesses ?? [];
    return access?.stores && access.base === base && access.offset === offset && !access.index;
  });
}
