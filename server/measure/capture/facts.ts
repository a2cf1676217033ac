// What a host says about itself, in one round trip and without changing anything on it.

import os from "node:os";
import { groupBy } from "../../base/collections";
import type { Task } from "../../base/task";
import { type Core, coreOf } from "../../isa/cores/ids";
import type { Host } from "./host/host";
import { quotePath } from "./host/shell";

export interface Facts {
  system: string;
  architecture: string;
  kernel: string;
  /** `ID` in /etc/os-release. */
  distribution: string;
  /** The first of apt, dnf, yum and zypper that it has. */
  packageManager?: string;
  /** On Arm, each kind of core, by its id. */
  cores: (Core & { midr: string })[];
  cpuModel?: string;
  /** On EC2, such as `c7g.metal`. */
  instanceType?: string;
  isRoot: boolean;
  paranoidLevel?: number;
  /** The kernel lowers this by itself when interrupts are slow, and refuses any frequency above it. */
  maxFrequency?: number;
  /** `command` is a full path, so no folder or PATH of a workload affects it. `said` is its version, or else why it did not run. */
  perf: { command: string; works: boolean; said: string };
  /** The kernel's event sources. */
  devices: string[];
  spe: {
    device?: string;
    minInterval?: number;
    isDescribed: boolean;
    isDriverLoaded: boolean;
    isModuleInstalled: boolean;
  };
  hasKpti: boolean;
  /** The codes of the events that an Arm PMU says it has. Only the architecture's common events can be among them. */
  armEvents: number[];
  /** Where tracefs is mounted, if it is. */
  tracefs?: string;
  /** In the temporary folder. */
  freeBytes?: number;
}

function script(perf: string): string {
  return `
line() { read -r value < "$2"; [ -z "$value" ] || report "$1" "$value"; value=; } 2>/dev/null
line system /proc/sys/kernel/ostype
line kernel /proc/sys/kernel/osrelease
# dash reads a byte at a time, and the kernel ends a numeric setting after the first read.
report paranoid "$(cat /proc/sys/kernel/perf_event_paranoid)"
report maxFrequency "$(cat /proc/sys/kernel/perf_event_max_sample_rate)"
line vendor /sys/class/dmi/id/sys_vendor
line product /sys/class/dmi/id/product_name
line meltdown /sys/devices/system/cpu/vulnerabilities/meltdown
line cmdline /proc/cmdline
for file in /sys/devices/system/cpu/cpu[0-9]*/regs/identification/midr_el1; do line midr "$file"; done
for device in /sys/bus/event_source/devices/*; do report device "\${device##*/}"; done
for file in /sys/bus/event_source/devices/arm_spe*/caps/min_interval; do line minInterval "$file"; done
for file in /sys/bus/event_source/devices/armv[89]*/events/*; do line armEvent "$file"; done
while read -r source folder type rest; do [ "$type" = tracefs ] && report tracefs "$folder"; done < /proc/mounts
for device in /sys/bus/platform/devices/*spe[-_]*; do [ -e "$device" ] && report speDescribed; done
[ -d /sys/bus/platform/drivers/arm_spe_pmu ] && report speDriver
{
  for file in /lib/modules/"$(uname -r)"/kernel/drivers/perf/arm_spe_pmu.ko*; do [ -e "$file" ] && report speModule; done
  report architecture "$(uname -m)"
  report user "$(id -u)"
  report distribution "$(. /etc/os-release && echo "$ID")"
  for manager in apt dnf yum zypper; do command -v $manager >/dev/null && report packageManager $manager; done
  while IFS=: read -r key value; do case $key in "model name"*) report model "$value"; break ;; esac; done < /proc/cpuinfo
  df -Pk "\${TMPDIR:-/tmp}" | while read -r row; do report disk "$row"; done
} 2>/dev/null
perf=$(command -v ${quotePath(perf)}) && case $perf in /*) report perfPath "$perf" ;; *) report perfPath "$PWD/$perf" ;; esac
set -f
said=$(${quotePath(perf)} --version 2>&1) && report perfWorks
report perf "$(echo $said)"`;
}

export async function gatherFacts(host: Host, perf: string, signal?: AbortSignal): Promise<Facts> {
  const reports = groupBy((await host.ask(script(perf), signal)).reports, ({ name }) => name);
  const all = (name: string): string[] => (reports.get(name) ?? []).map(({ value }) => value.trim());
  const text = (name: string): string => all(name).at(-1) ?? "";
  const number = (value: string | undefined): number | undefined =>
    value && !Number.isNaN(Number(value)) ? Number(value) : undefined;
  const freeKibibytes = number(/(\d+) +\d+% /.exec(text("disk"))?.[1]);
  return {
    system: text("system"),
    architecture: text("architecture"),
    kernel: text("kernel"),
    distribution: text("distribution"),
    packageManager: all("packageManager").at(0),
    cores: [...new Set(all("midr"))].map((midr) => ({ ...coreOf(Number(midr)), midr })),
    cpuModel: text("model") || undefined,
    instanceType: text("vendor") === "Amazon EC2" ? text("product") : undefined,
    isRoot: text("user") === "0",
    paranoidLevel: number(text("paranoid")),
    maxFrequency: number(text("maxFrequency")),
    perf: { command: text("perfPath") || perf, works: reports.has("perfWorks"), said: text("perf") },
    devices: all("device"),
    spe: {
      device: all("device").find((name) => name.startsWith("arm_spe")),
      minInterval: number(all("minInterval").at(0)),
      isDescribed: reports.has("speDescribed"),
      isDriverLoaded: reports.has("speDriver"),
      isModuleInstalled: reports.has("speModule"),
    },
    // The kernel only admits to it on a core that needs it, but it can be forced on any.
    hasKpti: text("meltdown").includes("PTI") || /(^| )kpti=(1|on|y)/.test(text("cmdline")),
    armEvents: all("armEvent").flatMap((terms) => number(/^event=(\w+)$/.exec(terms)?.[1]) ?? []),
    tracefs: all("tracefs").at(0),
    freeBytes: freeKibibytes === undefined ? undefined : freeKibibytes * 1024,
  };
}

/** The host's architecture, unless a program that is built for this machine runs there. */
export async function foreignArchitectureOf(host: Host, { signal }: Task): Promise<string | undefined> {
  const architecture = (await host.ask('report architecture "$(uname -m)"', signal)).reports.at(0)?.value;
  return process.platform === "linux" && architecture === os.machine() ? undefined : architecture;
}
