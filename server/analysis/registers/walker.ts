// How many trips a loop with no counter has left, found by running what decides its exits on from a sample to the end.

import { UnknownValue } from "../../isa/emulation/cpu";
import { type Step, stepOf } from "../../isa/emulation/steps";
import type { Register } from "../../isa/effects";
import { isGeneral } from "../../isa/registers";
import type { ExactState, Memory } from "../../model/registerFindings";
import type { Op } from "../code";
import { isInLoop, type Loop } from "../flow/loops";
import { producersOf } from "../values/defUse";
import { type Exits, exitsOf } from "./exits";
import { ExitSlice } from "./exitSlice";
import type { Position } from "./position";
import type { Returns } from "./returns";
import { SampledCpu } from "./sampledCpu";
import { Setup } from "./setup";

/** `address` is the run-time one of `op`. */
export interface WalkStart {
  op: Op;
  address: number;
  state: ExactState;
}

/** Each part is absent where it could not be followed. */
export type Walk = Pick<Position, "left" | "trips">;

/** An instruction of the slice, or the start of an iteration. A way that leaves the loop leads to none. */
interface Node {
  step?: Step;
  isHeader: boolean;
  next?: Node;
  taken?: Node;
}

/** A walk notes its state once in so many trips, and looks for as long among those of earlier walks once in `seek`. */
const MEETING = { note: 64, seek: 2048 };

export class Walker {
  private readonly nodes = new Map<Op, Node>();
  private readonly setup: Map<Op, Step | undefined>;
  /** The registers that carry an iteration's inputs. Undefined if those are on the stack too. */
  private readonly inputs: Register[] | undefined;

  /** Undefined where the exits depend on what a call does, a float or another instruction that cannot be run. */
  static of(loop: Loop, returns: Returns): Walker | undefined {
    const exits = exitsOf(loop, returns);
    if (loop.entries.length !== 1 || exits.branches.length === 0) return undefined;
    const slice = new ExitSlice(loop, exits.branches);
    if (
      !loop.first.code.isFrameHidden() &&
      loop.ops().some(({ callsOut }) => callsOut) &&
      [...slice.ops].some(usesStack)
    )
      return undefined;
    const steps = new Map([...slice.ops].map((op) => [op, stepOf(op, op.code.architecture)]));
    return [...steps.values()].every(Boolean) ? new Walker(loop, exits, slice, steps) : undefined;
  }

  private constructor(
    private readonly loop: Loop,
    private readonly exits: Exits,
    private readonly slice: ExitSlice,
    steps: Map<Op, Step | undefined>,
  ) {
    const { first } = loop.header;
    for (const op of [first, ...slice.ops])
      this.nodes.set(op, { step: steps.get(op), isHeader: op === first });
    for (const [op, node] of this.nodes) {
      const target = node.step && op.transfer === "branch" ? op.code.opAt(op.instruction.target) : undefined;
      node.next = this.nodeFrom(op.next.filter((next) => next !== target || op.next.length === 1));
      node.taken = this.nodeFrom(target ? [target] : []);
    }
    this.setup = new Map(
      new Setup(loop).inFrame
        .filter(({ transfer }) => !transfer)
        .map((op) => [op, stepOf(op, op.code.architecture)]),
    );
    this.inputs = inputsOf(loop, [...slice.ops]);
  }

  /** The walks end once they have run `budget` instructions, so there may be fewer results than starts. */
  walkAll(starts: WalkStart[], budget: number, memory?: Memory): Walk[] {
    const shared = { budget, laterTrips: new Map<string, number>() };
    const walks: Walk[] = [];
    for (const { op, address, state } of starts) {
      const tripsFrom = (begin: (cpu: SampledCpu) => Op): number | undefined =>
        unlessUnknown(() => {
          const cpu = new SampledCpu(state, BigInt(address - op.address), memory);
          return Math.max(1, this.walk(cpu, begin(cpu), shared) + Number(!this.exits.testsFirst));
        });
      const left = tripsFrom(() => withComparison(op));
      const trips = left && tripsFrom((cpu) => this.enterAgain(cpu));
      if (shared.budget < 0) break;
      walks.push({ left, trips: left && trips && trips >= left ? trips : undefined });
    }
    return walks;
  }

  /** Runs the code before the loop again, on the registers that have not changed since. */
  private enterAgain(cpu: SampledCpu): Op {
    const ops = this.loop.ops();
    if (!this.inputs || ops.some(({ callsOut }) => callsOut)) throw new UnknownValue();
    for (const op of [...ops, ...this.setup.keys()]) cpu.skip(op);
    for (const [op, step] of this.setup)
      if (op.stores || unlessUnknown(() => step?.(cpu)) === undefined) cpu.skip(op);
    return this.loop.header.first;
  }

  /** Counts the iterations that start after the one that `from` is in. */
  private walk(
    cpu: SampledCpu,
    from: Op,
    shared: { budget: number; laterTrips: Map<string, number> },
  ): number {
    const noted = new Map<string, number>();
    let trips = from === this.loop.header.first ? -1 : 0;
    for (
      let node = this.nodeFrom([from]);
      node && shared.budget-- >= 0;
      node = node.step?.(cpu) ? node.taken : node.next
    ) {
      if (!node.isHeader) continue;
      const isNoted = ++trips % MEETING.note === 0;
      // Walks of one list meet, and then the later one knows the rest.
      const state =
        isNoted || trips % MEETING.seek < MEETING.note
          ? this.inputs?.map((each) => cpu.get(each)).join()
          : undefined;
      if (state === undefined) continue;
      const later = shared.laterTrips.get(state);
      if (later !== undefined) {
        trips += later;
        break;
      }
      if (isNoted) noted.set(state, trips);
    }
    for (const [state, at] of noted) shared.laterTrips.set(state, trips - at);
    return trips;
  }

  private nodeFrom(starts: Op[]): Node | undefined {
    const first = this.slice.firstFrom(starts).at(0);
    return first && this.nodes.get(first);
  }
}

function usesStack(op: Op): boolean {
  return op.loads && op.code.patterns.of(op).kind === "stack";
}

function inputsOf(loop: Loop, slice: Op[]): Register[] | undefined {
  if (slice.some((op) => op.stores || usesStack(op))) return undefined;
  const comesFromOutside = (op: Op, register: Register): boolean => {
    const { ops, isComplete } = producersOf(op, register);
    return !isComplete || ops.some((producer) => !isInLoop(producer, loop));
  };
  const reads = slice.flatMap(
    (op) => op.effects?.reads.filter((each) => isGeneral(each) && comesFromOutside(op, each)) ?? [],
  );
  return [...new Set(reads)];
}

/** A sample has no flags, but the comparison that has just set them can be run again. */
function withComparison(op: Op): Op {
  const before = op === op.block.first ? undefined : op.previous[0];
  return before?.effects &&
    !before.stores &&
    !before.effects.writes.some(isGeneral) &&
    !before.effects.condition
    ? before
    : op;
}

function unlessUnknown<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof UnknownValue) return undefined;
    throw error;
  }
}
