// Finds the loads along a path that read what a store has just written.

import type { Place } from "./path";

/** A load, and the last store before it that wrote some of its bytes. */
export interface Overlap {
  store: Place;
  load: Place;
}

/** A core holds about this many stores in flight. Older ones have reached the cache. */
const STORES_IN_FLIGHT = 64;
/** Accesses from different origins are taken not to overlap. */
export function overlapsIn(places: Place[]): Overlap[] {
  const stores: Place[] = [];
  return places.flatMap((place) => {
    const store = place.access.loads ? stores.findLast((earlier) => overlap(earlier, place)) : undefined;
    if (place.access.stores && stores.push(place) > STORES_IN_FLIGHT) stores.shift();
    return store ? [{ store, load: place }] : [];
  });
}

function overlap(a: Place, b: Place): boolean {
  if (a.origin !== b.origin || !a.access.bytes || !b.access.bytes) return false;
  return a.offset < b.offset + b.access.bytes && b.offset < a.offset + a.access.bytes;
}
