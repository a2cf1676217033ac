// From the registers that were sampled in a function to the footprints of its loads and stores: how much memory
// each ranges over, how it moves, and whether it reads what the last iteration stored.

import { getOrCreate, groupBy, maxBy, sumBy } from "../../base/collections";
import type { Access, Register } from "../../isa/effects";
import type { Footprint, RegisterValues } from "../../model/registerFindings";
import { CACHE_LINE_BYTES } from "../addressPatterns";
import type { Code, Op } from "../code";
import type { Producers } from "../flow/blocks";
import { heaviestPath, type Loop } from "../flow/loops";
import { producersOf } from "../values/defUse";
import { addressRegisters } from "../values/feeders";
import { PathEvaluator } from "../values/pathEvaluator";
import { constantValue, type Value } from "../values/value";

/** The registers of one thread, just before `op` ran. */
interface SampledState {
  op: Op;
  pid: number;
  tid: number;
  time: number;
  registers: RegisterValues;
}

/** Fewer addresses say too little of a range. */
const LEAST_ADDRESSES = 16;
/** The size of a range is estimated from the cells that were seen twice, once there are this many. */
const LEAST_PAIRS = 8;
/** A sample that a slow access causes falls up to this many instructions after it. */
const SKID_LENGTH = 2;
/** A line is shared if the thread has changed at this part of its samples. */
const LEAST_TURNS = 0.35;
/** The range from one sample to the next counts only where it is this many times smaller than that of the whole run. */
const LOCAL_MARGIN = 2;
/** Addresses that are drawn anew from a block turn back at two steps in three. Those that drift do at half, or at none. */
const LEAST_REVERSALS = 0.58;
const REPLAYS = 9;
const MAX_REPLAYED_LENGTH = 200;
const [MAX_EXACT_STRIDE, MAX_STRIDE] = [256, 2 ** 20];
/** A store that is more iterations ahead of a load is taken to be in another array. */
const MAX_DISTANCE = 256;

export function footprintsOf(code: Code, states: SampledState[]): Footprint[] {
  const byOp = groupBy(states, ({ op }) => op);
  const statesIn = (ops: Op[]): SampledState[] => ops.flatMap((op) => byOp.get(op) ?? []);
  const motions = new Map(code.loops.flatMap((loop) => (loop.isInnermost ? motionsIn(loop, statesIn) : [])));
  return code.blocks.flatMap((block) => {
    const near = statesIn([
      ...new Set([...block.ops, ...block.successors.flatMap(({ ops }) => ops.slice(0, SKID_LENGTH))]),
    ]);
    const accessors = block.ops.filter((op) => motions.has(op) || near.length >= LEAST_ADDRESSES);
    return accessors.flatMap((op) => {
      const touches = touchesOf(op, near);
      // Each thread has caches of its own.
      const busiest = maxBy(groupBy(touches, ({ tid }) => tid).values(), ({ length }) => length) ?? [];
      const addresses = busiest.toSorted((a, b) => a.time - b.time).map(({ address }) => address);
      const bytes = footprintFrom(addresses, motions.get(op)?.stride);
      const isShared = (bytes !== undefined && op.stores && areShared(touches)) || undefined;
      return bytes || motions.has(op) ? { address: op.address, bytes, isShared, ...motions.get(op) } : [];
    });
  });
}

type Touch = Pick<SampledState, "pid" | "tid" | "time"> & { address: number };

function touchesOf(op: Op, near: SampledState[]): Touch[] {
  const access = op.effects?.accesses.at(0);
  if (!access || access.isInexact || addressRegisters(access).length === 0) return [];
  const telling = [...groupBy(near, (state) => state.op)].flatMap(([sampled, states]) =>
    addressRegisters(access).every((register) => holdsSame(sampled, op, register)) ? states : [],
  );
  return telling
    .map(({ pid, tid, time, registers }) => ({ pid, tid, time, address: addressIn(registers, access) }))
    .filter(({ address }) => Number.isSafeInteger(address));
}

