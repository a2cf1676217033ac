// The caches of the recorded machine, which perf copies from sysfs into the file.

import { Cursor } from "../../base/cursor";
import { unlessDamaged } from "../../base/errors";
import type { CacheSizes } from "../../model/registerFindings";

const VERSION = 1;
/** The size of a line, and the numbers of sets and ways. */
const GEOMETRY_BYTES = 12;
const UNITS: Partial<Record<string, number>> = { K: 2 ** 10, M: 2 ** 20 };

/** Undefined unless it has the first two levels. Of cores that differ, it takes the larger cache. */
export function readCacheSizes(feature: Buffer | undefined): CacheSizes | undefined {
  const byLevel = unlessDamaged(
    () => (feature ? sizesByLevel(new Cursor(feature)) : new Map<number, number>()),
    () => new Map<number, number>(),
  );
  const [first, second] = [byLevel.get(1), byLevel.get(2)];
  return first && second ? { first, second, last: Math.max(...byLevel.values()) } : undefined;
}

function sizesByLevel(cursor: Cursor): Map<number, number> {
  const sizes = new Map<number, number>();
  const text = (): string => new Cursor(cursor.take(cursor.u32())).string();
  for (let left = cursor.u32() === VERSION ? cursor.u32() : 0; left > 0; left--) {
    const level = cursor.u32();
    cursor.skip(GEOMETRY_BYTES);
    const [type, size] = [text(), text(), text()];
    const bytes = parseInt(size) * (UNITS[size.slice(-1)] ?? 1);
    if (type !== "Instruction" && bytes > (sizes.get(level) ?? 0)) sizes.set(level, bytes);
  }
  return sizes;
}
