// Carries values forwards through a function until they settle. Debug info seeds them at each instruction.

import type { ProgramData } from "../../model/dataType";
import type { Code, Op } from "../code";
import type { Block } from "../flow/blocks";
import { Bindings, type Claim } from "./bindings";
import { settle } from "./claims";
import { Joins } from "./joins";
import { Loads } from "./loads";
import { Places } from "./places";
import { type Holder, State } from "./state";
import { type Reading, Transfer } from "./transfer";
import { FRAME, isPlace, isSlot, POINTER_BYTES, pointerTo, SAVED, UNKNOWN, type Value } from "./values";

/** A value that changes more often than this at one point is given up. */
const MAX_CHANGES = 16;
/** Real functions settle in a fifth of this. One that does not gets no names. */
const MAX_SWEEPS = 100;
/** Compiled Go always keeps its goroutine here. */
const GOROUTINE_REGISTER = { "x86-64": "r14", aarch64: "x28" };
/** A larger result is written to where the caller points in this register. */
const MOST_RETURNED_BYTES = 16;
const RESULT_REGISTER = { "x86-64": "rdi", aarch64: "x8" };

/** The start of a block that control comes back to, or the point that all computed jumps pass through. */
interface Meeting {
  state: State;
  changes: Map<Holder, number>;
}

export class Dataflow {
  readonly places: Places;
  readonly bindings: Bindings;
  private readonly joins: Joins;
  private readonly transfer: Transfer;
  private readonly meetings = new Map<object, Meeting>();
  private readonly ends = new Map<Block, State>();
  private readonly pending = new Set<Block>();
  private readonly goroutine: Value | undefined;
  private readonly hasSettled: boolean;

  constructor(
    private readonly code: Code,
    private readonly data: ProgramData,
  ) {
    this.bindings = new Bindings(code, data);
    this.places = new Places(code, data, this.bindings);
    this.joins = new Joins(this.places);
    this.transfer = new Transfer(new Loads(data, this.bindings, this.places), this.places, this.joins);
    const type = code.language === "go" ? data.recordNamed("runtime.g") : undefined;
    this.goroutine = type && pointerTo(this.bindings.objectOf({ name: "g", type }));
    this.hasSettled = this.run();
  }

  readingOf(op: Op): Reading | undefined {
    return this.hasSettled ? this.transfer.readings[op.index] : undefined;
  }

  /** The offsets in the frame whose addresses are put in a register, or that are stored to by an index. */
  takenSlots(): number[] {
    return [...this.transfer.takenSlots.values()];
  }

  private run(): boolean {
    const { blocks } = this.code;
    for (const block of blocks) if (block.isEntry) this.pending.add(block);
    for (let sweep = 0; sweep < MAX_SWEEPS && this.pending.size > 0; sweep++)
      for (const block of blocks) if (this.pending.delete(block)) this.visit(block);
    return this.pending.size === 0;
  }

  private stateOnEntry(first: Op): State {
    const { address } = first;
    const { architecture, set, convention, language } = this.code;
    const state = new State();
    if (address !== this.data.entry) return state;
    const isX86 = architecture === "x86-64";
    for (const register of [...convention.preserved, ...(isX86 ? [] : ["x30"])]) state.set(register, SAVED);
    // clang makes room for one slot by pushing `rax`.
    if (isX86 && language !== "go") state.set("rax", SAVED);
    state.set(set.stackPointer, pointerTo(FRAME, isX86 ? -POINTER_BYTES : 0));
    // gcc may give an argument's place on the stack for the first few instructions only.
    for (const binding of this.places.argumentsOnStack(first)) {
      const { size } = binding.variable.type;
      state.setSlot(binding.location.offset, size, this.bindings.valueOf(binding, 0, size) ?? UNKNOWN);
    }
    const result = language === "go" ? undefined : this.resultAt(address);
    if (result) state.set(RESULT_REGISTER[architecture], result);
    return state;
  }

