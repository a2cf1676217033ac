// A barrier and a plain store, where one ordered store would do.

import type { Access } from "../../isa/effects";
import { generalName } from "../../isa/x86/operands";
import { cite } from "../cite";
import type { Code, Op } from "../code";
import { fateAfter, isUnchangedBetween } from "../registers";
import { addOffset } from "./armSpelling";
import { barrierOf, covers, INNER_DOMAIN, isInert, SYSTEM_DOMAIN } from "./barriers";
import { namesHighByte } from "./folding/fold";
import { isFrameRegister } from "./frame";
import type { Hazard, Rule } from "./rule";
import { scratchAt } from "./scratch";

const PLAIN_STORE = /^(stu?r[bh]? [wx]|mov \w+ ptr )/;
/** These are not ordered as ordinary stores are, so a fence near them has work to do. */
const WEAKLY_ORDERED = /^(v?movnt|v?maskmovdqu|movdir|clflush|clwb)/;
/** How many instructions to look through on each side of a barrier. */
const REACH = 32;
const RELEASE_IN_SOURCE =
  "If the fence is there only to publish this store, make the two one release store: " +
  "`atomic_store_explicit(p, v, memory_order_release)`, or `smp_store_release` in Linux.";

export const barrierForRelease: Rule = {
  id: "barrier-for-release",
  family: "job",
  place: 3,
  firesOn: "`dmb` and a store, for `stlr`. On x86, a store and `mfence`, or a fence before a store",
  quietOn: "A barrier with later accesses in its block; device barriers",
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
  return ops.some(({ mnemonic }) => WEAKLY_ORDERED.test(mnemonic));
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
  const access = op && PLAIN_STORE.test(op.text) ? op.effects?.accesses[0] : undefined;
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
  return barrier.previous.some(({ previous }) => previous.some(({ mnemonic }) => /^stl?x/.test(mnemonic)));
}

function storeRelease(barrier: Op): Hazard | undefined {
  const { orders, domain, completes } = barrierOf(barrier) ?? {};
  const isForThreads =
    !completes && orders !== "loads" && (domain === INNER_DOMAIN || domain === SYSTEM_DOMAIN);
  const released = isForThreads ? releasedBy(barrier) : undefined;
  if (!released) return undefined;
  const { store, isFenced } = released;
  const mnemonic = store.mnemonic.replace(/^stu?r/, "stlr");
  const code = storeReleaseCode(store, mnemonic);
  const conditions = [
    ...(isFenced ? [] : ["no later access relies on the barrier"]),
    ...(domain === SYSTEM_DOMAIN ? ["the store is not to a device"] : []),
  ];
  const lead = conditions.length > 0 ? `If ${conditions.join(", and ")}, drop` : "Drop";
  return {
    at: barrier,
    related: [store],
    summary: `A barrier and a store do the work of one \`${mnemonic}\`.`,
    evidence:
      `\`${barrier.text}\` holds up later accesses until the earlier ones are seen. ` +
      `\`${mnemonic}\` would make only ${cite(store)} wait.`,
    fix: {
      assembly: `${lead} the barrier and store with \`${mnemonic}\`${code ? ":" : ", which takes its whole address in one register."}`,
      source: RELEASE_IN_SOURCE,
    },
    rewrite: code && { replaces: [barrier, store], code },
  };
}

/** `stlr` has no address mode but a bare register. */
function storeReleaseCode(store: Op, mnemonic: string): string[] | undefined {
  const [value, memory] = store.effects?.operands ?? [];
  const { base = "", index, offset = 0, step } = plainStore(store) ?? {};
  const through = (register: string): string => `${mnemonic} ${value.text}, [${register}]`;
  if (typeof step === "number") {
    const move = addOffset(base, base, step);
    return offset === 0 ? [through(base), ...move] : [...move, through(base)];
  }
  if (!index && offset === 0) return [through(base)];
  const [scratch] = scratchAt(store, "general");
  if (!scratch) return undefined;
  const address = index ? [`add ${scratch}, ${memory.text.slice(1, -1)}`] : addOffset(scratch, base, offset);
  return [...address, through(scratch)];
}

/** A store and then `mfence` is a sequentially consistent store, as `xchg` is. */
function exchange(fence: Op): Hazard | undefined {
  const [store] = around(fence, "before");
  if (fence.text !== "mfence" || !plainStore(store)) return undefined;
  const code = exchangeCode(store, fence);
  return {
    at: fence,
    related: [store],
    summary: "A store and `mfence` do the work of one `xchg`.",
    evidence:
      `${cite(store)} is the last store before this fence. ` +
      `\`xchg\` with memory orders ordinary accesses just as fully, and is quicker on most cores.`,
    fix: {
      assembly: `Drop the fence and store with \`xchg\`${code ? ":" : ", from a register that may be overwritten."}`,
      source:
        "Use `atomic_exchange`, or a sequentially consistent `atomic_store`. " +
        "If no later load has to wait for the store, a release store needs no fence at all.",
    },
    rewrite: code && { replaces: [store, fence], code },
  };
}

function exchangeCode(store: Op, fence: Op): string[] | undefined {
  const { operands = [], reads = [], bits = 0 } = store.effects ?? {};
  const [memory, value] = operands;
  const between = store.code.ops.slice(store.index + 1, fence.index);
  const canMove =
    between.every(isInert) && reads.every((register) => isUnchangedBetween(store, fence, register));
  // The text of a rip-relative address is right only for an instruction that ends where this one does.
  if (!canMove || store.instruction.reference !== undefined) return undefined;
  if (value.kind === "register" && fateAfter(fence, value.register) === "dead")
    return [`xchg ${memory.text}, ${value.text}`];
  const [scratch] = namesHighByte(store) ? [] : scratchAt(fence, "general", 1, reads);
  if (!scratch) return undefined;
  const name = generalName(scratch, bits);
  return [`mov ${name}, ${value.text}`, `xchg ${memory.text}, ${name}`];
}

/** Every ordinary x86 store is a release. */
function needlessFence(fence: Op): Hazard | undefined {
  const released = releasedBy(fence);
  if (!released) return undefined;
  const { store, isFenced } = released;
  return {
    at: fence,
    related: [store],
    summary: "A release store needs no fence before it on x86.",
    evidence:
      `${cite(store)} already stays behind every earlier load and store. ` +
      "The fence only adds that later loads wait for earlier stores.",
    fix: {
      assembly: isFenced
        ? "Remove this fence. The one after the store does the rest."
        : "If no later load relies on that, remove the fence.",
      source: RELEASE_IN_SOURCE,
    },
  };
}
