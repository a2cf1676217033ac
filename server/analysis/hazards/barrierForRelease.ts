// A barrier and a plain store, where one ordered store would do.

import { barrierOf, covers, INNER_DOMAIN, SYSTEM_DOMAIN } from "../../isa/barriers";
import type { Access } from "../../isa/effects";
import { isWeaklyOrdered } from "../../isa/kinds";
import { exchangeForm, storeReleaseForm } from "../../isa/rewrite/orderedStores";
import { namesHighByte } from "../../isa/rewrite/spell";
import type { Code, Op } from "../code";
import { refOf } from "../ref";
import { isUnchangedBetween } from "../values/defUse";
import { isFrameRegister } from "../values/frame";
import { livenessAfter } from "../values/liveness";
import { isInert } from "./neighbours";
import type { Hazard, Rule } from "./rule";
import { scratchAt } from "./scratch";

type Found = Hazard<"barrier-for-release">;

/** How many instructions to look through on each side of a barrier. */
const REACH = 32;

export const barrierForRelease: Rule<"barrier-for-release"> = {
  id: "barrier-for-release",
  family: "job",
  place: 3,
  firesOn: "`dmb` and a store, for `stlr`. On x86, a store and `mfence`, or a fence before a store",
  quietOn: "A barrier with later accesses in its block; device barriers",
  bearsOn: ["contention", "unknown"],
  find({ code, ops }) {
    const barriers = ops.filter(barrierOf);
    if (code.architecture === "aarch64") return barriers.flatMap((op) => storeRelease(op) ?? []);
    if (barriers.length === 0 || hasWeakStores(code)) return [];
    return barriers
      .filter((op) => barrierOf(op)?.orders === "all")
      .flatMap((op) => exchange(op) ?? needlessFence(op) ?? []);
  },
};

function hasWeakStores({ ops }: Code): boolean {
  return ops.some(({ instruction }) => isWeaklyOrdered(instruction));
}

/** What a barrier may be there for, on one side of `op` in its block, nearest first. */
function around(op: Op, side: "before" | "after"): Op[] {
  const { block, code, index } = op;
  const ops =
    side === "before"
      ? code.ops.slice(Math.max(block.first.index, index - REACH), index).reverse()
      : code.ops.slice(index + 1, Math.min(block.last.index, index + REACH) + 1);
  return ops.filter((other) => !isInert(other) && !isPrivate(other));
}

/** A plain access to the stack, which other cores are taken not to see. */
function isPrivate(op: Op): boolean {
  const [access] = op.effects?.accesses ?? [];
  return access !== undefined && !access.isOrdered && !op.transfer && isFrameRegister(op, access.base);
}

/** An ordered store must be aligned, and an offset can show that it is not. */
function plainStore(op: Op | undefined): Access | undefined {
  const effects = op?.effects;
  const access =
    effects?.opcode === "move" && !effects.laneBits && op?.stores ? effects.accesses[0] : undefined;
  return access?.bytes && access.offset % access.bytes === 0 ? access : undefined;
}

/** The store that a barrier releases, unless the code around shows that the barrier orders more than that. */
function releasedBy(barrier: Op): { store: Op; isFenced: boolean } | undefined {
  const [store, ...later] = around(barrier, "after");
  if (!plainStore(store)) return undefined;
  if (later.length > 0 && covers(later[0], barrier)) return { store, isFenced: true };
  const accesses = later.filter(({ transfer }) => !transfer);
  const [earlier] = around(barrier, "before").filter(({ transfer }) => !transfer);
  const endsAtomic =
    earlier?.effects?.accesses.some(({ stores, isOrdered }) => stores && isOrdered) ||
    followsRetryLoop(barrier);
  // A later load is what a full fence is for, and a later store may rely on it too.
  return endsAtomic || accesses.length > 0 ? undefined : { store, isFenced: false };
}

/** The `__sync` builtins end with a barrier. */
function followsRetryLoop(barrier: Op): boolean {
  return barrier.previous.some(({ previous }) =>
    previous.some(({ effects }) => effects?.opcode === "storeExclusive"),
  );
}

function storeRelease(barrier: Op): Found | undefined {
  const { orders, domain, completes } = barrierOf(barrier) ?? {};
  const isForThreads =
    !completes && orders !== "loads" && (domain === INNER_DOMAIN || domain === SYSTEM_DOMAIN);
  const released = isForThreads ? releasedBy(barrier) : undefined;
  if (!released) return undefined;
  const { store, isFenced } = released;
  const { name, code } = storeReleaseForm(store, () => scratchAt(store, "general").at(0));
  const remedy = { kind: "release", replacement: name, mayBeDevice: domain === SYSTEM_DOMAIN } as const;
  return {
    at: barrier,
    related: [store],
    facts: { remedy, store: refOf(store), isFenced },
    confidence: isFenced ? "high" : "medium",
    rewrite: code && { replaces: [barrier, store], code },
  };
}

/** A store and then `mfence` is a sequentially consistent store, as `xchg` is. */
function exchange(fence: Op): Found | undefined {
  const [store] = around(fence, "before");
  if (fence.effects?.operation !== "barrier" || !plainStore(store)) return undefined;
  const code = exchangeCode(store, fence);
  return {
    at: fence,
    related: [store],
    facts: { remedy: { kind: "exchange" }, store: refOf(store), isFenced: true },
    rewrite: code && { replaces: [store, fence], code },
  };
}

function exchangeCode(store: Op, fence: Op): string[] | undefined {
  const { sources: [value] = [], reads = [] } = store.effects ?? {};
  const between = store.code.ops.slice(store.index + 1, fence.index);
  const canMove =
    between.every(isInert) && reads.every((register) => isUnchangedBetween(store, fence, register));
  // The text of a rip-relative address is right only for an instruction that ends where this one does.
  if (!canMove || store.instruction.reference !== undefined) return undefined;
  if (value.kind === "register" && livenessAfter(fence, value.register) === "dead")
    return exchangeForm(store);
  const [scratch] = namesHighByte(store) ? [] : scratchAt(fence, "general", 1, reads);
  return scratch ? exchangeForm(store, scratch) : undefined;
}

/** Every ordinary x86 store is a release. */
function needlessFence(fence: Op): Found | undefined {
  const released = releasedBy(fence);
  if (!released) return undefined;
  const { store, isFenced } = released;
  return {
    at: fence,
    related: [store],
    facts: { remedy: { kind: "none" }, store: refOf(store), isFenced },
    confidence: isFenced ? "high" : "medium",
  };
}
