// Where a `switch` or a computed `goto` can go. Every compiler's sequence comes down to
// `origin + scale * table[index]`, so the jump's target is looked for in that form.

import { sumBy } from "../../base/collections";
import { type Access, type Condition, isRegister, type Register, type Sum } from "../../isa/effects";
import type { Op } from "../code";
import type { Producers, TableReader } from "../flow/blocks";
import { onlyProducer, producersOf } from "./defUse";
import { addressSum } from "./evaluator";
import { addressRegisters } from "./feeders";
import { FunctionValues } from "./function";
import { consumersOf } from "./liveness";
import { largestResultOf } from "./ranges";

const MAX_TRACE_DEPTH = 8;
const MAX_ENTRIES = 4096;
const POINTER_BYTES = 8;
/** That an index is a byte does not show that its table has a case for each value. */
const BYTE_VALUES = 256;

/** The unsigned conditions, with how many cases lie at the limit itself. */
const RANGE_CHECKS: Partial<Record<Condition, number>> = { hi: 1, ls: 1, hs: 0, lo: 0 };

/** Undefined if the jump goes through no table that we can read. */
export function tableTargets(jump: Op): ReturnType<TableReader> {
  // The graph is not complete yet, so what is learnt here is not kept.
  const values = new FunctionValues(seenProducers);
  const target = values.targetOf(jump);
  const [term, other] = target?.terms ?? [];
  if (!target || other || term?.atom.kind !== "load") return undefined;
  const { op: load, bytes, isSigned } = term.atom;
  const [access] = load.effects?.accesses ?? [];
  const table =
    bytes > 0 && bytes <= POINTER_BYTES ? tableStart(values, load, addressSum(access), bytes) : undefined;
  if (table === undefined) return undefined;

  const { code } = jump;
  const count = bytes < POINTER_BYTES ? caseCount(load, access) : undefined;
  const entryAt = entryReader(jump, table, bytes, isSigned || isSignExtended(load));
  const inside = new Set<Op>();
  let leave = false;
  for (let index = 0; index < Math.min(count ?? Infinity, MAX_ENTRIES); index++) {
    const entry = entryAt(index);
    const start = entry === undefined ? undefined : code.opAt(target.offset + term.factor * entry);
    if (start) inside.add(start);
    else leave = true;
    // With no range check, the table ends where it stops making sense.
    if (!start && count === undefined) break;
  }
  return inside.size > 0 ? { inside: [...inside], leave } : undefined;
}

/** A table's address can outlive a call in any register, where the compiler knows the callee. */
function seenProducers(op: Op, register: Register): Producers {
  return {
    ops: producersOf(op, register).ops.filter(({ effects }) => effects?.writes.includes(register)),
    isComplete: true,
  };
}

/**
 * The constant part of an address whose one variable is multiplied by `unit`. That variable is the index, and what was
 * added to it before the multiply is no part of the table's start.
 */
function tableStart(
  values: FunctionValues,
  op: Op,
  { terms, offset }: Sum,
  unit: number,
  depth = 0,
): number | undefined {
  const parts = terms.map((term) => ({ ...term, value: values.before(op, term.register) }));
  const [index, other] = parts.filter(({ value }) => value.terms.length > 0);
  if (!index || other || depth > MAX_TRACE_DEPTH) return undefined;
  const start = offset + sumBy(parts, (part) => (part === index ? 0 : part.value.offset * part.factor));
  if (index.factor === unit) return start;
  const [producer, another] = seenProducers(op, index.register).ops;
  const sum = producer?.effects?.writes[0] === index.register && !another ? producer.effects.sum : undefined;
  const inner = sum && tableStart(values, producer, sum, unit / index.factor, depth + 1);
  return inner === undefined ? undefined : start + inner * index.factor;
}

/** A sum overlooks the extension of its terms, so it is looked for where the entry is used. */
function isSignExtended(load: Op): boolean {
  const extendsSign = ({ effects }: Op): boolean =>
    effects?.extension?.signedTo !== undefined ||
    effects?.sources.some((source) => isRegister(source) && source.modifier?.name.startsWith("sxt")) === true;
  const result = load.effects?.writes.at(0);
  return result !== undefined && consumersOf(load, result).ops.some(extendsSign);
}

function entryReader(
  { code: { image } }: Op,
  table: number,
  bytes: number,
  isSigned: boolean,
): (index: number) => number | undefined {
  if (bytes === POINTER_BYTES) return (index) => image.pointerAt(table + index * bytes);
  const data = image.read(table, bytes * MAX_ENTRIES);
  return (index) => {
    if ((index + 1) * bytes > data.length) return undefined;
    return isSigned ? data.readIntLE(index * bytes, bytes) : data.readUIntLE(index * bytes, bytes);
  };
}

/** The count comes from the range checks that guard the table's load, or else from a mask on its index. */
function caseCount(load: Op, access: Access): number | undefined {
  const checked = guardsOf(load).map(casesAllowedBy);
  const masks = addressRegisters(access).map((register) => {
    const producer = onlyProducer(load, register);
    return producer ? largestResultOf(producer) + 1 : Infinity;
  });
  const isChecked = checked.length > 0 && checked.every((count) => count > 0);
  const count = Math.min(
    isChecked ? Math.max(...checked) : Infinity,
    ...masks.filter((mask) => mask < BYTE_VALUES),
  );
  return count < Infinity ? count : undefined;
}

/** The last conditional branch on each way to an instruction. */
function guardsOf(op: Op): Op[] {
  const blocks = new Set(op.block.predecessors);
  for (const { last, predecessors } of blocks) {
    if (blocks.size > MAX_TRACE_DEPTH) return [];
    if (last.transfer !== "branch") for (const before of predecessors) blocks.add(before);
  }
  return [...blocks].map(({ last }) => last).filter(({ transfer }) => transfer === "branch");
}

/** How many cases a range check lets through. It is 0 for any other branch. */
function casesAllowedBy(branch: Op): number {
  const inclusive = branch.effects?.condition && RANGE_CHECKS[branch.effects.condition];
  const flag = branch.effects?.reads.at(0);
  const limit = (flag === undefined ? undefined : onlyProducer(branch, flag))?.effects?.operands.at(-1);
  return inclusive !== undefined && limit?.kind === "immediate" ? Number(limit.value) + inclusive : 0;
}
