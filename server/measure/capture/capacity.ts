// How many CPUs a host has, and how much memory perf may lock there for the buffer of each.

import type { Host } from "./host/host";

export interface Capacity {
  /** The number of CPUs that the program may run on. */
  cpus: number;
  isRoot: boolean;
  /** In KiB for each CPU: by the process's own limit, and besides that by one that all of a user's recordings share. */
  ownKibibytes: number;
  sharedKibibytes: number;
}

/** A buffer has one more page than its size says. */
export const PAGE_KIBIBYTES = 4;
/** The default of kernel.perf_event_mlock_kb. */
const USUAL_SHARED_KIBIBYTES = 516;

/** We ask for no more than this for all CPUs together, whatever is allowed. */
const MAX_LOCKED_KIBIBYTES = 2 ** 18;

const ASK = `
{
  report cpus "$(nproc)"
  report online "$(grep -c '^cpu[0-9]' /proc/stat)"
  report user "$(id -u)"
  report own "$(ulimit -l)"
  report shared "$(cat /proc/sys/kernel/perf_event_mlock_kb)"
} 2>/dev/null`;

export async function askCapacity(host: Host, signal?: AbortSignal): Promise<Capacity> {
  const { reports } = await host.ask(ASK, signal);
  const answers = new Map(reports.map(({ name, value }) => [name, value]));
  const online = Number(answers.get("online")) || 1;
  const isRoot = answers.get("user") === "0";
  const own = isRoot || answers.get("own") === "unlimited" ? Infinity : Number(answers.get("own")) || 0;
  return {
    cpus: Number(answers.get("cpus")) || online,
    isRoot,
    ownKibibytes: Math.min(own, MAX_LOCKED_KIBIBYTES) / online,
    sharedKibibytes: Number(answers.get("shared")) || USUAL_SHARED_KIBIBYTES,
  };
}
