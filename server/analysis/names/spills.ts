// Names a slot of the frame that debug info does not describe, by where its contents came from or go to.

import type { AccessName } from "../../api/listing";
import { getOrCreate, lazy } from "../../base/collections";
import { isRegister } from "../../isa/effects";
import type { Op } from "../code";
import type { Block } from "../flow/blocks";
import { onlyProducer } from "../values/defUse";
import type { Dataflow } from "./dataflow";
import { isSlot } from "./values";

interface Slot {
  offset: number;
  bytes: number;
}

/** A value is followed back through this many copies, and a slot through this many blocks. */
const MAX_COPIES = 4;
const MAX_BLOCKS = 2000;

export class Spills {
  /** Where the objects start that are indexed, or whose addresses are taken. Their ends are not known, and other code may write to them. */
  private readonly exposed = lazy(() => this.flow.takenSlots());
  private readonly stores = new Map<Block, Op[]>();

  /** `nameOf` names an access that is no spill. */
  constructor(
    private readonly flow: Dataflow,
    private readonly nameOf: (op: Op) => AccessName | undefined,
  ) {}

  /** A spill is named as the variable that it saves, or as the memory that it is a copy of. */
  nameOfSpill(op: Op, copies = 0): AccessName | undefined {
    const slot = this.slotOf(op);
    if (!slot || copies > MAX_COPIES || (op.loads && op.stores)) return undefined;
    if (op.stores) return this.nameOfStored(op, slot, copies);
    if (this.exposed().some((start) => start <= slot.offset)) return undefined;
    const names = this.storesBefore(op, slot)?.map((store) => this.nameOfSpill(store, copies + 1)) ?? [];
    return names.every((name) => name?.expression === names[0]?.expression) ? names.at(0) : undefined;
  }

  /** The store that a load from the frame hands its value straight on to. */
  destinationOf(load: Op): Op | undefined {
    const { effects } = load;
    if (effects?.operation !== "load" || !this.slotOf(load)) return undefined;
    const user = load.block.ops.find(
      (op) => op.index > load.index && op.effects?.reads.includes(effects.writes[0]),
    );
    const isCopy = user?.effects?.operation === "store" && storedBy(user) === effects.writes[0];
    return isCopy && onlyProducer(user, effects.writes[0]) === load && bytesOf(user) === bytesOf(load)
      ? user
      : undefined;
  }

  private nameOfStored(store: Op, { bytes }: Slot, copies: number): AccessName | undefined {
    let [user, register] = [store, storedBy(store)];
    for (let step = 0; register && step < MAX_COPIES; step++) {
      const variable = this.flow.bindings.variableIn(register, user, bytes);
      if (variable) return { expression: variable.name, type: variable.type.name };
      const producer = onlyProducer(user, register);
      const effects = producer?.effects;
      if (!producer || !effects || effects.merges.length > 0) return undefined;
      if (effects.operation === "load")
        return bytesOf(producer) === bytes && effects.writes.length === 1
          ? (asCopy(this.nameOf(producer)) ?? this.nameOfSpill(producer, copies + 1))
          : undefined;
      const source =
        effects.operation === "move" && effects.bits >= 8 * bytes && !effects.extension?.signedTo;
      [user, register] = [producer, source && effects.reads.length === 1 ? effects.reads[0] : undefined];
    }
    return undefined;
  }

  /** Undefined unless every way to the load passes a store of just its bytes. */
  private storesBefore(load: Op, slot: Slot): Op[] | undefined {
    const lastIn = (block: Block, end = Infinity): Op | undefined =>
      this.storesIn(block).findLast((op) => op.index < end && overlaps(this.slotOf(op), slot));
    const local = lastIn(load.block, load.index);
    const found = local ? [local] : [];
    const open = new Set(local ? [] : load.block.predecessors);
    if (!local && load.block.isEntry) return undefined;
    for (const block of open) {
      const store = lastIn(block);
      if (store) found.push(store);
      else if (block.isEntry || open.size > MAX_BLOCKS) return undefined;
      else block.predecessors.forEach((before) => open.add(before));
    }
    const isWhole = (op: Op): boolean =>
      this.slotOf(op)?.offset === slot.offset && bytesOf(op) === slot.bytes;
    return found.every(isWhole) ? found : undefined;
  }

  private storesIn(block: Block): Op[] {
    return getOrCreate(this.stores, block, ({ ops }) => ops.filter((op) => op.stores && this.slotOf(op)));
  }

  private slotOf(op: Op): Slot | undefined {
    const [address, bytes] = [this.flow.readingOf(op)?.address, bytesOf(op)];
    return address && bytes && isSlot(address) ? { offset: address.offset, bytes } : undefined;
  }
}

/** The slot is not that memory itself, so its name says so. */
function asCopy(name: AccessName | undefined): AccessName | undefined {
  return name && { ...name, expression: `copy of ${name.expression}` };
}

function overlaps(a: Slot | undefined, b: Slot): boolean {
  return a !== undefined && a.offset < b.offset + b.bytes && b.offset < a.offset + a.bytes;
}

function bytesOf({ effects }: Op): number | undefined {
  return effects?.accesses.at(0)?.bytes;
}

/** The register that a plain store of one whole register, or of its first lane, writes out. */
function storedBy({ effects }: Op): string | undefined {
  const [stored, another] = effects?.operation === "store" ? effects.sources.filter(isRegister) : [];
  return stored && !another && !stored.lane && !stored.isHighByte && /^move/.test(effects?.opcode ?? "")
    ? stored.register
    : undefined;
}
