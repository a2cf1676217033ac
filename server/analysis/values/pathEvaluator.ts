// Runs instructions one after another, and keeps the value of each register.

import { getOrCreate } from "../../base/collections";
import type { Access, Register } from "../../isa/effects";
import type { Op } from "../code";
import { Evaluator } from "./evaluator";
import { add, atomValue, keyOf, type Value } from "./value";

/** No instruction writes more registers than this. */
const MAX_RESULTS = 64;

export class PathEvaluator extends Evaluator {
  /** How often each address has been stored to. */
  private readonly versions = new Map<string, number>();
  /** How often anything at all may have changed. */
  private epoch = 0;

  constructor(private readonly registers: Map<Register, Value>) {
    super();
  }

  before(_: Op, register: Register): Value {
    return getOrCreate(this.registers, register, () => unknown(this.idOf(`${register} ${this.epoch}`)));
  }

  override addressOf(op: Op, access: Access): Value {
    const address = super.addressOf(op, access);
    return access.isInexact ? add(address, unknown(this.idOf(`inexact ${op.index}`))) : address;
  }

  /** Returns the addresses of its accesses. */
  run(op: Op): Value[] {
    const { effects } = op;
    const addresses = effects?.accesses.map((access) => this.addressOf(op, access)) ?? [];
    if (!effects || op.callsOut) {
      this.forgetAllBut(op, effects ? op.code.convention.preserved : []);
      return addresses;
    }
    let id: number | undefined;
    const results = effects.writes.map(
      (register, index) =>
        this.affineResult(op, effects, register) ?? unknown((id ??= this.resultId(op, addresses)), index),
    );
    effects.writes.forEach((register, index) => this.registers.set(register, results[index]));
    effects.accesses.forEach(({ stores }, index) => stores && this.noteStore(keyOf(addresses[index])));
    return addresses;
  }

  private forgetAllBut(op: Op, preserved: Register[]): void {
    const kept = preserved.map((register) => this.before(op, register));
    this.epoch++;
    this.registers.clear();
    preserved.forEach((register, index) => this.registers.set(register, kept[index]));
  }

  private noteStore(key: string): void {
    this.versions.set(key, (this.versions.get(key) ?? 0) + 1);
  }

  /** Work on equal inputs gets the same id, which is how a value is seen not to change between iterations. */
  private resultId(op: Op, addresses: Value[]): number {
    let description = String(op.index);
    for (const register of op.effects?.reads ?? []) description += `;${keyOf(this.before(op, register))}`;
    for (const address of addresses) description += `;${this.epoch}.${this.versions.get(keyOf(address))}`;
    return this.idOf(description);
  }
}

function unknown(id: number, result = 0): Value {
  return atomValue({ kind: "unknown", id: id * MAX_RESULTS + result });
}
