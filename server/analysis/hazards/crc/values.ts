// What a register holds, as a tree of the few operations that a table-driven CRC is made of. Equal values are one
// object. The tree is for recognising code, not for rewriting it: it overlooks overflow and widths over 32 bits.

import { getOrCreate } from "../../../base/collections";
import { isRegister } from "../../../isa/aarch64/operands";
import type { Access, Operand, Register, Sum } from "../../../isa/effects";
import type { Op } from "../../code";
import type { Block } from "../../flow/blocks";
import { constantIn, producersOf } from "../../registers";
import { FRAME_REGISTERS } from "../frame";

export type Value = Xor | Field | Total | Load | Unknown;
export interface Xor {
  kind: "xor";
  parts: Value[];
}
export interface Field {
  kind: "field";
  of: Value;
  shift: number;
  width: number;
}
export interface Total {
  kind: "total";
  terms: { value: Value; factor: number }[];
  offset: number;
}
export interface Load {
  kind: "load";
  op: Op;
  bytes: number;
  address: Total;
}
export interface Unknown {
  kind: "unknown";
  /** What may have made it. */
  producers: Op[];
}

export const XOR = /^(eor|xor)$/;

const WORD_BITS = 32;
const HIGH_BYTE = /^[abcd]h$/;
const PLAIN_LOAD = /^(ldu?r[bh]?|mov|movzx)$/;
/** Limits on how far back to look, how wide a tree may grow, and how far back in a block a spill may be. */
const MAX_DEPTH = 24;
const MAX_PARTS = 40;
const SPILL_REACH = 64;

export class Values {
  private readonly known = new Map<string, Value>();
  private readonly fields = new Map<Value, Map<string, Field>>();
  private depth = 0;

  /** What `op` leaves in its destination. */
  resultOf(op: Op): Value {
    return getOrCreate(this.known, `${op.index}`, () => {
      this.depth++;
      const value = this.depth < MAX_DEPTH ? this.compute(op) : undefined;
      this.depth--;
      return value ?? { kind: "unknown", producers: [op] };
    });
  }

  /** Whether a value is what another was a trip before, kept in a register or on the stack. */
  isCarried(value: Value, from: Value): boolean {
    if (value.kind === "unknown") return value.producers.some((op) => this.resultOf(op) === from);
    if (value.kind !== "load" || !value.op.effects) return false;
    const spill = spillTo(value.op.block, value.op.block.last.index + 1, value.op.effects.accesses[0]);
    return spill !== undefined && this.stored(spill) === from;
  }

  private stored(store: Op): Value | undefined {
    return store.loads ? this.resultOf(store) : this.operand(store, store.effects?.operands.find(isRegister));
  }

  private before(op: Op, register: Register): Value {
    const { ops, isComplete } = producersOf(op, register);
    const effects = isComplete && ops.length === 1 ? ops[0].effects : undefined;
    if (effects?.writes[0] === register) return this.resultOf(ops[0]);
    const [constant, ...others] = isComplete ? ops.map((producer) => constantFrom(producer, register)) : [];
    if (constant !== undefined && others.every((other) => other === constant))
      return { kind: "total", terms: [], offset: constant };
    const key = [register, ...ops.map(({ index }) => index).sort()].join();
    return getOrCreate(this.known, key, () => ({ kind: "unknown", producers: ops }));
  }

  private compute(op: Op): Value | undefined {
    if (!op.effects || (op.stores && !XOR.test(op.mnemonic))) return undefined;
    const { operands, constant, sum, bits } = op.effects;
    if (constant !== undefined) return { kind: "total", terms: [], offset: Number(constant) };
    // An x86 instruction with two operands computes from both.
    const sources =
      operands.length === 2 && /^(xor|and|shr|sar|add)$/.test(op.mnemonic) ? operands : operands.slice(1);
    const source = (position: number): Value | undefined => this.operand(op, sources[position]);
    const [second, third] = sources
      .slice(1)
      .map((operand) => (operand.kind === "immediate" ? Number(operand.value) : NaN));
    if (PLAIN_LOAD.test(op.mnemonic) || op.mnemonic === "movsxd") return source(0);
    if (XOR.test(op.mnemonic)) return xor(source(0), source(1));
    if (op.mnemonic === "ubfiz") return scaled(this.field(source(0), 0, third), 2 ** second);
    if (sum) return this.total(op, sum);
    switch (op.mnemonic) {
      case "add":
        return combine([source(0), source(1)].map((value) => scaled(value, 1)));
      case "lsr":
      case "shr":
      case "asr":
      case "sar":
        return this.field(source(0), second, Math.max(bits, WORD_BITS) - second);
      case "ubfx":
        return this.field(source(0), second, third);
      case "uxtb":
        return this.field(source(0), 0, 8);
      case "and":
        return this.masked(source(0), second);
      default:
        return undefined;
    }
  }

