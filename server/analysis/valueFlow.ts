// Where a register's value comes from and where it goes, as a reader wants it shown.

import type { Register } from "../isa/effects";
import type { Op } from "./code";
import { mayRead, producersOf } from "./values/defUse";
import { consumersOf } from "./values/liveness";

export interface ValueFlow {
  producers: Op[];
  consumers: Op[];
}

/** The flow of the value that `op` reads. An argument has no producer, but has its other readers. */
export function flowInto(op: Op, register: Register): ValueFlow {
  const { ops: producers, isComplete } = producersOf(op, register);
  const consumers = producers.flatMap((producer) => flowFrom(producer, register).consumers);
  const ofArgument = isComplete ? [] : readersFromEntry(op, register);
  return { producers, consumers: [op, ...consumers, ...(ofArgument.includes(op) ? ofArgument : [])] };
}

/** The flow of the value that `op` writes. */
export function flowFrom(op: Op, register: Register): ValueFlow {
  // The search forward runs on through calls, to be safe for rewrites. The one backward stops at those that clobber.
  const consumers = consumersOf(op, register).ops.filter((reader) =>
    producersOf(reader, register).ops.includes(op),
  );
  return { producers: [op], consumers };
}

function readersFromEntry({ code }: Op, register: Register): Op[] {
  const [entry] = code.ops;
  return [entry, ...consumersOf(entry, register).ops].filter(
    (reader) => mayRead(reader, register) && !producersOf(reader, register).isComplete,
  );
}
