// A load-exclusive and store-exclusive pair, on a core that can do the same in one LSE instruction.

import { isRegister } from "../../isa/effects";
import { atomicForm, type ExclusivePair } from "../../isa/rewrite/atomics";
import type { Op } from "../code";
import { refOf } from "../ref";
import { mayWrite } from "../values/defUse";
import { livenessAfter } from "../values/liveness";
import type { Hazard, Replacement, Rule } from "./rule";

/** How many instructions to look through for the store, and for a choice between this code and LSE. */
const REACH = 16;

type Pair = ExclusivePair<Op>;

export const exclusiveAtomic: Rule<"exclusive-atomic"> = {
  id: "exclusive-atomic",
  family: "job",
  place: 1,
  firesOn: "An `ldxr`/`stxr` loop on a core with LSE. It names the instruction and the compiler flag",
  quietOn: "The fallback of outline atomics; locks that wait in `wfe`",
  bearsOn: ["contention", "unknown"],
  find(scope) {
    if (scope.code.architecture !== "aarch64" || !scope.core.hasLse) return [];
    // A hot store may have its load in a block that is not hot.
    const hot = new Set(
      scope.ops.filter(({ opcode }) => opcode === "loadExclusive" || opcode === "storeExclusive"),
    );
    return (hot.size > 0 ? scope.code.ops : [])
      .flatMap((op) => (op.opcode === "loadExclusive" && pairFrom(op)) || [])
      .filter(
        ({ load, store }) => (hot.has(load) || hot.has(store)) && !isFallback(load) && !waitsForEvent(load),
      )
      .map(hazardOf);
  },
};

function pairFrom(load: Op): Pair | undefined {
  const base = load.effects?.accesses[0].base ?? "";
  const ways = new Map<Op, Op[]>([[load, []]]);
  for (const [op, middle] of ways) {
    if (ways.size > 2 * REACH) break;
    for (const next of op.next.filter((candidate) => !ways.has(candidate))) {
      if (next.opcode === "storeExclusive" && next.effects?.accesses[0].base === base)
        return { load, middle, store: next };
      if (!mayWrite(next, base) && !next.stores && next.opcode !== "loadExclusive")
        ways.set(next, [...middle, next]);
    }
  }
  return undefined;
}

function nearby(start: Op, step: (op: Op) => Op[]): Op[] {
  const reached = new Set([start]);
  for (const op of reached) if (reached.size < REACH) for (const other of step(op)) reached.add(other);
  return [...reached];
}

/** Outline atomics, and Go, test for LSE at run time, and keep the pair for cores without it. */
function isFallback(load: Op): boolean {
  const isAtomic = (op: Op): boolean => op.effects?.operation === "atomic";
  return nearby(load, ({ previous }) => previous.filter((op) => !isAtomic(op)))
    .filter(
      ({ transfer, previous }) =>
        transfer === "branch" && !previous.some(({ opcode }) => opcode === "storeExclusive"),
    )
    .some((branch) => nearby(branch, (op) => (op === load || op.stores ? [] : op.next)).some(isAtomic));
}

/** A load-exclusive is also what makes another core's store wake `wfe`. */
function waitsForEvent(load: Op): boolean {
  return nearby(load, ({ previous }) => previous).some(({ opcode }) => opcode === "waitForEvent");
}

function hazardOf(pair: Pair): Hazard<"exclusive-atomic"> {
  const { load, middle, store } = pair;
  const stored = store.effects?.sources.find(isRegister)?.register ?? "";
  const { name, needsLoop, code } = atomicForm(pair, livenessAfter(store, stored) !== "dead");
  const retry = store.next.filter(({ transfer }) => transfer === "branch");
  const rewrite = code ? rewriteOf(pair, code) : {};
  return {
    at: load,
    related: [...middle, store, ...retry],
    touches: [load, ...middle, store, ...retry, ...retry.flatMap(({ next }) => next)],
    facts: { store: refOf(store), replacement: name, needsLoop },
    ...rewrite,
  };
}

/** There is a rewrite only if the loop holds nothing else, is entered at the top, and leaves a dead status. */
function rewriteOf({ load, middle, store }: Pair, code: string[]): Replacement {
  const status = store.effects?.writes.at(0);
  const retry = store.code.ops.at(store.index + 1);
  const isRetry = retry?.effects?.opcode === "branchIfNotZero" && retry.instruction.target === load.address;
  if (!status || !isRetry || retry.effects?.reads[0] !== status) return {};
  const replaces = [load, ...middle, store, retry];
  const isClosed = replaces
    .slice(1)
    .every((op, index) => op.index === load.index + index + 1 && op.previous.length === 1);
  const liveness = livenessAfter(retry, status);
  if (!isClosed || liveness === "live") return {};
  return { rewrite: { replaces, code }, unlessReturned: liveness === "maybeResult" ? [status] : [] };
}