  private operand(op: Op, operand: Operand | undefined): Value | undefined {
    if (operand?.kind === "immediate" && !op.loads)
      return { kind: "total", terms: [], offset: Number(operand.value) };
    if (!isRegister(operand))
      return op.loads && op.effects ? this.loaded(op, op.effects.accesses[0]) : undefined;
    const { register, bits, text, modifier } = operand;
    const value = this.field(this.before(op, register), HIGH_BYTE.test(text) ? 8 : 0, bits);
    if (!modifier) return value;
    const { name, amount } = modifier;
    if (name === "lsr" || name === "asr") return this.field(value, amount, bits - amount);
    return name === "ror"
      ? undefined
      : scaled(name === "uxtb" ? this.field(value, 0, 8) : value, 2 ** amount);
  }

  private loaded(op: Op, access: Access): Value | undefined {
    const { base, index, scale, offset, bytes = 0 } = access;
    const isSlot =
      !index && base !== undefined && FRAME_REGISTERS.includes(base) && access.step === undefined;
    const spill = isSlot ? spillTo(op.block, op.index, access) : undefined;
    if (spill) return this.field(this.stored(spill), 0, bytes * 8);
    const terms = [
      ...(base ? [{ register: base, factor: 1 }] : []),
      ...(index ? [{ register: index, factor: scale }] : []),
    ];
    const address = this.total(op, { terms, offset });
    const load = (): Value =>
      address ? { kind: "load", op, bytes, address } : { kind: "unknown", producers: [op] };
    return isSlot
      ? getOrCreate(this.known, `${op.block.first.index} ${base} ${offset} ${bytes}`, load)
      : load();
  }

  private total(op: Op, { terms, offset }: Sum): Total | undefined {
    const parts = terms.map(({ register, factor }) => scaled(this.before(op, register), factor));
    return combine([{ kind: "total", terms: [], offset }, ...parts]);
  }

  private masked(value: Value | undefined, mask: number): Value | undefined {
    const [, ones, zeros] = /^(1+)(0*)$/.exec(mask.toString(2)) ?? [];
    if (!ones) return undefined;
    const field = this.field(value, zeros.length, ones.length);
    return zeros === "" ? field : scaled(field, 2 ** zeros.length);
  }

  private field(value: Value | undefined, shift: number, width: number): Value | undefined {
    if (!value || Number.isNaN(shift + width)) return undefined;
    if (shift === 0 && width >= WORD_BITS) return value;
    // A mask after a shift to the left: `(c << 2) & 0x3fc`.
    if (
      value.kind === "total" &&
      value.offset === 0 &&
      value.terms.length === 1 &&
      value.terms[0].factor === 2 ** shift
    )
      return this.field(value.terms[0].value, 0, width);
    const inner = value.kind === "field" ? value : { of: value, shift: 0, width: Infinity };
    const field: Field = {
      kind: "field",
      of: inner.of,
      shift: inner.shift + shift,
      width: Math.min(width, inner.width - shift),
    };
    return getOrCreate(
      getOrCreate(this.fields, inner.of, () => new Map<string, Field>()),
      `${field.shift} ${field.width}`,
      () => field,
    );
  }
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

function xor(...values: (Value | undefined)[]): Xor | undefined {
  if (!values.every((value) => value !== undefined)) return undefined;
  const parts = values.flatMap((value) => (value.kind === "xor" ? value.parts : value));
  return parts.length <= MAX_PARTS ? { kind: "xor", parts } : undefined;
}

function scaled(value: Value | undefined, by: number): Total | undefined {
  if (value?.kind !== "total") return value && { kind: "total", terms: [{ value, factor: by }], offset: 0 };
  const terms = value.terms.map((term) => ({ ...term, factor: term.factor * by }));
  return { kind: "total", terms, offset: value.offset * by };
}

function combine(totals: (Total | undefined)[]): Total | undefined {
  if (!totals.every((total) => total !== undefined)) return undefined;
  const terms = totals.flatMap((total) => total.terms);
  const offset = totals.reduce((sum, total) => sum + total.offset, 0);
  return terms.length <= MAX_PARTS ? { kind: "total", terms, offset } : undefined;
}