/** Threads must take turns at a line. One that follows another, as when a goroutine moves, shares nothing. */
function areShared(touches: Touch[]): boolean {
  const inOrder = touches.toSorted((a, b) => a.time - b.time);
  const lines = groupBy(inOrder, ({ pid, address }) => `${pid} ${Math.floor(address / CACHE_LINE_BYTES)}`);
  const turnsAt = (all: Touch[]): number =>
    all.slice(1).filter(({ tid }, before) => tid !== all[before].tid).length;
  return sumBy(lines.values(), turnsAt) >= LEAST_TURNS * touches.length;
}

/** Whether whatever `sampled` finds in a register is a value that `op` may also find there. */
function holdsSame(sampled: Op, op: Op, register: Register): boolean {
  const [seen, used] = [knownProducersOf(sampled, register), knownProducersOf(op, register)];
  return seen.ops.every((producer) => used.ops.includes(producer)) && (seen.isComplete || !used.isComplete);
}

const knownProducers = new WeakMap<Op, Map<Register, Producers>>();

/** Each pair of instructions in a block asks, and an unrolled hash has thousands. A search each time would be cubic. */
function knownProducersOf(op: Op, register: Register): Producers {
  const byRegister = getOrCreate(knownProducers, op, () => new Map<Register, Producers>());
  return getOrCreate(byRegister, register, () => producersOf(op, register));
}

function addressIn(registers: RegisterValues, { base, index, scale, offset }: Access): number {
  const valueOf = (register?: Register): number => (register ? (registers(register) ?? NaN) : 0);
  return valueOf(base) + valueOf(index) * scale + offset;
}

/**
 * `addresses` are in time order. Code that works through a large array one block at a time ranges only over that block,
 * which shows in how near each address is to the one before. They are also near if a long walk moves slowly, or keeps step
 * with the timer. An access whose `stride` skips cache lines uses no line twice in such a walk, so it ranges over all of it.
 */
export function footprintFrom(addresses: number[], stride = 0): number | undefined {
  const whole = rangeOf(addresses);
  const steps = addresses.slice(1).map((address, before) => address - addresses[before]);
  const reversals = steps.slice(1).filter((step, before) => step * steps[before] <= 0).length;
  if (Math.abs(stride) > CACHE_LINE_BYTES && reversals < LEAST_REVERSALS * steps.length) return whole;
  const jumps = steps.map(Math.abs);
  // Of two places drawn from a range, three pairs in four are less than half of it apart.
  const local = 2 * jumps.sort((a, b) => a - b)[Math.floor((3 * jumps.length) / 4)];
  return whole && Math.min(whole, Math.max(CACHE_LINE_BYTES, LOCAL_MARGIN * local));
}

/**
 * The size of the memory that some addresses were drawn from, by Chao's estimate of the classes that a sample has
 * missed. Where too few cache lines repeat, it counts larger cells.
 */
function rangeOf(addresses: number[]): number | undefined {
  if (addresses.length < LEAST_ADDRESSES) return undefined;
  // A virtual CPU that is held up can be sampled twice at one place. A few such pairs would make a large range look small.
  const draws = addresses.filter((address, index) => address !== addresses[index - 1]);
  for (let cell = CACHE_LINE_BYTES; ; cell *= 2) {
    const cells = [...groupBy(draws, (address) => Math.floor(address / cell)).values()];
    const [once, twice] = [1, 2].map((times) => cells.filter(({ length }) => length === times).length);
    if (twice >= LEAST_PAIRS || once <= addresses.length / 10)
      return cell * Math.round(cells.length + (once * (once - 1)) / (2 * (twice + 1)));
  }
}

type Motion = Pick<Footprint, "stride" | "readsStoreAt" | "storeDistance">;

