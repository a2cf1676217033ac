// Where a `switch` or a computed `goto` can go. Every compiler's sequence comes down to
// `origin + scale * table[index]`, so the jump's register is traced back into that form.

import { sumBy } from "../../base/collections";
import type { Access, Register, Sum } from "../../isa/effects";
import type { Op } from "../code";
import { addressRegisters } from "../feeders";
import { largestResultOf } from "../masks";
import { addressSum } from "../memory";
import { onlyProducer, producersOf } from "../registers";

/** `offset + factor * unknown`, where the unknown is what `load` read, if there is one. */
interface Traced {
  offset: number;
  factor: number;
  load?: Op;
  isSigned?: boolean;
}

const MAX_TRACE_DEPTH = 8;
const MAX_ENTRIES = 4096;
const POINTER_BYTES = 8;
/** That an index is a byte does not show that its table has a case for each value. */
const BYTE_VALUES = 256;
const SIGN_EXTENSION = /^(ldrs|movsx|sxt|cdqe)|, sxt[bhw]( #\d)?$/;
/** The unsigned conditions, with how many cases lie at the limit itself. */
const RANGE_CHECKS: [RegExp, number][] = [
  [/^(ja|jbe|b\.hi|b\.ls)$/, 1],
  [/^(jae|jb|b\.hs|b\.lo)$/, 0],
];
const UNKNOWN: Traced = { offset: 0, factor: 1 };

/** Undefined if the jump goes through no table that we can read. */
export function tableTargets(jump: Op): { inside: Op[]; leave: boolean } | undefined {
  const [operand] = jump.effects?.operands ?? [];
  const value = operand?.kind === "register" ? trace(jump, operand.register, 0) : loadedBy(jump);
  const access = value.load?.effects?.accesses.at(0);
  if (!value.load || !access?.bytes || access.bytes > POINTER_BYTES) return undefined;
  const table = traceSum(value.load, addressSum(access), 0, access.bytes);
  if (table.factor !== access.bytes) return undefined;

  const { code } = jump;
  const count = access.bytes < POINTER_BYTES ? caseCount(value.load, access) : undefined;
  const entryAt = entryReader(jump, table.offset, access.bytes, value.isSigned === true);
  const inside = new Set<Op>();
  let leave = false;
  for (let index = 0; index < Math.min(count ?? Infinity, MAX_ENTRIES); index++) {
    const entry = entryAt(index);
    const target = entry === undefined ? undefined : code.opAt(value.offset + value.factor * entry);
    if (target) inside.add(target);
    else leave = true;
    // With no range check, the table ends where it stops making sense.
    if (!target && count === undefined) break;
  }
  return inside.size > 0 ? { inside: [...inside], leave } : undefined;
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

function loadedBy(load: Op): Traced {
  return { offset: 0, factor: 1, load, isSigned: SIGN_EXTENSION.test(load.text) };
}

/** Tracing stops at a variable that is multiplied by `unit` on its way: that is the index, however it was made. */
function trace(user: Op, register: Register, depth: number, unit?: number): Traced {
  // A table's address can outlive a call in any register, where the compiler knows the callee.
  const ops = producersOf(user, register).ops.filter(({ effects }) => effects?.writes.includes(register));
  const constants = new Set(ops.map(({ effects }) => effects?.constant));
  const effects = ops.at(0)?.effects;
  if (effects?.writes[0] !== register || depth > MAX_TRACE_DEPTH) return UNKNOWN;
  if (constants.size === 1 && effects.constant !== undefined)
    return { offset: Number(effects.constant), factor: 0 };
  if (ops.length > 1) return UNKNOWN;
  if (effects.operation === "load") return loadedBy(ops[0]);
  const sum = effects.sum ?? narrowSum(ops[0]);
  const total = sum && traceSum(ops[0], sum, depth + 1, unit);
  if (!total || (unit === 1 && total.factor !== 0)) return UNKNOWN;
  return { ...total, isSigned: total.isSigned === true || SIGN_EXTENSION.test(ops[0].text) };
}

/** `add x2, x1, w2, sxtb #2` is no sum in general, but it is one where `w2` is a table's byte. */
function narrowSum({ mnemonic, effects }: Op): Sum | undefined {
  const [, origin, entry] = effects?.operands ?? [];
  if (mnemonic !== "add" || origin?.kind !== "register" || entry?.kind !== "register") return undefined;
  if (!entry.modifier?.name.includes("xt")) return undefined;
  const factor = 2 ** entry.modifier.amount;
  return {
    terms: [
      { register: origin.register, factor: 1 },
      { register: entry.register, factor },
    ],
    offset: 0,
  };
}

function traceSum(op: Op, { terms, offset }: Sum, depth: number, unit?: number): Traced {
  const parts = terms.map(({ register, factor }) => {
    const part = trace(op, register, depth, unit && unit / factor);
    return { ...part, offset: part.offset * factor, factor: part.factor * factor };
  });
  const variables = parts.filter(({ factor }) => factor !== 0);
  if (variables.length > 1) return UNKNOWN;
  return { factor: 0, ...variables.at(0), offset: offset + sumBy(parts, (part) => part.offset) };
}

/** From the range checks that guard the table's load, or else from a mask on its index. */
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

/** 0 for a branch that is no range check. */
function casesAllowedBy(branch: Op): number {
  const inclusive = RANGE_CHECKS.find(([pattern]) => pattern.test(branch.mnemonic))?.[1];
  const flag = branch.effects?.reads.at(0);
  const limit = (flag === undefined ? undefined : onlyProducer(branch, flag))?.effects?.operands.at(-1);
  return inclusive !== undefined && limit?.kind === "immediate" ? Number(limit.value) + inclusive : 0;
}
