// What Linux says of a process in /proc/PID/stat, and the time that a workload took by those lines.

import { type RunTime, UNKNOWN_TIME } from "../../api/outcome";
import { sumBy } from "../../base/collections";

/** Its times are in seconds. */
export interface ProcessStat {
  pid: number;
  name: string;
  state: string;
  parent: number;
  group: number;
  /** The CPU time of all its threads. */
  own: CpuTime;
  /** The CPU time of the children that it has waited for, and theirs. */
  children: CpuTime;
  /** Since the machine started. */
  start: number;
}

interface CpuTime {
  user: number;
  system: number;
}

/** Some processes at one moment. */
export interface Snapshot {
  /** Seconds since the machine started. */
  uptime?: number;
  processes: ProcessStat[];
}

/** The kernel's USER_HZ, on every architecture that we support. */
const TICKS_PER_SECOND = 100;

/** Undefined for a line that is not whole. The name may itself hold spaces and parentheses. */
export function parseStat(line: string): ProcessStat | undefined {
  const [, pid, name, rest = ""] = /^(\d+) \((.*)\) (.*)/s.exec(line) ?? [];
  const fields = rest.split(" ");
  if (fields.length < 20) return undefined;
  const seconds = (index: number): number => Number(fields[index]) / TICKS_PER_SECOND;
  return {
    pid: Number(pid),
    name,
    state: fields[0],
    parent: Number(fields[1]),
    group: Number(fields[2]),
    own: { user: seconds(11), system: seconds(12) },
    children: { user: seconds(13), system: seconds(14) },
    start: seconds(19),
  };
}

/** The snapshot holds perf first, whose own time does not count, and then what was still running under it. */
export function workloadTime({ uptime, processes }: Snapshot): RunTime {
  const [perf, ...running] = processes;
  if (processes.length === 0) return UNKNOWN_TIME;
  const times = [perf.children, ...running.flatMap(({ own, children }) => [own, children])];
  const program = running.find(({ parent }) => parent === perf.pid);
  return {
    wall: program && uptime !== undefined ? inTicks(uptime - program.start) : null,
    user: inTicks(sumBy(times, ({ user }) => user)),
    system: inTicks(sumBy(times, ({ system }) => system)),
  };
}

/** What one process took between two snapshots of it. Its children may have done their work before the first. */
export function timeBetween(before: Snapshot, after: Snapshot): RunTime {
  const [first, last] = [before.processes.at(0), after.processes.at(0)];
  if (!first || last?.start !== first.start) return UNKNOWN_TIME;
  return {
    wall: inTicks(Number(after.uptime) - Number(before.uptime)),
    user: inTicks(last.own.user - first.own.user),
    system: inTicks(last.own.system - first.own.system),
  };
}

/** Without the rounding errors of the arithmetic. A container's clock may disagree with the kernel's, and give null. */
function inTicks(seconds: number): number | null {
  return seconds >= 0 ? Math.round(seconds * TICKS_PER_SECOND) / TICKS_PER_SECOND : null;
}
