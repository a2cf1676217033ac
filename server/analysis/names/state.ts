// The values in the registers and in the frame's slots, at one point of a function.

import type { Register } from "../../isa/effects";
import type { Op } from "../code";
import type { Moment } from "./places";
import { isSame, isSlot, MIXED, POINTER_BYTES, SAVED, UNKNOWN, type Value } from "./values";

/** A register, or a slot's offset and size as one number. */
export type Holder = Register | number;

const SLOT_SIZES = [1, 2, 4, POINTER_BYTES];
const SIZE_RANGE = 16;

export class State {
  isPushing = false;

  constructor(private readonly values = new Map<Holder, Value>()) {}

  get(holder: Holder): Value {
    return this.values.get(holder) ?? UNKNOWN;
  }

  set(holder: Holder, value: Value): void {
    if (value === UNKNOWN) this.values.delete(holder);
    else this.values.set(holder, value);
  }

  slotAt(address: Value, bytes: number): Value {
    return isSlot(address) && SLOT_SIZES.includes(bytes)
      ? this.get(address.offset * SIZE_RANGE + bytes)
      : UNKNOWN;
  }

  setSlot(offset: number, bytes: number, value: Value): void {
    const fits = bytes === POINTER_BYTES || (!value.root && SLOT_SIZES.includes(bytes));
    if (fits) this.set(offset * SIZE_RANGE + bytes, value);
  }

  /** A number has turned out to be a pointer, so each copy of it is one too. */
  learn(number: Value, pointer: Value): void {
    const atom = number.terms.at(0)?.atom;
    if (number.root || !atom || atom.source || number.terms.length > 1 || number.terms[0].stride !== 1)
      return;
    this.replace(number, pointer);
  }

  /** Other pointers with the root of the old one could now lead to either, and are forgotten. */
  replace(old: Value, next: Value): void {
    this.values.forEach((value, holder) => {
      if (isSame(value, old)) this.values.set(holder, next);
      else if (old.root && value.root === old.root) this.values.delete(holder);
    });
  }

  forgetSlots(start: number, bytes: number): void {
    for (const holder of this.values.keys()) {
      if (typeof holder !== "number") continue;
      const offset = Math.floor(holder / SIZE_RANGE);
      if (offset < start + bytes && start < offset + (holder - offset * SIZE_RANGE))
        this.values.delete(holder);
    }
  }

  /** Other code may have written to the object at `start`. It reaches neither `end` nor a register that was saved. */
  forgetObject(start: number, end: number): void {
    let limit = end;
    this.values.forEach((value, holder) => {
      const offset = typeof holder === "number" ? Math.floor(holder / SIZE_RANGE) : NaN;
      if (value === SAVED && offset > start) limit = Math.min(limit, offset);
    });
    this.forgetSlots(start, limit - start);
  }

  forgetRegisters(kept: Register[]): void {
    for (const holder of this.values.keys())
      if (typeof holder === "string" && !kept.includes(holder)) this.values.delete(holder);
  }

  copy(): State {
    return new State(new Map(this.values));
  }

  equals(other: State): boolean {
    if (this.values.size !== other.values.size) return false;
    for (const [holder, value] of this.values) if (!isSame(value, other.get(holder))) return false;
    return true;
  }

  momentAt(op: Op): Moment {
    const { stackPointer, framePointer } = op.code.set;
    const { isPushing } = this;
    return { op, stackPointer: this.get(stackPointer), framePointer: this.get(framePointer), isPushing };
  }

  /** Allows for what another path brings to `op`, and says whether that changed anything. */
  merge(other: State, op: Op, join: (old: Value, next: Value, holder: Holder) => Value): boolean {
    const { stackPointer, framePointer } = op.code.set;
    // All paths agree on the frame, even those that start where we cannot see it.
    const [isBlind, isOtherBlind] = [this, other].map((state) => !state.get(stackPointer).root);
    let hasChanged = false;
    this.values.forEach((old, holder) => {
      const next = other.get(holder);
      if (
        next === old ||
        (isOtherBlind && isSlot(old) && (holder === stackPointer || holder === framePointer))
      )
        return;
      const joined = holder === stackPointer && !isSame(old, next) ? MIXED : join(old, next, holder);
      if (joined === old) return;
      this.set(holder, joined);
      hasChanged = true;
    });
    if (!isBlind || isOtherBlind) return hasChanged;
    this.set(stackPointer, other.get(stackPointer));
    if (isSlot(other.get(framePointer))) this.set(framePointer, other.get(framePointer));
    return true;
  }
}
