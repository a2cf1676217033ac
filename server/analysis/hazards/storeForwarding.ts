// A load that needs more than a store just before it wrote, so that it waits for the store to reach the cache.

import { groupBy } from "../../base/collections";
import { countOf } from "../../base/text";
import type { CoreModel } from "../../isa/cores/model";
import { isVector } from "../../isa/registers";
import { cite } from "../cite";
import type { Op } from "../code";
import { type Overlap, overlapsIn } from "../values/overlaps";
import { Path, type Place } from "../values/path";
import type { Hazard, Rule, Scope } from "./rule";

/** A store this many instructions back has most likely reached the cache. */
const RECENT = 24;

export const storeForwarding: Rule = {
  id: "store-forwarding",
  family: "loop",
  place: 5,
  firesOn: "A load that needs more than a store in the last 24 instructions wrote",
  quietOn: "In-order cores; two halves that the core joins",
  find: (scope) => failuresIn(scope).map((failure) => hazardOf(scope.core, failure)),
};

function failuresIn({ loops, ops, core }: Scope): Overlap[] {
  const blocks = [...groupBy(ops, ({ block }) => block).keys()];
  return [
    ...blocks.flatMap((block) => failuresAlong(core, new Path(block.ops), 1)),
    ...loops
      .filter(({ choice }) => choice !== "longest")
      .flatMap(({ values }) => failuresAlong(core, values, 2)),
  ];
}

/** None on an in-order core: we have no figures for how those merge stores. */
export function failuresAlong(core: CoreModel, values: Path, trips: number): Overlap[] {
  const path = values.ops;
  if (core.isInOrder || !path.some(({ stores }) => stores) || !path.some(({ loads }) => loads)) return [];
  // A call counts as a long way.
  const times = new Map<Op, number>();
  let length = 0;
  for (const op of path) times.set(op, (length += op.callsOut ? RECENT + 1 : 1));
  const timeOf = ({ op, trip }: Place): number => trip * length + (times.get(op) ?? 0);
  const places = values.places(trips);
  const isRecent = (store: Place, load: Place): boolean =>
    timeOf(store) < timeOf(load) && timeOf(load) - timeOf(store) <= RECENT;
  return overlapsIn(places).filter(({ store, load }) => {
    if (!isRecent(store, load) || !isCutBy(store, load, bytesOfEach(load))) return false;
    return !joinsHalves(
      core,
      load,
      places.filter((other) => other.access.stores && isRecent(other, load)),
    );
  });
}

/** Whether a store begins or ends inside one of the load's parts. Each register of a pair is loaded by itself. */
function isCutBy(store: Place, load: Place, partBytes: number): boolean {
  if (store.access.isOrdered || load.access.isOrdered || store.op.transfer || store.origin !== load.origin)
    return false;
  const start = store.offset - load.offset;
  const cuts = (edge: number): boolean =>
    edge > 0 && edge < (load.access.bytes ?? 0) && edge % partBytes !== 0;
  return cuts(start) || cuts(start + (store.access.bytes ?? 0));
}

/** Some cores take each half of a wide load from a store of its own. */
function joinsHalves({ forwardsHalvesFrom = Infinity }: CoreModel, load: Place, stores: Place[]): boolean {
  const half = bytesOfEach(load) / 2;
  if (2 * half < forwardsHalvesFrom || stores.some((store) => isCutBy(store, load, half))) return false;
  const isStored = (offset: number): boolean =>
    stores.some(
      (store) =>
        store.origin === load.origin &&
        store.offset <= offset &&
        offset < store.offset + (store.access.bytes ?? 0),
    );
  return Array.from(
    { length: (load.access.bytes ?? 0) / half },
    (_, part) => load.offset + part * half,
  ).every(isStored);
}

function bytesOfEach({ op, access: { bytes = 0 } }: Place): number {
  const registers = op.effects?.writes.filter(isVector).length ?? 0;
  return (
    bytes / (op.opcode === "movePair" || op.opcode === "movePairNonTemporal" ? 2 : Math.max(1, registers))
  );
}

function hazardOf({ name }: CoreModel, { store, load }: Overlap): Hazard {
  const [stored, loaded] = [store.access.bytes ?? 0, bytesOfEach(load)];
  const when = store.trip < load.trip ? "in the iteration before" : "just before";
  const isWider = loaded > stored;
  return {
    at: load.op,
    related: [store.op],
    summary: isWider
      ? "This load is wider than a recent store to the same bytes, so it cannot take its value from the store."
      : "This load lies partly over a recent store, so it cannot take its value from the store.",
    evidence:
      `It loads ${countOf(loaded, "byte")}, of which ${cite(store.op)} wrote only some ${when}. ` +
      `On ${name} it may have to wait until the store has reached the cache.`,
    fix: {
      assembly: isWider
        ? `Put the ${countOf(loaded, "byte")} together in a register and store them at once, or load the parts as they were stored.`
        : "Load the bytes as they were stored, and shift them together in registers.",
      source:
        "Build the whole value in a variable before you store it, " +
        "or read it back field by field. Watch for unions, `memcpy` and copies of a struct just written.",
    },
  };
}
