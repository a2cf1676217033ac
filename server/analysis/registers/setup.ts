// The instructions that always run just before a loop. Running them again gives its counters' first values, as far as
// the registers that they read have not changed since.

import type { Op } from "../code";
import { isInLoop, type Loop } from "../flow/loops";
import type { Machine } from "./machine";
import type { Activation } from "./returns";

const MAX_LENGTH = 60;

export class Setup {
  readonly ops: Op[];
  /** Those after the prologue, whose pushes have already moved the stack pointer. */
  readonly inFrame: Op[];

  constructor(private readonly loop: Loop) {
    const { header } = loop;
    this.ops = header.isEntry ? [] : leadingUpTo(header.first.previous.filter((op) => !isInLoop(op, loop)));
    this.inFrame = this.ops.slice(this.ops.findLastIndex(movesStack) + 1);
  }

  /** `sampled` is a state within the loop. */
  rerun(sampled: Machine): Machine {
    const machine = sampled.copy();
    for (const op of [...this.loop.ops(), ...this.inFrame]) machine.skip(op);
    for (const op of this.inFrame) machine.run(op);
    return machine;
  }

  /** A loop may count with its function's very arguments. The caller then still has what it made them from. */
  rerunFrom({ op: call, machine: returned }: Activation): Machine | undefined {
    const [entry] = this.loop.first.code.ops;
    if ((this.ops.at(0) ?? this.loop.header.first) !== entry || call.instruction.target !== entry.address)
      return undefined;
    const passing = leadingUpTo(call.previous);
    const machine = returned.copy();
    machine.forgetScratchOf(entry.code);
    for (const op of passing) machine.skip(op);
    for (const op of passing) machine.run(op);
    machine.forget(entry.code.set.stackPointer);
    for (const op of this.ops) machine.run(op);
    return machine;
  }
}

/** Goes back from the only one of `last` to a join or a call. */
function leadingUpTo(last: Op[]): Op[] {
  const ops: Op[] = [];
  for (
    let before = last;
    before.length === 1 && !before[0].callsOut && ops.length < MAX_LENGTH;
    before = before[0].previous
  )
    ops.unshift(before[0]);
  return ops;
}

function movesStack({ effects, code }: Op): boolean {
  return effects?.writes.includes(code.set.stackPointer) === true;
}
