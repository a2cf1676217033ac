// How the address of a load or store behaves from one iteration of its loop to the next, which is what decides
// whether it is likely to miss the cache.

import { getOrCreate } from "../base/collections";
import type { Access, Register } from "../isa/effects";
import type { Op } from "./code";
import type { Block } from "./flow/blocks";
import { heaviestPath, type Loop } from "./flow/loops";
import { constantIn } from "./values/constants";
import { onlyProducer, producersOf } from "./values/defUse";
import { addressRegisters, feedersOf, producersIn } from "./values/feeders";
import { Path, type Place } from "./values/path";
import { addressSpan } from "./values/ranges";

export type AddressPattern =
  | { kind: "stack" | "fixed" | "small-table" | "scattered" | "unknown" }
  /** It moves by the length of an SVE vector, which the code does not tell. */
  | { kind: "vector-stream" }
  /** An earlier access has just fetched its cache line. */
  | { kind: "same-line"; leader: Op }
  /** `bytes` is absent where the stride is in a register. */
  | { kind: "strided"; bytes?: number }
  /** The address comes from `source`, another load. In a chase, that load's own address does too. */
  | { kind: "indirect" | "chase"; source: Op };

export const CACHE_LINE_BYTES = 64;
/** The smallest L1 data cache of the cores that we know. */
const SMALL_TABLE_BYTES = 32 * 1024;
const PROLOGUE_LENGTH = 8;
/** This weight outweighs any number of instructions, so a path always takes the block that has it. */
const MUST_PASS = 1e9;

export class AddressPatterns {
  private readonly iterations = new Map<Block, Path>();
  private readonly patterns = new Map<Op, AddressPattern>();

  /** The pattern of an instruction's first access that is not to the stack. */
  of(op: Op): AddressPattern {
    return getOrCreate(this.patterns, op, () => this.classify(op));
  }

  private classify(op: Op): AddressPattern {
    const access = op.effects?.accesses.find(({ base }) => !isStack(op, base));
    if (!access) return { kind: "stack" };
    if (addressRegisters(access).length === 0) return { kind: "fixed" };
    const { loop } = op.block;
    const iteration = this.iterationThrough(op.block);
    const leader = leaderOf(op, iteration);
    if (leader) return { kind: "same-line", leader };
    if (!loop) return { kind: "unknown" };
    if (!loop.isInnermost) return this.irregular(op, access, loop);
    const span = addressSpan(op, access, loop);
    const stride = iteration.strides().get(op);
    if (span === 0 || stride === 0) return { kind: "fixed" };
    if (span <= SMALL_TABLE_BYTES) return { kind: "small-table" };
    if (typeof stride === "number") return { kind: "strided", bytes: stride };
    if (stepsByVectors(op, access, loop)) return { kind: "vector-stream" };
    if (stride === "invariant") return { kind: "strided", bytes: constantStride(op, access, loop) };
    return this.irregular(op, access, loop);
  }

  private irregular(op: Op, access: Access, loop: Loop): AddressPattern {
    const feeders = feedersOf(op, addressRegisters(access), loop);
    const loads = feeders.filter(({ loads, transfer }) => loads && !transfer);
    const fromHeap = loads.filter(({ effects }) =>
      effects?.accesses.some(({ base }) => base && !isStack(op, base)),
    );
    const link = loop.isInnermost ? fromHeap.find((load) => isChaseLink(load, loop)) : ownLink(op, access);
    if (link) return { kind: "chase", source: link };
    if (fromHeap.length > 0 && fromHeap[0] !== op) return { kind: "indirect", source: fromHeap[0] };
    const isComputedHere =
      loads.length === 0 && feeders.every(({ effects, transfer }) => effects && !transfer);
    return { kind: loop.isInnermost && isComputedHere ? "scattered" : "unknown" };
  }

