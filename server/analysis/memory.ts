// Dataflow through memory. Addresses along one path are worked out as formulas of unknown values, so that two
// accesses can be compared though they are written differently: `[x0, #8]`, and `[x1]` after `add x1, x0, #8`.

import { getOrCreate } from "../base/collections";
import type { Access, Effects, Register, Sum } from "../isa/effects";
import type { Op } from "./code";
import { add, constantOf, type Formula, keyOf, unknownOf } from "./formula";
import { constantIn } from "./registers";

/** One access on a path. Two with the same `origin` are exactly their difference in `offset` apart. */
export interface Place {
  op: Op;
  access: Access;
  origin: string;
  offset: number;
  /** The trip round the loop, from 0. */
  trip: number;
}

/** A load, and the last store before it that wrote some of its bytes. */
export interface Overlap {
  store: Place;
  load: Place;
}

/** How far an access moves on each trip: in bytes, or by an amount that the loop does not change. */
export type Stride = number | "invariant" | "irregular";

type Visit = Pick<Place, "op" | "access" | "trip"> & { address: Formula };

/** A core holds about this many stores in flight. Older ones have reached the cache. */
const STORES_IN_FLIGHT = 64;
/** A formula longer than this is no address. Letting it grow would make a long sum quadratic. */
const MAX_TERMS = 8;
/** Of one instruction. */
const MAX_RESULTS = 64;

/** The accesses of a path in order, over some trips if it is a loop's. */
export function placesAlong(path: Op[], trips = 1): Place[] {
  return walk(path, trips).map(({ op, access, trip, address }) => {
    return { op, access, trip, origin: address.origin, offset: address.offset };
  });
}

/** Accesses from different origins are taken not to overlap. */
export function overlapsIn(places: Place[]): Overlap[] {
  const stores: Place[] = [];
  return places.flatMap((place) => {
    const store = place.access.loads ? stores.findLast((earlier) => overlap(earlier, place)) : undefined;
    if (place.access.stores && stores.push(place) > STORES_IN_FLIGHT) stores.shift();
    return store ? [{ store, load: place }] : [];
  });
}

/** For each instruction on a loop's path that has an access, the stride of its first. */
export function stridesAlong(path: Op[]): Map<Op, Stride> {
  const addresses = new Map<Op, Formula[]>();
  for (const { op, access, trip, address } of walk(path, 4))
    if (access === op.effects?.accesses[0] && trip > 0) getOrCreate(addresses, op, () => []).push(address);
  return new Map([...addresses].map(([op, trips]) => [op, strideOf(trips)]));
}

export function addressSum({ base, index, scale, offset }: Access): Sum {
  const terms = [
    ...(base ? [{ register: base, factor: 1 }] : []),
    ...(index ? [{ register: index, factor: scale }] : []),
  ];
  return { terms, offset };
}

function strideOf([first, second, third]: Formula[]): Stride {
  const [step, nextStep] = [add(second, first, -1), add(third, second, -1)];
  if (step.origin !== nextStep.origin || step.offset !== nextStep.offset) return "irregular";
  return step.terms.length === 0 ? step.offset : "invariant";
}

function overlap(a: Place, b: Place): boolean {
  if (a.origin !== b.origin || !a.access.bytes || !b.access.bytes) return false;
  return a.offset < b.offset + b.access.bytes && b.offset < a.offset + a.access.bytes;
}

function walk(path: Op[], trips: number): Visit[] {
  const machine = new SymbolicMachine(knownAtStart(path));
  const visits: Visit[] = [];
  for (let trip = 0; trip < trips; trip++) {
    path.forEach((op) => {
      const addresses = machine.run(op);
      op.effects?.accesses.forEach((access, index) =>
        visits.push({ op, access, trip, address: addresses[index] }),
      );
    });
  }
  return visits;
}

