// Works out what a recording's registers show of its hottest functions, while they are still at hand.

import type { Code } from "../../analysis/code";
import { footprintsOf } from "../../analysis/registers/footprints";
import { type LoopReading, readLoops } from "../../analysis/registers/loops";
import { groupBy } from "../../base/collections";
import type { CacheSizes, Footprint, MeasuredLoop, RegisterFindings } from "../../model/registerFindings";
import type { Profile } from "../../profile/profile";
import type { RegisterSample } from "../../read/perf/rewrite/registers";
import { type SampledStack, StackPlacer } from "./sampledStacks";
import { walkedTripsOf, type WalkedLoop } from "./walks/walkedTrips";

/** With this many in each function, all still fit in the recording's note. */
const MAX_ACCESSES = 1000;
/** More samples would take time, and change a loop's figures by only a few percent. */
const MAX_LOOP_SAMPLES = 1200;
/** No core runs a loop this fast or this long, so such a figure came from something that is no counter. */
const [LEAST_CYCLES, MOST_TRIPS] = [0.4, 2 ** 40];

export interface HostSpeed {
  caches?: CacheSizes;
  /** It is asked only if a loop's time was measured, and cycles were not counted. */
  clockRate?: () => Promise<number | undefined>;
}

export async function registerFindingsOf(
  profile: Profile,
  samples: RegisterSample[],
  { caches, clockRate }: HostSpeed,
  walks: WalkedLoop[],
): Promise<RegisterFindings> {
  const placer = new StackPlacer(profile);
  const stacks = await placer.place(samples);
  const interval = Math.ceil(stacks.length / MAX_LOOP_SAMPLES);
  const threads = byThread(stacks, placer).map((own) => own.filter((_, index) => index % interval === 0));
  await placer.addCallers(threads.flat());
  const readings = readLoops(
    threads.map((own) => own.map(({ sample, activations }) => ({ time: sample.time, activations }))),
    placer.returns,
    walkedTripsOf(stacks, placer.returns, walks),
  );
  const needsClock =
    profile.mainEvent.kind === "timer" && readings.some(({ samplesPerIteration }) => samplesPerIteration);
  const hertz = needsClock ? await clockRate?.() : undefined;
  const cyclesPerSample = (cyclesOfRun(profile, hertz) * interval) / stacks.length;
  const functions = [...placer.codes].map(([{ module }, code]) => ({
    module: module.recorded.path,
    buildId: module.recorded.buildId,
    accesses: accessesIn(code, stacks),
    loops: readings
      .filter(({ loop }) => loop.first.code === code)
      .flatMap((reading) => measuredLoop(reading, cyclesPerSample)),
  }));
  return { caches, hertz, functions };
}

function accessesIn(code: Code, stacks: SampledStack[]): Footprint[] {
  const own = stacks.filter(({ activations }) => activations.at(0)?.op.code === code);
  return footprintsOf(
    code,
    own.map(({ sample, activations }) => ({ ...sample, op: activations[0].op })),
  ).slice(0, MAX_ACCESSES);
}

/** Each is in time order. A goroutine moves between threads with its counters, so it is known by the register that holds it. */
function byThread(stacks: SampledStack[], { codes }: StackPlacer): SampledStack[][] {
  const goModules = [...codes.keys()].flatMap(({ module }) =>
    module.binary?.isGo ? module.recorded.index : [],
  );
  const threadOf = ({ sample: { pid, tid, module, registers } }: SampledStack): string =>
    goModules.includes(module) ? `${pid} ${registers("r14") ?? registers("x28")}` : String(tid);
  return [
    ...groupBy(
      stacks.toSorted((a, b) => a.sample.time - b.sample.time),
      threadOf,
    ).values(),
  ];
}

/** NaN if the recording has no measure of them. */
function cyclesOfRun({ total, mainEvent: { kind, index } }: Profile, hertz = NaN): number {
  return total.periods[index] * (kind === "cycles" ? 1 : hertz / 1e9);
}

function measuredLoop(
  { loop, trips, samplesPerIteration = NaN }: LoopReading,
  cyclesPerSample: number,
): MeasuredLoop[] {
  const cycles = samplesPerIteration * cyclesPerSample || undefined;
  if ((cycles ?? Infinity) < LEAST_CYCLES || (trips ?? 0) > MOST_TRIPS) return [];
  return (trips ?? cycles) ? [{ address: loop.header.first.address, trips, cycles }] : [];
}