  /** An iteration of the innermost loop that passes this block, or else the block alone. */
  private iterationThrough(block: Block): Path {
    const known = this.iterations.get(block);
    if (known) return known;
    const loop = block.loop?.isInnermost ? block.loop : undefined;
    const path = loop
      ? heaviestPath(loop, ({ ops }) => (ops === block.ops ? MUST_PASS : weightOf(ops)))
      : block.ops;
    const iteration = new Path(path);
    for (const op of path) if (!this.iterations.has(op.block)) this.iterations.set(op.block, iteration);
    this.iterations.set(block, iteration);
    return iteration;
  }
}

/** A call is mostly on a slow path, around which the pointers are saved and so seem to have no stride. */
function weightOf(ops: Op[]): number {
  return ops.some(({ callsOut }) => callsOut) ? -ops.length : ops.length;
}

export function strideOf(pattern: AddressPattern): number | undefined {
  return pattern.kind === "strided" ? pattern.bytes : undefined;
}

/** It skips no cache line, which is what hardware prefetchers are best at. */
export function isStream(pattern: AddressPattern): boolean {
  return pattern.kind === "vector-stream" || Math.abs(strideOf(pattern) ?? Infinity) <= CACHE_LINE_BYTES;
}

function isStack(op: Op, base: Register | undefined): boolean {
  const { set, ops, architecture } = op.code;
  if (base !== set.framePointer) return base === set.stackPointer;
  const setsFrame = ({ effects }: Op): boolean =>
    effects?.writes[0] === base && effects.sum?.terms[0]?.register === set.stackPointer;
  return architecture === "aarch64" || ops.slice(0, PROLOGUE_LENGTH).some(setsFrame);
}

function leaderOf(op: Op, iteration: Path): Op | undefined {
  // Only an earlier load can lead. Without one, the iteration need not be walked.
  if (iteration.ops.find((other) => other === op || other.loads) === op) return undefined;
  const places = iteration.places();
  const own = places.findIndex((place) => place.op === op);
  const isNear = ({ origin, offset, op: earlier }: Place): boolean =>
    origin === places[own].origin &&
    Math.abs(offset - places[own].offset) < CACHE_LINE_BYTES &&
    earlier.loads;
  return own < 0 ? undefined : places.slice(0, own).find(isNear)?.op;
}

/** In a loop with others inside, only the plainest chase is looked for: a load into its own base or index. */
function ownLink(op: Op, access: Access): Op | undefined {
  const link = addressRegisters(access).find((register) => register === op.effects?.writes[0]);
  const producers = link && access.step === undefined && op.loads ? producersOf(op, link).ops : [];
  return producers.includes(op) && producers.length <= 2 ? op : undefined;
}

function stepsByVectors(op: Op, access: Access, loop: Loop): boolean {
  if (access.bytes !== undefined || !/^(load|store)$/.test(op.effects?.operation ?? "")) return false;
  const feeders = feedersOf(op, addressRegisters(access), loop);
  if (feeders.some(({ loads }) => loads)) return false;
  return feeders.some((stepper) => {
    const amounts = (stepper.effects?.reads ?? []).flatMap(
      (register) => onlyProducer(stepper, register) ?? [],
    );
    return [stepper, ...amounts].some(
      ({ opcode }) => opcode === "vectorLength" || opcode === "stepByVectorLength",
    );
  });
}

function isChaseLink(load: Op, loop: Loop): boolean {
  const access = load.effects?.accesses.find(({ loads }) => loads);
  if (!access || access.step !== undefined || addressSpan(load, access, loop) <= SMALL_TABLE_BYTES)
    return false;
  return feedersOf(load, addressRegisters(access), loop).includes(load);
}

/** The stride of a pointer that steps by a register which was set to a constant. */
function constantStride(op: Op, { base, step }: Access, loop: Loop): number | undefined {
  const [stepper, ...others] = producersIn(loop, op, base ? [base] : []);
  const term = stepper?.effects?.sum?.terms.find(({ register }) => register !== base);
  const register = typeof step === "string" ? step : term?.register;
  const amount = register && others.length === 0 && stepper ? constantIn(stepper, register) : undefined;
  return amount && Number(BigInt.asIntN(64, amount.value)) * (term?.factor ?? 1);
}
