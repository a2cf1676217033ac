// Rewrites a run of word moves with vector registers. The new code stands where the run's last store did.

import { sumBy } from "../../../base/collections";
import type { Opcode, Register } from "../../../isa/effects";
import { isGeneral } from "../../../isa/registers";
import {
  type Lines,
  type Piece,
  type Side,
  spellerFor,
  VECTOR_BYTES,
  WORD_BYTES,
} from "../../../isa/rewrite/vectorCopies";
import type { Op } from "../../code";
import { livenessAfter } from "../../values/liveness";
import type { Place } from "../../values/path";
import { scratchAt } from "../scratch";
import { dataOf, type Run } from "./runs";

interface Widened {
  replaces: Op[];
  code: string[];
  /** Loads and stores change places, which matters if the two blocks overlap. */
  reorders: boolean;
}

/** A run spread over more code than this, for each of its instructions, is not one copy. */
const MAX_SPREAD = 8;
const MAX_VECTORS = 8;
const STEPS: (Opcode | undefined)[] = ["add", "subtract", "step", "address"];

/** Undefined where the rewrite could change what the code does, or would save nothing. */
export function widen(run: Run): Widened | undefined {
  const own = [...run.loads, ...run.stores].map(({ op }) => op).sort((a, b) => a.index - b.index);
  const [first, last] = [own[0], own[own.length - 1]];
  if (last.index - first.index > MAX_SPREAD * own.length || meetsOtherAccess(run, last)) return undefined;
  // A load stays if a callee or the caller may look at what it loaded.
  const isWanted = (op: Op): boolean =>
    op.loads && dataOf(op).some((register) => livenessAfter(op, register, own) !== "dead");
  const replaces = own.filter((op) => !isWanted(op));
  const span = last.code.ops.slice(first.index, last.index);
  const [from, to] = [run.loads, run.stores].map((places) => sideOf(places, span, new Set(replaces)));
  if (!to) return undefined;
  const written = run.loads.length === 0 ? zero(run, to, last) : from && copy(run, from, to, last);
  // Zeroing halves the stores even where the count stays the same, which is too little for a local cleared once.
  const isLocal =
    !last.block.loop && run.stores.some(({ access }) => access.base === last.code.set.stackPointer);
  const isGain = written && written.code.length < replaces.length + (from || isLocal ? 0 : 1);
  return isGain ? { ...written, replaces } : undefined;
}

export function overlapsBytes(place: Place, { origin, offset }: Place, bytes: number): boolean {
  return (
    place.origin === origin &&
    place.offset < offset + bytes &&
    offset < place.offset + (place.access.bytes ?? Infinity)
  );
}

/** Whether moving the run's accesses down to `last` takes one past another access that may be to the same bytes. */
function meetsOtherAccess({ loads, stores, places }: Run, last: Op): boolean {
  const own = new Set([...loads, ...stores]);
  const start = places.findIndex((place) => own.has(place));
  const passed: Place[] = [];
  for (const place of places.slice(
    start,
    places.findLastIndex(({ op }) => op === last),
  )) {
    const { loads: isLoad, stores: isStore } = place.access;
    const clashes = (moved: Place): boolean =>
      (isStore || (isLoad && moved.access.stores)) &&
      (moved.origin !== place.origin || overlapsBytes(place, moved, moved.access.bytes ?? 0));
    if (own.has(place)) passed.push(place);
    else if (passed.some(clashes)) return true;
  }
  return false;
}

/** The address of the lowest of `places` at the end of `span`, once the `removed` instructions are gone. */
function sideOf(places: Place[], span: Op[], removed: Set<Op>): Side | undefined {
  const [first] = [...places].sort((a, b) => a.op.index - b.op.index);
  const { base, index, scale, offset, isInexact } = first?.access ?? { scale: 1, offset: 0 };
  if (!base || isInexact || !isGeneral(base)) return undefined;
  const own = new Set(places.map(({ op }) => op));
  const stepping = [...removed].filter((op) => own.has(op) && op.effects?.accesses[0].step !== undefined);
  if (stepping.some(({ effects }) => effects?.accesses[0].base !== base)) return undefined;
  const others = span.filter((op) => !(own.has(op) && removed.has(op)));
  const firstStep = Math.min(...stepping.map((op) => op.index));
  if (others.some((op) => op.index > firstStep && op.effects?.reads.includes(base))) return undefined;

  const later = others.filter((op) => op.index >= first.op.index);
  const drift = movement(later, base, removed) + (index ? scale * movement(later, index, removed) : 0);
  if (Number.isNaN(drift)) return undefined;
  return {
    base,
    index,
    scale,
    offset: offset + places[0].offset - first.offset - drift,
    step: sumBy(stepping, ({ effects }) => Number(effects?.accesses[0].step)),
  };
}

