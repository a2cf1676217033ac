// Values along one path through the code, which for a loop is run several times. They give the address of each
// access, its stride, the loop's induction variables and its exit test.

import { groupBy, lazy } from "../../base/collections";
import { type Access, type Effects, type Register, writesBack } from "../../isa/effects";
import { classOf } from "../../isa/registers";
import type { Op } from "../code";
import { constantIn } from "./constants";
import { mayWrite } from "./defUse";
import { PathEvaluator } from "./pathEvaluator";
import { add, constantValue, keyOf, type Value } from "./value";

/** One access on a path. Two with the same `origin` are exactly their difference in `offset` apart. */
export interface Place extends Value {
  op: Op;
  access: Access;
  /** The iteration, from 0. */
  iteration: number;
}

/** How far an access moves in each iteration: in bytes, or by an amount that the loop does not change. */
type Stride = number | "invariant" | "irregular";

/** The first iteration is unlike the rest, and it takes three more to see two equal steps. */
const STRIDE_ITERATIONS = 4;

export class Path {
  /** For each instruction that has an access, the stride of its first. */
  readonly strides = lazy(() => this.findStrides());
  private readonly machine = lazy(() => new PathEvaluator(knownAtStart(this.ops)));
  private readonly placesByIteration: Place[][] = [];

  constructor(readonly ops: Op[]) {}

  /** The accesses of the first iterations, in order. */
  places(iterations = 1): Place[] {
    while (this.placesByIteration.length < iterations)
      this.placesByIteration.push(this.runIteration(this.placesByIteration.length));
    return ([] as Place[]).concat(...this.placesByIteration.slice(0, iterations));
  }

  /** Whether `op` adds to a register a constant, or an amount that is the same in every iteration. */
  stepsEvenly(op: Op, register: Register): boolean {
    const amounts = op.effects && amountsAdded(op.effects, register);
    return amounts?.every((amount) => this.isInvariant(op, amount)) ?? false;
  }

  /** Whether a register is an induction variable, which `op` alone steps. */
  isInduction(op: Op, register: Register): boolean {
    return this.stepsEvenly(op, register) && this.producerOf(op, register) === op;
  }

  /** The instructions that decide the branch which ends the path, if they test nothing but induction variables. */
  exitTest(): Op[] | undefined {
    const branch = this.ops[this.ops.length - 1];
    const isCounted = (op: Op): boolean =>
      !op.loads && this.inputsOf(op).length > 0 && this.inputsOf(op).every((input) => this.isCounter(input));
    const tests = branch.transfer === "branch" ? this.inputsOf(branch) : [];
    const isExit =
      tests.length > 0 && tests.every((test) => this.isCounter(test) || isCounted(test.producer));
    return isExit ? [...new Set(tests.map(({ producer }) => producer))] : undefined;
  }

  /** Whether an input is an induction variable, or the flags that stepping it sets. */
  private isCounter({ producer, register }: Input): boolean {
    return this.isInduction(
      producer,
      classOf(register) === "flags" ? (producer.effects?.writes[0] ?? register) : register,
    );
  }

  private isInvariant(op: Op, register: Register): boolean {
    const producer = this.producerOf(op, register);
    return !producer || (!producer.loads && this.inputsOf(producer).length === 0);
  }

  /** What `op` reads of the registers that the path writes. */
  private inputsOf(op: Op): Input[] {
    return (op.effects?.reads ?? []).flatMap((register) => {
      const producer = this.producerOf(op, register);
      return producer ? [{ producer, register }] : [];
    });
  }

  /** What last wrote a register when `op` starts, in its own iteration or the one before. */
  private producerOf(op: Op, register: Register): Op | undefined {
    const position = this.ops.indexOf(op);
    const writes = (other: Op): boolean => mayWrite(other, register);
    return this.ops.findLast((other, at) => at < position && writes(other)) ?? this.ops.findLast(writes);
  }

  private runIteration(iteration: number): Place[] {
    const [machine, places] = [this.machine(), [] as Place[]];
    this.ops.forEach((op) => {
      const addresses = machine.run(op);
      op.effects?.accesses.forEach((access, index) => {
        const { terms, origin, offset } = addresses[index];
        places.push({ op, access, iteration, terms, origin, offset });
      });
    });
    return places;
  }

  private findStrides(): Map<Op, Stride> {
    const firsts = this.places(STRIDE_ITERATIONS).filter(
      ({ op, access, iteration }) => iteration > 0 && access === op.effects?.accesses[0],
    );
    return new Map(
      [...groupBy(firsts, ({ op }) => op)].map(([op, iterations]) => [op, strideThrough(iterations)]),
    );
  }
}

interface Input {
  producer: Op;
  register: Register;
}

/** The other registers that go into a step of `register`. Undefined if the instruction does more than add to it. */
function amountsAdded(effects: Effects, register: Register): Register[] | undefined {
  const { accesses, sum, opcode, reads } = effects;
  if (writesBack(effects, register))
    return accesses.flatMap(({ step }) => (typeof step === "string" ? step : []));
  const isSum = sum?.terms.some((term) => term.register === register && term.factor === 1);
  const isStep =
    (opcode === "step" || opcode === "stepByVectorLength") &&
    accesses.length === 0 &&
    reads.includes(register);
  return isSum || isStep ? reads.filter((other) => other !== register) : undefined;
}

function strideThrough([first, second, third]: Value[]): Stride {
  const [step, nextStep] = [add(second, first, -1), add(third, second, -1)];
  if (keyOf(step) !== keyOf(nextStep)) return "irregular";
  return step.terms.length === 0 ? step.offset : "invariant";
}

/** Where a path names a global by its address, it may reach the same one through a register that was set before. */
function knownAtStart(path: Op[]): Map<Register, Value> {
  const known = new Map<Register, Value>();
  const namesGlobal = ({ effects }: Op): boolean =>
    effects?.accesses.some(({ base, index }) => !base && !index) === true;
  if (!path[0]?.block.loop?.isInnermost || !path.some(namesGlobal)) return known;
  const bases = path.flatMap(({ effects }) => effects?.accesses.flatMap(({ base }) => base ?? []) ?? []);
  for (const base of new Set(bases)) {
    const constant = constantIn(path[0], base);
    if (constant) known.set(base, constantValue(Number(constant.value)));
  }
  return known;
}
