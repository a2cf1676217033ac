// Whether a file was written after a recording mapped it. Ask only about a recording that was made on this machine.

import { type Stats, statSync } from "node:fs";
import { dirname } from "node:path";
import { unlessUnreadable } from "../../../base/inputFile";
import { msSinceMapped, type RecordedModule } from "../../perf/modules";
import type { Recording } from "../../perf/recording";

type Lateness = "before" | "unclear" | "after";

const NANOSECONDS_PER_MS = 1e6;
/** perf's clock is not the system's: they start a moment apart, and drift. */
export const JITTER_MS = 20;
const CLOCK_OFFSET_MS = 2000;
const CLOCK_DRIFT = 5e-4;
/** How long perf may go on after its last record, before it closes the file. */
const EXIT_MS = 5000;

export function latenessOf(stats: Stats, module: RecordedModule, recording: Recording): Lateness {
  const sinceMapped = msSinceMapped(module);
  const mappedAtLatestMs = recording.modifiedMs - sinceMapped * (1 - CLOCK_DRIFT);
  if (stats.mtimeMs > Math.min(recording.modifiedMs, mappedAtLatestMs + JITTER_MS)) return "after";
  const mappedMs = mappedByBootClock(module);
  if (mappedMs === undefined) return "before";
  // A copy of the recording has a new date. An original shows by its date whether it is of this boot.
  if (!recording.isCopy && Math.abs(mappedMs.wall - mappedAtLatestMs) > EXIT_MS) return "before";
  const lateMs = stats.mtimeMs - mappedMs.wall;
  if (lateMs <= JITTER_MS) return "before";
  // A file that was written between two of its mappings was reloaded, under the same inode.
  const { first = 0, last = 0 } = module.use?.times ?? {};
  if (!recording.isCopy && lateMs < (last - first) / NANOSECONDS_PER_MS + JITTER_MS) return "after";
  // A time from before the folder was there is of some other clock.
  const isCredible =
    mappedMs.wall > (unlessUnreadable(() => statSync(dirname(module.path)).birthtimeMs) ?? Infinity);
  return isCredible && lateMs > CLOCK_OFFSET_MS + CLOCK_DRIFT * mappedMs.sinceBoot ? "after" : "unclear";
}

/** A timestamp counts from the machine's boot. What was mapped before perf attached has none. */
function mappedByBootClock({ firstMapped }: RecordedModule): { wall: number; sinceBoot: number } | undefined {
  const sinceBoot = firstMapped
    ? Number(Buffer.from(firstMapped, "hex").readBigUInt64LE()) / NANOSECONDS_PER_MS
    : 0;
  const bootMs = Date.now() - Number(process.hrtime.bigint()) / NANOSECONDS_PER_MS;
  return sinceBoot === 0 ? undefined : { wall: bootMs + sinceBoot, sinceBoot };
}
