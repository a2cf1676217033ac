// Finds the loads that cannot take their value from a store in flight, and so wait for it to reach the cache.

import { maxBy, sumBy } from "../../base/collections";
import type { CoreModel } from "../../isa/cores/model";
import { isVector } from "../../isa/registers";
import type { Op } from "../code";
import type { Block } from "../flow/blocks";
import { type Overlap, overlapsIn } from "../values/overlaps";
import { Path, type Place } from "../values/path";

/** A store this many instructions back has most likely reached the cache. */
const RECENT = 24;

/** There are none on an in-order core: we have no figures for how those merge stores. */
export function forwardingFailures(core: CoreModel, values: Path, iterations: number): Overlap[] {
  const path = values.ops;
  if (core.isInOrder || !path.some(({ stores }) => stores) || !path.some(({ loads }) => loads)) return [];
  // A call counts as a long way.
  const times = new Map<Op, number>();
  let length = 0;
  for (const op of path) times.set(op, (length += op.callsOut ? RECENT + 1 : 1));
  const timeOf = ({ op, iteration }: Place): number => iteration * length + (times.get(op) ?? 0);
  const places = values.places(iterations);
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

/** Those of a block's loads, on the way into it whose blocks weigh most. */
export function failuresOnWayInto(
  block: Block,
  core: CoreModel,
  weightOf: (block: Block) => number,
): Overlap[] {
  const way = [block];
  while (sumBy(way.slice(0, -1), ({ ops }) => ops.length) < RECENT) {
    const before = maxBy(way[0].predecessors, weightOf);
    if (!before || way.includes(before) || weightOf(before) === 0) break;
    way.unshift(before);
  }
  const path = new Path(way.flatMap(({ ops }) => ops));
  return forwardingFailures(core, path, 1).filter(({ load }) => load.op.block === block);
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

/** How many bytes it loads into each of its registers. */
export function bytesOfEach({ op, access: { bytes = 0 } }: Place): number {
  const registers = op.effects?.writes.filter(isVector).length ?? 0;
  return (
    bytes / (op.opcode === "movePair" || op.opcode === "movePairNonTemporal" ? 2 : Math.max(1, registers))
  );
}
