// Finds stretches of memory that are copied or zeroed through general registers.

import { getOrCreate, groupBy, sumBy } from "../../../base/collections";
import { isRegister, type Register } from "../../../isa/effects";
import { WORD_BYTES } from "../../../isa/rewrite/vectorCopies";
import type { Op } from "../../code";
import type { Block } from "../../flow/blocks";
import { constantIn } from "../../values/constants";
import { consumersOf } from "../../values/liveness";
import { Path, type Place } from "../../values/path";

/** Words that follow each other in memory, in order of address. */
export interface Run {
  bytes: number;
  stores: Place[];
  /** There are none where the run zeroes memory. */
  loads: Place[];
  /** Every access of the stretch of code that it is in, in order. */
  places: Place[];
}

/** What one store writes: zeroes, or what loads have just read from `source`. */
interface Move {
  store: Place;
  loads: Place[];
  source?: Pick<Place, "origin" | "offset">;
}

export function runsIn(block: Block): Run[] {
  const stretches = stretchesOf(block);
  // One store is a run only if a loop repeats it.
  const fewest = block.loop && stretches.length === 1 ? 1 : 2;
  return stretches.flatMap((ops) => {
    if (ops.filter((op) => op.stores && movesWords(op)).length < fewest) return [];
    const places = new Path(ops).places();
    const moves = movesAmong(ops, places);
    const alike = groupBy(moves, ({ store, source }) =>
      [store.origin, source?.origin, source && source.offset - store.offset].join(),
    );
    return [...alike.values()].flatMap(adjoining).flatMap((run) => runOf(run, places) ?? []);
  });
}

/** The parts of a block within which accesses may change places. */
function stretchesOf({ ops }: Block): Op[][] {
  const stretches: Op[][] = [[]];
  for (const op of ops) {
    const { effects } = op;
    const isFixed =
      !effects ||
      op.callsOut ||
      ["barrier", "system"].includes(effects.operation) ||
      effects.accesses.some(({ isOrdered }) => isOrdered);
    if (isFixed) stretches.push([]);
    else stretches[stretches.length - 1].push(op);
  }
  return stretches;
}

/** Whether it is a plain load or store of whole general registers, or a store of a 64-bit immediate. */
function movesWords({ effects }: Op): boolean {
  if (effects?.opcode !== "move" && effects?.opcode !== "movePair") return false;
  const data = effects.operands.filter(isRegister).filter(({ registerClass }) => registerClass === "general");
  const isVector = effects.laneBits !== undefined;
  return !isVector && effects.accesses.at(0)?.bytes === WORD_BYTES * Math.max(1, data.length);
}

/** The registers that it loads or stores, in order of address. */
export function dataOf({ effects }: Op): Register[] {
  return (effects?.operands ?? []).filter(isRegister).map(({ register }) => register);
}

function movesAmong(ops: Op[], places: Place[]): Move[] {
  const placeOf = new Map(places.filter(({ op }) => movesWords(op)).map((place) => [place.op, place]));
  const loaded = new Map<Register, Place | undefined>();
  const zeroes = new Map([["xzr", true]]);
  return ops.flatMap((op) => {
    const place = placeOf.get(op);
    const isZero = (register: Register): boolean =>
      getOrCreate(zeroes, register, () => constantIn(op, register)?.value === 0n);
    const move = place && op.stores ? moveOf(place, loaded, isZero) : undefined;
    for (const register of op.effects?.writes ?? []) {
      loaded.set(register, op.loads ? place : undefined);
      zeroes.delete(register);
    }
    return move ?? [];
  });
}

/** `loaded` tells which load each register now holds. */
function moveOf(
  store: Place,
  loaded: Map<Register, Place | undefined>,
  isZero: (register: Register) => boolean,
): Move | undefined {
  const { op } = store;
  const data = dataOf(op);
  const [source] = op.effects?.sources ?? [];
  if (source?.kind === "immediate" ? source.value === 0n : data.every(isZero)) return { store, loads: [] };
  const words = data.flatMap((register, position) => {
    const load = loaded.get(register);
    if (!load || !isOnlyStored(load.op, register, op)) return [];
    return { load, start: load.offset + (dataOf(load.op).indexOf(register) - position) * WORD_BYTES };
  });
  const [first] = words;
  if (!first || words.length < data.length) return undefined;
  if (words.some(({ load, start }) => start !== first.start || load.origin !== first.load.origin))
    return undefined;
  return {
    store,
    loads: words.map(({ load }) => load),
    source: { origin: first.load.origin, offset: first.start },
  };
}

function isOnlyStored(load: Op, register: Register, store: Op): boolean {
  const { base, index } = store.effects?.accesses[0] ?? {};
  if (!dataOf(load).includes(register) || register === base || register === index) return false;
  return consumersOf(load, register).ops.every(
    (user) => user === store || !user.effects?.reads.includes(register),
  );
}

function adjoining(moves: Move[]): Move[][] {
  const runs: Move[][] = [];
  let end: number | undefined;
  for (const move of [...moves].sort((a, b) => a.store.offset - b.store.offset)) {
    if (move.store.offset !== end) runs.push([]);
    runs[runs.length - 1].push(move);
    end = move.store.offset + bytesOf([move.store]);
  }
  return runs;
}

/** Undefined if a load also fetches a word that is not part of it. */
function runOf(moves: Move[], places: Place[]): Run | undefined {
  const stores = moves.map(({ store }) => store);
  const loads = [...new Set(moves.flatMap((move) => move.loads))];
  const bytes = bytesOf(stores);
  return loads.length === 0 || bytesOf(loads) === bytes ? { bytes, stores, loads, places } : undefined;
}

function bytesOf(places: Place[]): number {
  return sumBy(places, ({ access }) => access.bytes ?? 0);
}
