// What one instruction does to the values in the registers and the frame.

import { getOrCreate } from "../../base/collections";
import {
  type Access,
  type Effects,
  isRegister,
  type Operand,
  type Register,
  type Sum,
} from "../../isa/effects";
import { isGeneral } from "../../isa/registers";
import type { Op } from "../code";
import { keptAcross, returnsItsArgument, writeBarrierResultOf } from "./calls";
import type { Joins } from "./joins";
import type { Loads } from "./loads";
import type { Moment, Places } from "./places";
import type { State } from "./state";
import {
  add,
  alignmentOf,
  type Atom,
  constant,
  FRAME,
  IMAGE,
  isConstant,
  isPlace,
  isSlot,
  multipleOf,
  POINTER_BYTES,
  pointerTo,
  SAVED,
  UNKNOWN,
  type Value,
} from "./values";

/** An instruction's access, as the values stood when it ran. */
export interface Reading {
  address: Value;
  /** What its base register held. */
  base: Value;
  moment: Moment;
  /** For an access to the frame, what it put in the slot or found there. */
  held: Value;
}

const POINTER_BITS = 64;
/** A realigned stack is an unknown distance from the caller's, so its slots get a range of offsets to themselves. */
const REALIGNED = -(2 ** 32);

export class Transfer {
  /** By instruction. */
  readonly readings: (Reading | undefined)[] = [];
  /** The offset in the frame that an instruction puts the address of in a register, or stores to by an index. */
  readonly takenSlots = new Map<Op, number>();
  /** The pointers whose types are known only from where they were stored. */
  private readonly learned = new Set<Value["root"]>();
  private readonly atoms = new Map<Op, Map<string, Atom>>();

  constructor(
    private readonly loads: Loads,
    private readonly places: Places,
    private readonly joins: Joins,
  ) {}

  apply(op: Op, state: State): void {
    const { effects } = op;
    if (!effects) return state.forgetRegisters([op.code.set.stackPointer]);
    const access = effects.accesses.at(0);
    const reading = (this.readings[op.index] = access && this.read(op, access, state));
    if (op.callsOut) return this.call(op, effects, state, reading);
    if (effects.opcode === "push" && reading && access.loads) return this.pushFromMemory(op, state, reading);
    const results = effects.writes.some(isGeneral) ? this.resultsOf(op, effects, state, reading) : [];
    if (reading && access.bytes === POINTER_BYTES && effects.operation === "store")
      this.learnFromStore(op, effects, state, reading);
    if (access?.stores && reading?.address.root === FRAME) this.store(effects, access, state, reading);
    if (results.at(0)?.root === FRAME && !isFrameRegister(op, effects.writes[0]))
      this.takenSlots.set(op, results[0].offset);
    const step = access?.step;
    const stepped =
      step !== undefined &&
      reading &&
      add(reading.base, typeof step === "number" ? constant(step) : state.get(step));
    const isPush = effects.opcode === "push";
    if (effects.writes.includes(op.code.set.stackPointer))
      state.isPushing = isPush && reading?.held !== SAVED;
    const written = effects.writes.filter((register) => !stepped || register !== access.base);
    written.forEach((register, index) => state.set(register, results[index] ?? UNKNOWN));
    if (stepped && access.base) state.set(access.base, stepped);
  }

  private read(op: Op, { base, index, scale, offset, bytes = 0, isInexact }: Access, state: State): Reading {
    const start = base
      ? state.get(base)
      : op.instruction.reference === undefined
        ? constant(0)
        : pointerTo(IMAGE);
    const indexed = index ? add(start, state.get(index), scale) : start;
    const isThreadLocal = base === "fs" || base === "gs" || (isInexact && op.code.architecture === "x86-64");
    const address = isThreadLocal ? UNKNOWN : add(indexed, isInexact ? UNKNOWN : constant(offset));
    if (isPlace(address)) this.places.noteStep(address);
    if (
      bytes === POINTER_BYTES &&
      op.opcode === "move" &&
      op.loads &&
      isSlot(address) &&
      state.slotAt(address, bytes) === UNKNOWN
    )
      state.setSlot(address.offset, bytes, multipleOf(this.atomOf(op, "slot"), 1));
    const held = state.slotAt(address, bytes / registerCount(op));
    return { address, base: start, moment: state.momentAt(op), held };
  }

