// Whether an instruction waits for the old value of its destination though nothing needs any of it.

import { isRegister, type Register, type RegisterOperand } from "../../../isa/effects";
import { ALL_BYTES, type Bytes, bytesMerged, bytesNamed, bytesUsed } from "../../../isa/registerBytes";
import { operandsOf } from "../../../isa/rewrite/spell";
import type { Op } from "../../code";
import type { Dependency } from "../../pipeline/dependencies";
import { mayRead, onlyProducer } from "../../values/defUse";

const SEARCH_LIMIT = 500;

export function isFalseLink({ to: { op, effects }, register }: Dependency): boolean {
  if (register === undefined) return false;
  // The core waits for it, though the instruction does not read it.
  if (!effects.reads.includes(register)) return true;
  if (!effects.merges.includes(register)) return false;
  const written = bytesWritten(op);
  return (
    written === ALL_BYTES || (written !== undefined && !needsAny(op, effects.writes[0], ALL_BYTES & ~written))
  );
}

/** The bytes that a merging instruction writes. Undefined where we cannot tell. */
function bytesWritten(op: Op): Bytes | undefined {
  const [result, second] = operandsOf(op);
  if (!isRegister(result) || !isRegister(second) || !second.isMerging)
    return bytesMerged(op.code.architecture, op);
  return isAllTrue(op, second, result) ? ALL_BYTES : undefined;
}

function isAllTrue(op: Op, predicate: RegisterOperand, { laneBits = 0 }: RegisterOperand): boolean {
  const producer = onlyProducer(op, predicate.register);
  const [result, pattern] = producer?.opcode === "fill" ? operandsOf(producer) : [];
  return isRegister(result) && !pattern && (result.laneBits ?? Infinity) <= laneBits;
}

/** Follows the kept bytes along every path, until each has been overwritten. */
function needsAny(start: Op, register: Register, kept: Bytes): boolean {
  const seen = new Map<Op, Bytes>();
  const pending: [Op, Bytes][] = start.next.map((op) => [op, kept]);
  for (const [op, stale] of pending) {
    const known = seen.get(op) ?? 0;
    if ((stale & ~known) === 0) continue;
    seen.set(op, known | stale);
    if (seen.size > SEARCH_LIMIT || (bytesRead(op, register) & stale) !== 0) return true;
    const left = stale & ~bytesReplaced(op, register);
    for (const next of op.next) pending.push([next, left]);
  }
  return false;
}

function bytesRead(op: Op, register: Register): Bytes {
  const { effects, code, transfer } = op;
  if (!effects) return ALL_BYTES;
  if (transfer === "return" || transfer === "call") return bytesPassed(op, register);
  return !mayRead(op, register) || effects.merges.includes(register)
    ? 0
    : bytesUsed(code.architecture, op, register);
}

/** A scalar float or a byte goes between x86 functions with rubbish above it. An AArch64 vector may be wanted whole. */
function bytesPassed({ code, transfer }: Op, register: Register): Bytes {
  const passed = transfer === "call" ? code.convention.arguments : code.convention.results;
  return code.architecture === "aarch64" && passed.includes(register) ? ALL_BYTES : 0;
}

function bytesReplaced(op: Op, register: Register): Bytes {
  const { writes = [], merges = [], operands = [] } = op.effects ?? {};
  if (!writes.includes(register)) return 0;
  if (merges.includes(register)) return bytesWritten(op) ?? 0;
  const [result] = operands;
  return result?.kind === "register" && result.bits < 32 && !result.laneBits ? bytesNamed(result) : ALL_BYTES;
}
