// What a host can record, and how to get the rest.

import type { Checkup, CheckupItem } from "../../api/measuring";
import { formatSize, printable } from "../../base/text";
import { type Facts, gatherFacts } from "./facts";
import type { Host } from "./host/host";
import { type Obstacle, perfObstacle, pmuObstacle, speObstacle } from "./obstacles";
import { type Plan, Planner } from "./plan";

const EVENTS = ["cycles", "instructions", "cache-references", "cache-misses", "branches", "branch-misses"];
/** The Arm architecture allows 31, and a cycle counter. */
const MAX_COUNTERS = 32;

export async function checkHost(host: Host, perf = "perf", signal?: AbortSignal): Promise<Checkup> {
  return checkupOf(host, await gatherFacts(host, perf, signal), signal);
}

export async function checkupOf(host: Host, facts: Facts, signal?: AbortSignal): Promise<Checkup> {
  const planner = new Planner(host, facts, signal);
  const best = await planner.plan({});
  const canRecord = "args" in best;
  const events = canRecord ? await planner.trials.countable(EVENTS) : [];
  const counters = events.length > 0 ? await countCounters(planner, events) : null;
  const spe = await speItem(facts, planner, best);
  const noPerf = perfObstacle(facts);
  const items: CheckupItem[] = [
    item("Core", coreText(facts)),
    item("Kernel", `${facts.system} ${facts.kernel}, ${facts.architecture}`),
    noPerf ? item("perf", "missing", noPerf) : item("perf", facts.perf.said),
    item("Permissions", permissionText(facts), canRecord || noPerf ? undefined : best),
    ...(canRecord ? eventItems(facts, events, counters) : [item("Events", "unknown until perf can record")]),
    spe,
    item(
      "Free space",
      facts.freeBytes === undefined ? "unknown" : `${formatSize(facts.freeBytes)} for recordings`,
    ),
  ];
  return {
    host: host.name,
    core: facts.cores.at(0)?.name ?? facts.cpuModel ?? null,
    kernel: facts.kernel,
    perf: facts.perf.works ? facts.perf.said : null,
    events,
    counters,
    spe: spe.cause === undefined,
    mode: canRecord ? best.kind : null,
    summary: canRecord ? `Recording will sample ${best.description}.` : "Nothing can be recorded yet.",
    items,
    problems: items.flatMap(({ code, cause, fix }) => (code ? [{ code, message: `${cause} ${fix}` }] : [])),
  };
}

function item(topic: string, value: string, obstacle?: Obstacle): CheckupItem {
  return {
    topic,
    value: printable(value),
    ...(obstacle && { ...obstacle, cause: printable(obstacle.cause), fix: printable(obstacle.fix) }),
  };
}

function coreText({ cores, cpuModel = "unknown", instanceType }: Facts): string {
  const names = cores.map(
    ({ name, revision, midr }) => `${name} ${revision} (MIDR 0x${Number(midr).toString(16)})`,
  );
  return (names.join(", ") || cpuModel) + (instanceType ? `, on ${instanceType}` : "");
}

function permissionText({ isRoot, paranoidLevel }: Facts): string {
  return `${isRoot ? "root" : "not root"}, kernel.perf_event_paranoid is ${paranoidLevel ?? "unknown"}`;
}

function eventItems(facts: Facts, events: string[], counters: number | null): CheckupItem[] {
  if (events.length === 0) return [item("Events", "only the timer", pmuObstacle(facts))];
  const missing = EVENTS.filter((name) => !events.includes(name) && name !== "branches");
  const fix = facts.instanceType
    ? "The largest sizes and metal instances have the full set."
    : "A physical machine has the full set.";
  const gap =
    missing.length > 0
      ? { code: "events-missing", cause: `The PMU does not offer ${missing.join(", ")}.`, fix }
      : undefined;
  return [
    item("Events", events.join(", "), gap),
    item("Counters", counters ? `${counters} at once` : "unknown"),
  ];
}

/** A hypervisor may hide counters that the kernel's log lists. So find the largest group that counts. */
async function countCounters(planner: Planner, events: string[]): Promise<number | null> {
  // Cycles and instructions often have a counter of their own, which would be one too many.
  const event = events.findLast((name) => name !== "cycles") ?? "cycles";
  let [fits, tooMany] = [0, MAX_COUNTERS + 1];
  while (tooMany - fits > 1) {
    const size = Math.floor((fits + tooMany) / 2);
    const rows = await planner.trials.count(`{${Array<string>(size).fill(event).join(",")}}:u`);
    if (rows.filter((row) => /^\d/.test(row)).length >= size) fits = size;
    else tooMany = size;
  }
  return fits || null;
}

async function speItem(facts: Facts, planner: Planner, best: Plan | Obstacle): Promise<CheckupItem> {
  const { device, minInterval } = facts.spe;
  if (!device) return item("SPE", "not available", speObstacle(facts));
  const trial = "args" in best && best.kind === "spe" ? best : await planner.plan({ mode: "spe" });
  return "args" in trial
    ? item("SPE", `${device}, minimum period ${minInterval ?? "unknown"}`)
    : item("SPE", `${device}, but not usable`, trial);
}