/** What all but one of several replays of a loop's usual path agree on. */
function motionsIn(loop: Loop, statesIn: (ops: Op[]) => SampledState[]): [Op, Motion][] {
  if (statesIn(loop.ops()).length < REPLAYS) return [];
  const path = heaviestPath(loop, ({ ops }) => statesIn(ops).length);
  const states = statesIn(path);
  if (states.length < REPLAYS || path.length > MAX_REPLAYED_LENGTH) return [];
  const replays = Array.from({ length: REPLAYS }, (_, index) =>
    replay(path, states[Math.floor((index * states.length) / REPLAYS)]),
  );
  return path.flatMap((op): [Op, Motion][] => {
    const agreed = (part: keyof Motion): number | undefined =>
      [...groupBy(replays, (motions) => motions.get(op)?.[part])].find(
        ([, { length }]) => length >= REPLAYS - 1,
      )?.[0];
    const [stride, readsStoreAt, storeDistance] = (["stride", "readsStoreAt", "storeDistance"] as const).map(
      agreed,
    );
    return stride === undefined ? [] : [[op, { stride: blurred(stride), readsStoreAt, storeDistance }]];
  });
}

/** A long stride may be a value of the user's, or the distance between two addresses, so only its size is kept. */
function blurred(stride: number): number {
  const size = Math.abs(stride);
  return size <= MAX_EXACT_STRIDE ? stride : Math.min(MAX_STRIDE, 2 ** Math.round(Math.log2(size)));
}

/** Where an access is in the iteration that was sampled. */
interface Walk {
  op: Op;
  address: number;
  stride: number;
}

function replay(path: Op[], state: SampledState): Map<Op, Motion> {
  const walks = walksFrom(path, state);
  const stores = walks.filter(({ op }) => op.stores);
  return new Map(
    walks.map((walk): [Op, Motion] => {
      const earlier = (walk.op.loads ? stores : []).map((store) => ({
        store,
        distance: distanceOf(store, walk, path),
      }));
      const nearest = maxBy(
        earlier.filter(({ distance }) => distance > 0 && distance <= MAX_DISTANCE),
        ({ distance }) => -distance,
      );
      return [
        walk.op,
        {
          stride: walk.stride,
          readsStoreAt: nearest?.store.op.address,
          storeDistance: nearest?.distance,
        },
      ];
    }),
  );
}

/** How many iterations later a load reaches what a store writes. It is 0 or less if that never happens. */
function distanceOf(store: Walk, load: Walk, path: Op[]): number {
  if (store.stride !== load.stride) return 0;
  if (load.stride === 0)
    return Number(store.address === load.address && path.indexOf(store.op) >= path.indexOf(load.op));
  const distance = Math.round((store.address - load.address) / load.stride);
  // In an unrolled loop, each access has its own part of the stride.
  const apart = load.address + distance * load.stride - store.address;
  return apart < bytesOf(store.op) && -apart < bytesOf(load.op) ? distance : 0;
}

function bytesOf({ effects }: Op): number {
  return effects?.accesses[0].bytes ?? 1;
}

/** Runs two iterations on from a sample. Only addresses that depend on no loaded value come out as numbers. */
function walksFrom(path: Op[], { op: start, registers }: SampledState): Walk[] {
  const known = path
    .flatMap(({ effects }) => effects?.reads ?? [])
    .flatMap((register): [Register, Value][] => {
      const value = registers(register) ?? NaN;
      return Number.isSafeInteger(value) ? [[register, constantValue(value)]] : [];
    });
  const machine = new PathEvaluator(new Map(known));
  const [passed, ahead] = [path.slice(0, path.indexOf(start)), path.slice(path.indexOf(start))];
  const order = [...ahead, ...passed];
  const run = (): number[] =>
    order
      .map((op) => machine.run(op).at(0))
      .map((address) => (address?.terms.length === 0 ? address.offset : NaN));
  const [firsts, seconds] = [run(), run()];
  return order.flatMap((op, index) => {
    const stride = seconds[index] - firsts[index];
    return Number.isNaN(stride)
      ? []
      : { op, stride, address: firsts[index] - (index < ahead.length ? 0 : stride) };
  });
}