  private store(
    { opcode, operation, sources }: Effects,
    { bytes }: Access,
    state: State,
    reading: Reading,
  ): void {
    const { address } = reading;
    if (!isSlot(address)) {
      this.takenSlots.set(reading.moment.op, address.offset);
      return this.forgetObjectAt(address, reading.moment, state);
    }
    state.forgetSlots(address.offset, bytes ?? Infinity);
    reading.held = UNKNOWN;
    if (operation !== "store" && opcode !== "push") return;
    const stored = sources.filter(({ kind }) => kind !== "memory");
    const size = (bytes ?? 0) / stored.length;
    stored.forEach((operand, index) => {
      const value = isRegister(operand) && operand.lane ? UNKNOWN : valueOfOperand(operand, state);
      if (index === 0) reading.held = value;
      state.setSlot(address.offset + index * size, size, value);
    });
  }

  /** What is put in a pointer is one, as the result of `malloc` is. A number that is spilled gets an identity, so that its slot learns with it. */
  private learnFromStore(op: Op, { sources }: Effects, state: State, reading: Reading): void {
    const stored = sources.find(isRegister)?.register;
    if (!stored || !isGeneral(stored) || stored === "xzr" || sources.filter(isRegister).length > 1) return;
    const value = this.identified(op, stored, state);
    // One allocation may be cut into several arrays.
    const isCut = this.learned.has(value.root) && (value.offset !== 0 || value.terms.length > 0);
    const isNew = !value.root && value.offset === 0;
    const pointer =
      (isNew || isCut) && isPlace(reading.address) && this.load(reading, state, 0, POINTER_BYTES);
    if (!pointer || !isPlace(pointer)) return;
    this.learned.add(pointer.root);
    if (isCut) state.replace(value, pointer);
    else state.learn(value, pointer);
  }

  /** Its operand is what it loads, and its store is to the stack. That passes an argument. */
  private pushFromMemory({ code: { set } }: Op, state: State, reading: Reading): void {
    const value = this.load(reading, state, 0, POINTER_BYTES);
    const top = add(state.get(set.stackPointer), constant(-POINTER_BYTES));
    state.set(set.stackPointer, top);
    state.isPushing = true;
    if (!isSlot(top)) return;
    state.forgetSlots(top.offset, POINTER_BYTES);
    state.setSlot(top.offset, POINTER_BYTES, value);
  }

  private call(op: Op, effects: Effects, state: State, reading: Reading | undefined): void {
    const { convention } = op.code;
    const barrierResult = op.transfer === "call" ? writeBarrierResultOf(op) : undefined;
    if (barrierResult) return state.set(barrierResult, UNKNOWN);
    const result = op.transfer === "call" ? this.resultOfCall(op, effects, state, reading) : UNKNOWN;
    for (const register of convention.arguments) {
      const argument = state.get(register);
      if (argument.root === FRAME) this.forgetObjectAt(argument, state.momentAt(op), state);
    }
    state.forgetRegisters(keptAcross(op, this.loads.calleeOf(op)?.type.size));
    state.set(convention.results[0], result);
  }

  private forgetObjectAt({ offset }: Value, moment: Moment, state: State): void {
    state.forgetObject(offset, this.places.endOfObjectAt(offset, moment));
  }

  private resultOfCall(
    op: Op,
    { operands: [operand] }: Effects,
    state: State,
    reading: Reading | undefined,
  ): Value {
    if (returnsItsArgument(op)) return state.get(op.code.convention.arguments[0]);
    const direct = this.loads.resultOf(op);
    if (direct !== UNKNOWN || op.instruction.target !== undefined) return direct;
    const isThroughMemory = operand?.kind === "memory" && reading;
    return this.loads.resultThrough(
      isThroughMemory ? this.load(reading, state, 0, POINTER_BYTES) : valueOfOperand(operand, state),
    );
  }

  /** In the order of the registers that it writes. */
  private resultsOf(op: Op, effects: Effects, state: State, reading: Reading | undefined): Value[] {
    const { operation, opcode, accesses, operands, merges } = effects;
    const bytes = accesses.at(0)?.bytes;
    if (merges.length > 0 && opcode !== "select") return [];
    if (!reading || !bytes || (operation !== "load" && opcode !== "pop")) {
      const value = reading && accesses[0].stores ? UNKNOWN : this.compute(op, effects, state, reading);
      if (isPlace(value)) this.places.noteStep(value);
      return [value.root && effects.bits < POINTER_BITS ? UNKNOWN : value];
    }
    const count = registerCount(op);
    if (operands.filter(isRegister).length !== count) return [];
    return Array.from({ length: count }, (_, index) =>
      this.load(reading, state, (index * bytes) / count, bytes / count),
    );
  }

