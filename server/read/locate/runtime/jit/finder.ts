// Finds a process's perf map or jitdump. Neither has a build id, and process ids are reused, so only dates can
// tell that one was written by the process that was recorded.

import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { groupBy, lazy } from "../../../../base/collections";
import { unlessUnreadable } from "../../../../base/inputFile";
import { walkFiles } from "../../../../base/walk";
import { readSnapshot, type Snapshot } from "../files";
import type { KeptFiles } from "../kept";
import type { RecordedProcess } from "./processes";

interface Origin {
  path: string;
  stats: fs.Stats;
  hostName?: string;
  leastDurationMs: number;
}

export interface Found {
  file?: Snapshot;
  /** Why `file` may be another process's. */
  doubt?: string;
  /** Why a file that is there was not used. */
  refusal?: string;
}

/** File times come from a coarse clock, and a runtime may write its last lines as it exits. */
const EARLY_SLACK_MS = 50;
const LATE_SLACK_MS = 2000;
/** A recording that was rewritten, as by `perf inject`, can be this much younger than its run without showing it. */
const REWRITE_SLACK_MS = 60_000;
/** `starttime` in /proc/PID/stat, counted from the field after the program's name, in hundredths of a second. */
const START_FIELD = 19;
const MS_PER_TICK = 10;

const OLDER = { doubt: "it is older than the process", isStale: true };

export class JitFileFinder {
  private readonly supplied = lazy(() =>
    groupBy(
      this.folders.flatMap((folder) => [...walkFiles(folder)]),
      (file) => path.basename(file),
    ),
  );

  constructor(
    private readonly origin: Origin,
    private readonly folders: string[],
    private readonly kept: KeptFiles,
  ) {}

  /** `home` is where the process wrote it. */
  find(home: string, process: RecordedProcess, maxBytes: number): Found {
    const found = this.search(home, process, maxBytes);
    const verdict = found.doubt ? "unconfirmed" : "confirmed";
    if (found.file) this.kept.borrowed.set(this.kept.jitFile(home, process.pid, verdict), found.file.path);
    return found;
  }

  private search(home: string, process: RecordedProcess, maxBytes: number): Found {
    const read = (file: string): Snapshot | undefined => readSnapshot(file, maxBytes);
    const sharedId =
      process.forks.length > 1 ? "several processes had that id during the recording" : undefined;
    const confirmed = read(this.kept.jitFile(home, process.pid, "confirmed"));
    if (confirmed) return { file: confirmed, doubt: sharedId };
    const unconfirmed = read(this.kept.jitFile(home, process.pid, "unconfirmed"));
    if (unconfirmed) return { file: unconfirmed, doubt: "its date could not be checked when it was fetched" };

    const name = path.posix.basename(home);
    const copies = [
      ...(this.supplied().get(name) ?? []),
      path.join(path.dirname(this.origin.path), name),
    ].map((copy) => path.resolve(copy));
    for (const candidate of [...copies.filter((copy) => copy !== home), home]) {
      if (candidate === home && fs.existsSync(this.kept.jitFile(home, process.pid, "stale")))
        return { refusal: `${home} was not used: ${OLDER.doubt}.` };
      const file = read(candidate);
      if (!file) continue;
      if (this.isFromElsewhere) {
        const doubt = `the recording was made on another machine, ${this.origin.hostName}`;
        return copies.includes(candidate) ? { file, doubt } : { refusal: `${home} was not used: ${doubt}.` };
      }
      const { doubt, isStale } = this.judge(file, process);
      // Copying changes dates, and someone who supplies a copy means it to be used.
      if (candidate === home && isStale) return { refusal: `${home} was not used: ${doubt}.` };
      return { file, doubt: doubt ?? sharedId };
    }
    return {};
  }

  private get isFromElsewhere(): boolean {
    return this.origin.hostName !== undefined && this.origin.hostName !== os.hostname();
  }

  private judge({ modifiedMs }: Snapshot, process: RecordedProcess): { doubt?: string; isStale?: boolean } {
    const { stats } = this.origin;
    // perf creates its file as it starts. One that was written faster than the run lasted is a copy.
    const hasRunDates =
      stats.birthtimeMs > 0 && stats.mtimeMs - stats.birthtimeMs >= this.origin.leastDurationMs;
    const liveSinceMs = startOfLiveProcess(process.pid);
    const isAlive = liveSinceMs !== undefined && liveSinceMs < stats.mtimeMs;
    if (hasRunDates && isAlive) return modifiedMs < liveSinceMs - LATE_SLACK_MS ? OLDER : {};
    if (modifiedMs > stats.mtimeMs + LATE_SLACK_MS)
      return {
        doubt: "it was written after the recording ended",
        isStale: liveSinceMs !== undefined && !isAlive,
      };
    if (!hasRunDates) return { doubt: "the recording is a copy, so their dates cannot be compared" };
    if (modifiedMs >= stats.birthtimeMs - EARLY_SLACK_MS) return {};
    const isOlder = process.startTime !== undefined && modifiedMs < stats.birthtimeMs - REWRITE_SLACK_MS;
    return isOlder ? OLDER : { doubt: "it was last written before the recording began" };
  }
}

function startOfLiveProcess(pid: number): number | undefined {
  const stat = unlessUnreadable(() => fs.readFileSync(`/proc/${pid}/stat`, "latin1"));
  const ticks = stat?.slice(stat.lastIndexOf(")") + 2).split(" ")[START_FIELD];
  return ticks === undefined ? undefined : Date.now() - os.uptime() * 1000 + Number(ticks) * MS_PER_TICK;
}
