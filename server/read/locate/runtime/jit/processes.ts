// What a recording says about the processes that may have generated code.

import { getOrCreate } from "../../../../base/collections";
import type { Sideband } from "../../../perf/sideband";

export interface RecordedProcess {
  pid: number;
  /** A runtime maps its jitdump as code, only so that the recording will name the file. */
  dumpPaths: Set<string>;
  /** When it forked or began its program. Absent if it was already running. */
  startTime?: number;
  /** More than one means that several processes had this id. */
  forks: { parentPid: number; time: number }[];
}

const DUMP_PATH = /\/jit-\d+(-\w+)?\.dump$/;
/** Each runtime in a process has one. */
const MAX_DUMPS = 8;

export function perfMapPath(pid: number): string {
  return `/tmp/perf-${pid}.map`;
}

export function processesOf({ changes, modules }: Sideband): Map<number, RecordedProcess> {
  const processes = new Map<number, RecordedProcess>();
  for (const change of changes) {
    const { pid, time } = change;
    const process = getOrCreate(processes, pid, (): RecordedProcess => ({
      pid,
      dumpPaths: new Set(),
      forks: [],
    }));
    if (change.kind === "map") {
      const { path } = modules.all[change.mapping.module];
      if (DUMP_PATH.test(path) && process.dumpPaths.size < MAX_DUMPS) process.dumpPaths.add(path);
    } else if (Number.isFinite(time)) {
      process.startTime = Math.min(process.startTime ?? Infinity, time);
      if (change.kind === "fork") process.forks.push(change);
    }
  }
  return processes;
}

/** From the first mapping to the last, in milliseconds. The run lasted at least this long. */
export function leastDurationMs({ changes, isTimed }: Sideband): number {
  const times = Float64Array.from(changes, ({ time }) => time)
    .filter(Number.isFinite)
    .sort();
  return isTimed && times.length > 0 ? (times[times.length - 1] - times[0]) / 1e6 : 0;
}