  /** A struct of one wide vector is returned in a register, and then the first argument is where its address would be. */
  private resultAt(entry: number): Value | undefined {
    const type = this.data.calleeOf(NaN, entry)?.type;
    const isInMemory = type?.members.length && type.size > MOST_RETURNED_BYTES;
    const register = RESULT_REGISTER[this.code.architecture];
    const holdsArgument = this.data.bindings.some(
      ({ start, location }) => start === entry && this.bindings.baseOf(location) === register,
    );
    return isInMemory && !holdsArgument && !this.data.hasOtherSignature
      ? pointerTo(this.bindings.objectOf({ name: "(result)", type }))
      : undefined;
  }

  private visit(block: Block): void {
    const state = this.stateAtStart(block);
    if (this.goroutine) state.set(GOROUTINE_REGISTER[this.code.architecture], this.goroutine);
    const claims = this.bindings.claimsIn(block);
    block.ops.forEach((op, index) => {
      claims[index]?.forEach((rivals) => this.seed(rivals, op, state));
      this.transfer.apply(op, state);
    });
    if (this.ends.get(block)?.equals(state)) return;
    this.ends.set(block, state);
    // An interpreter has an edge from each handler to each other one, and they all carry the same.
    const guess = block.guessedOut;
    if (guess && !this.meet(guess, block.last, state)) return;
    for (const successor of block.successors)
      if (guess || successor.first.index > block.first.index || this.meet(successor, successor.first, state))
        this.pending.add(successor);
  }

  /**
   * Only what comes back from further on is accumulated, which is enough for loops to settle. The rest is worked out
   * afresh, so that what held only in a loop's first round is forgotten.
   */
  private stateAtStart(block: Block): State {
    const { first, predecessors, guessedIn } = block;
    const certain = predecessors.slice(0, predecessors.length - (guessedIn?.from.length ?? 0));
    const [state = new State(), ...others] = [
      block.isEntry ? this.stateOnEntry(first) : undefined,
      ...certain.map((before) => (before.first.index < first.index ? this.ends.get(before) : undefined)),
      guessedIn && this.meetings.get(guessedIn)?.state,
      this.meetings.get(block)?.state,
    ].filter((each) => each !== undefined);
    const merged = state.copy();
    const moment = merged.momentAt(first);
    for (const other of others) merged.merge(other, first, (old, next) => this.joins.of(old, next, moment));
    return merged;
  }

  private seed(claims: Claim[], op: Op, state: State): void {
    const [{ register }] = claims;
    const flowed = state.get(register);
    // The frame's variables are counted from the frame pointer, so it must stay what it is.
    if (register === this.code.set.framePointer && isSlot(flowed) && this.bindings.countsFrom(register))
      return;
    const settled = settle(claims, flowed, () => this.places.locate(flowed, state.momentAt(op)));
    // gcc gives the address of a local as an offset from the frame pointer, which says nothing of the other slots.
    if (isSlot(flowed) && isPlace(settled) && settled.root.isDerived) return;
    this.places.noteArrival(flowed, settled);
    if (isPlace(settled) && !settled.root.isDerived) state.learn(flowed, settled);
    state.set(register, settled);
  }

  /** Says whether the state at that point has changed. */
  private meet(point: object, op: Op, state: State): boolean {
    const meeting = this.meetings.get(point);
    if (!meeting) return Boolean(this.meetings.set(point, { state: state.copy(), changes: new Map() }));
    const moment = meeting.state.momentAt(op);
    return meeting.state.merge(state, op, (old, next, holder) => {
      const joined = this.joins.of(old, next, moment);
      if (joined === old) return old;
      const changes = (meeting.changes.get(holder) ?? 0) + 1;
      meeting.changes.set(holder, changes);
      return changes > MAX_CHANGES ? UNKNOWN : joined;
    });
  }
}