  private compute(op: Op, effects: Effects, state: State, reading: Reading | undefined): Value {
    const { opcode, sum, sources, writes } = effects;
    if (effects.constant !== undefined) {
      const number = Number(BigInt.asIntN(POINTER_BITS, effects.constant));
      if (!Number.isSafeInteger(number)) return UNKNOWN;
      return opcode === "address" ? pointerTo(IMAGE, number) : constant(number);
    }
    if (sum) return this.sumOf(op, sum, state);
    const [first = UNKNOWN, second = UNKNOWN, third = UNKNOWN] = sources.map((operand) =>
      operand.kind === "memory" && reading
        ? this.load(reading, state, 0, effects.accesses[0].bytes ?? 0)
        : valueOfOperand(operand, state),
    );
    switch (opcode) {
      case "add":
      case "subtract":
        return sources.length === 2 ? add(first, second, opcode === "add" ? 1 : -1) : UNKNOWN;
      case "multiply":
        return product(first, second);
      case "accumulate":
      case "multiplySubtract":
        return sources.length === 3
          ? add(third, product(first, second), opcode === "accumulate" ? 1 : -1)
          : UNKNOWN;
      case "select":
        return sources.length === 2 ? this.joins.of(first, second, state.momentAt(op)) : UNKNOWN;
      case "and":
        if (writes[0] === op.code.set.stackPointer) return pointerTo(FRAME, REALIGNED);
        return first.root || second.root
          ? UNKNOWN
          : this.multiple(op, Math.max(alignmentOf(first), alignmentOf(second)));
      case "placeField":
        return isConstant(second) ? this.multiple(op, 2 ** second.offset) : UNKNOWN;
      default:
        return UNKNOWN;
    }
  }

  private sumOf(op: Op, { terms, offset }: Sum, state: State): Value {
    if (terms.length === 1 && terms[0].factor === 1 && offset === 0 && state.get(terms[0].register).root)
      return state.get(terms[0].register);
    return terms.reduce(
      (total, { register, factor }) => add(total, this.identified(op, register, state), factor),
      constant(offset),
    );
  }

  /** A number gets an identity on its first use, so that `8x - x` comes to `7x`. */
  private identified(op: Op, register: Register, state: State): Value {
    const value = state.get(register);
    if (value.root || value.terms.length !== 1 || value.terms[0].atom) return value;
    const named = { ...multipleOf(this.atomOf(op, register), value.terms[0].stride), offset: value.offset };
    state.set(register, named);
    return named;
  }

  private multiple(op: Op, stride: number): Value {
    return stride > 1 ? multipleOf(this.atomOf(op, "result"), stride) : UNKNOWN;
  }

  private load({ address: start, moment }: Reading, state: State, offset: number, bytes: number): Value {
    const address = offset === 0 ? start : add(start, constant(offset));
    return this.loads.valueAt(address, bytes, moment, state.slotAt(address, bytes));
  }

  private atomOf(op: Op, key: string): Atom {
    return getOrCreate(
      getOrCreate(this.atoms, op, () => new Map<string, Atom>()),
      key,
      () => ({}),
    );
  }
}

function isFrameRegister({ code: { set } }: Op, register: Register): boolean {
  return register === set.stackPointer || register === set.framePointer;
}

/** How many registers share its access. */
function registerCount({ opcode }: Op): number {
  return opcode === "movePair" || opcode === "movePairNonTemporal" ? 2 : 1;
}

function valueOfOperand(operand: Operand | undefined, state: State): Value {
  if (operand?.kind === "immediate")
    return Number.isSafeInteger(Number(operand.value)) ? constant(Number(operand.value)) : UNKNOWN;
  if (!isRegister(operand)) return UNKNOWN;
  if (operand.register === "xzr") return constant(0);
  const { modifier } = operand;
  if (!modifier) return state.get(operand.register);
  // What is left of a narrowed number is unknown, but a shift to the left still makes a multiple of it.
  return /^(lsl|[su]xt)/.test(modifier.name) ? multipleOf(undefined, 2 ** modifier.amount) : UNKNOWN;
}

function product(first: Value, second: Value): Value {
  if (first.root || second.root) return UNKNOWN;
  if (isConstant(second)) return add(constant(0), first, second.offset);
  return isConstant(first) ? add(constant(0), second, first.offset) : UNKNOWN;
}
