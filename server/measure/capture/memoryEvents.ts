// The events that give data addresses on x86, as `perf c2c record` takes them, and why a host may have none.

import type { Facts } from "./facts";
import { type Obstacle, pmuObstacle, speObstacle } from "./obstacles";

interface MemoryEvents {
  description: string;
  events: string[];
}

/** Loads that are quicker than this many cycles hit the core's own caches, so no other core had the line. */
const DEFAULT_LOAD_LATENCY = 30;
/** Intel's PMU, and those of a hybrid CPU's two kinds of core. */
const CORE_PMUS = ["cpu", "cpu_core", "cpu_atom"];
const IBS_PMU = "ibs_op";

/** The ways to try, best first. Only a trial tells which of them the CPU and the kernel take. */
export function memoryEventChoices({ architecture, devices }: Facts, minLatency = 0): MemoryEvents[] {
  if (architecture !== "x86_64") return [];
  if (devices.includes(IBS_PMU)) {
    // Most IBS hardware cannot leave out the kernel. Newer kernels do it in software, and else it takes privilege.
    const events = [`${IBS_PMU}/swfilt=1/u`, `${IBS_PMU}//u`, `${IBS_PMU}//`];
    return events.map((event) => ({ description: "loads and stores with AMD IBS", events: [event] }));
  }
  const pmus = CORE_PMUS.filter((pmu) => devices.includes(pmu));
  return (pmus.length > 0 ? [true, false] : []).map((needsLeader) => ({
    description: "loads and stores with Intel PEBS",
    events: pmus.flatMap((pmu) => pebsEvents(pmu, minLatency || DEFAULT_LOAD_LATENCY, needsLeader)),
  }));
}

/**
 * From Sapphire Rapids and Alder Lake on, the large cores sample loads only in a group that a helper event leads.
 * `pp` fails where there is no PEBS. `P` would go on without it, and give no addresses.
 */
function pebsEvents(pmu: string, latency: number, needsLeader: boolean): string[] {
  const loads = `${pmu}/mem-loads,ldlat=${latency}/ppu`;
  const isLed = needsLeader && pmu !== "cpu_atom";
  return [isLed ? `{${pmu}/mem-loads-aux/u,${loads}}` : loads, `${pmu}/mem-stores/ppu`];
}

/** `failure` is why the last trial failed, if there was anything to try. */
export function sharingObstacle(facts: Facts, failure?: Obstacle): Obstacle {
  if (failure?.code === "paranoid" || failure?.code === "locked-memory") return failure;
  const { cause, fix } = whyNoAddresses(facts);
  return {
    code: "no-data-addresses",
    cause: `Finding shared cache lines takes data addresses, from Arm SPE, Intel PEBS or AMD IBS. ${cause}`,
    fix,
  };
}

function whyNoAddresses(facts: Facts): Omit<Obstacle, "code"> {
  const { architecture, devices, cpuModel = "" } = facts;
  if (architecture === "aarch64") return speObstacle(facts);
  const fix = "Use a physical machine or a metal instance.";
  if (architecture !== "x86_64")
    return { cause: `This ${architecture} machine has none of them.`, fix: "Use an arm64 or x86-64 server." };
  if (devices.includes(IBS_PMU)) {
    return {
      cause: "The kernel refused to sample one program with IBS.",
      fix: `That takes Linux 6.2 or later, and on most kernels root (--sudo, or a target's "sudo").`,
    };
  }
  if (!CORE_PMUS.some((pmu) => devices.includes(pmu))) return { cause: pmuObstacle(facts).cause, fix };
  const feature = cpuModel.includes("AMD") ? "IBS" : "PEBS for loads and stores";
  return { cause: `The kernel offers no ${feature}, which most virtual machines hide.`, fix };
}