/** Where a path names a global by its address, it may reach the same one through a register that was set before. */
function knownAtStart(path: Op[]): Map<Register, Formula> {
  const known = new Map<Register, Formula>();
  const namesGlobal = ({ effects }: Op): boolean =>
    effects?.accesses.some(({ base, index }) => !base && !index) === true;
  if (!path[0]?.block.loop?.isInnermost || !path.some(namesGlobal)) return known;
  const bases = path.flatMap(({ effects }) => effects?.accesses.flatMap(({ base }) => base ?? []) ?? []);
  for (const base of new Set(bases)) {
    const constant = constantIn(path[0], base);
    if (constant) known.set(base, constantOf(Number(constant.value)));
  }
  return known;
}

class SymbolicMachine {
  /** Work on equal inputs gets the same unknown, which is how a value is seen not to change between trips. */
  private readonly unknowns = new Map<string, number>();
  /** How often each address has been stored to, and how often anything at all may have changed. */
  private readonly versions = new Map<string, number>();
  private epoch = 0;

  constructor(private readonly registers: Map<Register, Formula>) {}

  /** Returns the addresses of its accesses. */
  run(op: Op): Formula[] {
    const { effects, code } = op;
    const addresses = effects?.accesses.map((access) => this.addressOf(op, access)) ?? [];
    if (!effects || op.callsOut) {
      const preserved = effects ? code.convention.preserved : [];
      const kept = preserved.map((name) => this.valueOf(name));
      this.epoch++;
      this.registers.clear();
      preserved.forEach((name, index) => this.registers.set(name, kept[index]));
      return addresses;
    }
    let opaque: number | undefined;
    const results = effects.writes.map(
      (register, index) =>
        this.formulaFor(effects, register, index === 0) ??
        unknownOf((opaque ??= this.unknownResultOf(op, addresses)) + index),
    );
    effects.writes.forEach((register, index) => this.registers.set(register, results[index]));
    effects.accesses.forEach(({ stores }, index) => stores && this.noteStore(keyOf(addresses[index])));
    return addresses;
  }

  private noteStore(key: string): void {
    this.versions.set(key, (this.versions.get(key) ?? 0) + 1);
  }

  private formulaFor(
    { constant, sum, accesses }: Effects,
    register: Register,
    isMain: boolean,
  ): Formula | undefined {
    const step = accesses.find(({ base, step }) => base === register && step !== undefined)?.step;
    if (typeof step === "number") return add(this.valueOf(register), constantOf(step));
    if (step !== undefined) return add(this.valueOf(register), this.valueOf(step));
    if (isMain && constant !== undefined) return constantOf(Number(BigInt.asIntN(64, constant)));
    const total = isMain && sum ? this.evaluate(sum) : undefined;
    return total && total.terms.length <= MAX_TERMS && Number.isSafeInteger(total.offset) ? total : undefined;
  }

  /** The number of its first result. The others follow. */
  private unknownResultOf(op: Op, addresses: Formula[]): number {
    let description = String(op.index);
    for (const register of op.effects?.reads ?? []) description += `;${keyOf(this.valueOf(register))}`;
    for (const address of addresses) description += `;${this.epoch}.${this.versions.get(keyOf(address))}`;
    return this.numberOf(description);
  }

  private addressOf(op: Op, access: Access): Formula {
    const address = this.evaluate(addressSum(access));
    return access.isInexact ? add(address, this.unknown(`inexact ${op.index}`)) : address;
  }

  private evaluate({ terms, offset }: Sum): Formula {
    return terms.reduce(
      (total, { register, factor }) => add(total, this.valueOf(register), factor),
      constantOf(offset),
    );
  }

  private valueOf(register: Register): Formula {
    return getOrCreate(this.registers, register, () => this.unknown(`${register} ${this.epoch}`));
  }

  private unknown(description: string): Formula {
    return unknownOf(this.numberOf(description));
  }

  private numberOf(description: string): number {
    return getOrCreate(this.unknowns, description, () => this.unknowns.size * MAX_RESULTS);
  }
}