/** How far some instructions move a register, or NaN if they do anything else to it. */
function movement(ops: Op[], register: Register, removed: Set<Op>): number {
  return sumBy(ops, (op) => {
    const { writes = [], sum, bits, opcode } = op.effects ?? {};
    if (!writes.includes(register)) return 0;
    const [term, other] = sum?.terms ?? [];
    const isStep =
      bits === 64 && term?.register === register && term.factor === 1 && !other && STEPS.includes(opcode);
    return sum && isStep && !removed.has(op) ? sum.offset : NaN;
  });
}

/** Cuts a run into the widest pieces, which take turns with the registers. */
function piecesOf(bytes: number, widest: number, registers: Register[]): Piece[] {
  const pieces: Piece[] = [];
  for (let at = 0; at < bytes; at += pieces[pieces.length - 1].bytes) {
    const size = [widest, VECTOR_BYTES].find((candidate) => candidate <= bytes - at) ?? WORD_BYTES;
    const turn = (part: number): Register => registers[(at / VECTOR_BYTES + part) % registers.length];
    pieces.push({ at, bytes: size, registers: size > VECTOR_BYTES ? [turn(0), turn(1)] : [turn(0)] });
  }
  return pieces;
}

function zero({ bytes }: Run, to: Side, last: Op): Omit<Widened, "replaces"> | undefined {
  const speller = spellerFor(last.code.architecture, last.code.ops);
  const vectors = scratchAt(last, "vector");
  const [scratch] = scratchAt(last, "general", 1, [to.base]);
  const stores =
    vectors.length > 0 && speller.side("store", to, piecesOf(bytes, speller.widest, vectors), scratch);
  return stores
    ? {
        code: [speller.clear(vectors[0]), ...stores.before, ...stores.accesses, ...stores.after],
        reorders: false,
      }
    : undefined;
}

function copy(run: Run, from: Side, to: Side, last: Op): Omit<Widened, "replaces"> | undefined {
  const speller = spellerFor(last.code.architecture, last.code.ops);
  const perPiece = speller.widest / VECTOR_BYTES;
  const needed = Math.ceil(run.bytes / VECTOR_BYTES);
  const loadsComeFirst =
    Math.max(...run.loads.map(({ op }) => op.index)) < Math.min(...run.stores.map(({ op }) => op.index));
  const vectors = scratchAt(last, "vector", loadsComeFirst && needed <= MAX_VECTORS ? needed : perPiece);
  if (vectors.length < perPiece || (from.base === to.base && (from.step !== 0 || to.step !== 0)))
    return undefined;
  const holdsAll = vectors.length >= needed;
  const reorders = !(loadsComeFirst && holdsAll);
  if (reorders && run.loads.some((load) => overlapsBytes(load, run.stores[0], run.bytes))) return undefined;

  const pieces = piecesOf(run.bytes, speller.widest, vectors);
  const scratch = scratchAt(last, "general", 2, [from.base, to.base]);
  const loads = speller.side("load", from, pieces, scratch[0]);
  const stores = speller.side("store", to, pieces, scratch[1]);
  return (
    loads &&
    stores && {
      code: combine(loads, stores, holdsAll),
      reorders: reorders && run.loads[0].origin !== run.stores[0].origin,
    }
  );
}

function combine(loads: Lines, stores: Lines, holdsAll: boolean): string[] {
  const accesses = holdsAll
    ? [...loads.accesses, ...stores.accesses]
    : loads.accesses.flatMap((load, piece) => [load, stores.accesses[piece]]);
  return [...loads.before, ...stores.before, ...accesses, ...loads.after, ...stores.after];
}
