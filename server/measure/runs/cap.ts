// Which runs must go for the rest to fit.

import fs from "node:fs";
import { sumBy } from "../../base/collections";
import { unlessUnreadable } from "../../base/inputFile";
import { walkFiles } from "../../base/walk";
import type { Run } from "./run";

/** Keeps the list quick to read, however small the runs are. */
const MAX_RUNS = 500;

/** `runs` come newest first. A file that several of them share counts once. */
export function runsOverCap(runs: Run[], maxBytes: number): Run[] {
  const recent = runs.slice(0, MAX_RUNS);
  if (sumBy(recent, ({ manifest }) => manifest.bytes) <= maxBytes) return runs.slice(MAX_RUNS);
  const counted = new Set<bigint>();
  let total = 0;
  const firstOver = recent.findIndex(({ folder }) => {
    for (const file of walkFiles(folder)) {
      const stats = unlessUnreadable(() => fs.lstatSync(file, { bigint: true }));
      if (!stats || counted.has(stats.ino)) continue;
      counted.add(stats.ino);
      total += Number(stats.size);
    }
    return total > maxBytes;
  });
  // The newest stays, however large it is.
  return runs.slice(firstOver < 0 ? MAX_RUNS : Math.max(1, firstOver));
}
