// Reads a recording again for when its samples were taken. Memory follows threads, functions and slices, and not samples.

import { ENOUGH_SAMPLES } from "../../api/counts";
import type { Lane, Timeline } from "../../api/timeline";
import type { FileOffset } from "../../base/address";
import { getOrCreate, sumBy } from "../../base/collections";
import type { Task } from "../../base/task";
import { lengthOf, overlapOf, type Spans } from "../../model/waits";
import type { ProfiledFunction } from "../../profile/module";
import type { Profile } from "../../profile/profile";
import { Rereader } from "../../read/perf/rereader";
import type { SampleSink } from "../../read/perf/samples";
import type { Thread } from "../../read/perf/threads";
import { modulesByIndex } from "../memory/reading";
import type { OpenProfile } from "../open/openProfile";

const MAX_SLICES = 120;
/** A slice with fewer samples would mostly show chance. */
const LEAST_SLICE_SECONDS = 0.004;
const MAX_THREAD_LANES = 8;
const MAX_FUNCTIONS = 7;
const LEAST_SHOWN_SHARE = 0.005;
const NANOSECONDS = 1e9;

type Costs = Map<ProfiledFunction, Float64Array>;

/** Undefined if the samples have no times, or are too few and no thread slept. */
export async function timelineOf(
  { profile, handles }: OpenProfile,
  task: Task,
): Promise<Timeline | undefined> {
  const { recording, runtime } = profile;
  const threads = laneThreads(profile);
  return Rereader.use({ recording, generated: runtime?.jit }, task, async (reader) => {
    const span = await reader.span();
    if (!span) return undefined;
    const seconds = (span.end - span.start) / NANOSECONDS;
    const slices = Math.max(1, Math.min(MAX_SLICES, Math.floor(seconds / LEAST_SLICE_SECONDS)));
    const [all, byThread] = [
      new Map() as Costs,
      new Map(threads.map(({ tid }) => [tid, new Map() as Costs])),
    ];
    const newRow = (): Float64Array => new Float64Array(slices);
    let samples = 0;
    await reader.readInto(
      "Reading times",
      sinkFor(profile, (subject, cost, time, { tid }) => {
        const slice = Math.floor((slices * (time - span.start)) / (span.end - span.start));
        if (!(slice >= 0 && slice < slices)) return;
        samples++;
        getOrCreate(all, subject, newRow)[slice] += cost;
        const own = byThread.get(tid);
        if (own) getOrCreate(own, subject, newRow)[slice] += cost;
      }),
    );
    // A handful of samples shows nothing of when things ran.
    if (samples < ENOUGH_SAMPLES) for (const costs of [all, ...byThread.values()]) costs.clear();
    if (all.size === 0 && !recording.waits?.idle.length) return undefined;
    const shown = leadersOf(all);
    const laneOf = (costs: Costs, asleep: Spans | undefined): Lane => ({
      costs: rowsOf(costs, shown, slices),
      asleep: asleep && bySlice(asleep, seconds, slices),
    });
    const sleepOf = (tid: number): Spans | undefined =>
      recording.waits?.sites
        .flatMap((site) => (site.tid === tid ? site.spans : []))
        .sort(([a], [b]) => a - b);
    const lanes = threads.map(({ pid, tid, name }) => ({
      thread: { pid, tid, name },
      ...laneOf(byThread.get(tid) ?? all, sleepOf(tid)),
    }));
    const functions = shown.map((subject) => handles.ref(subject));
    return {
      seconds,
      chosen: recording.seconds,
      functions,
      lanes: [laneOf(all, recording.waits?.idle), ...lanes],
    };
  });
}

/** None for a program with one thread. */
function laneThreads({ recording: { threads } }: Profile): Thread[] {
  const samplesOf = ({ samples, samplesOutside }: Thread): number => samples + samplesOutside;
  const busiest = threads.toSorted((a, b) => samplesOf(b) - samplesOf(a)).slice(0, MAX_THREAD_LANES);
  return threads.length > 1 ? busiest.sort((a, b) => a.tid - b.tid) : [];
}

function sinkFor(
  profile: Profile,
  add: (subject: ProfiledFunction, cost: number, time: number, thread: Thread) => void,
): SampleSink {
  const { index, parts = [index], kind } = profile.mainEvent;
  const [modules, known] = [
    modulesByIndex(profile),
    new Map<number, Map<FileOffset, ProfiledFunction | undefined>>(),
  ];
  const addAt = (
    moduleIndex: number,
    offset: FileOffset,
    cost: number,
    time: number,
    thread: Thread,
  ): void => {
    const places = getOrCreate(known, moduleIndex, () => new Map<FileOffset, ProfiledFunction | undefined>());
    const subject =
      places.get(offset) ?? getOrCreate(places, offset, () => functionAt(modules.get(moduleIndex), offset));
    if (subject) add(subject, cost, time, thread);
  };
  return {
    add: () => undefined,
    addTimed: (event, module, offset, period, time, thread) =>
      void (parts.includes(event) && addAt(module, offset, period, time, thread)),
    addSpe:
      kind === "spe"
        ? (module, offset, record, thread) => addAt(module, offset, 1, record.time, thread)
        : undefined,
  };
}

function functionAt(
  module: Profile["modules"][number] | undefined,
  offset: FileOffset,
): ProfiledFunction | undefined {
  const address = module?.binary?.addressOf(offset);
  return module?.functionOf(address === undefined ? undefined : module.binary?.routineAt(address));
}

/** A function is weighed by its part of each slice, so that one which fills a short phase counts as much as it is seen. */
function leadersOf(costs: Costs): ProfiledFunction[] {
  const rows = [...costs.values()];
  const totals = rows.at(0)?.map((_, slice) => sumBy(rows, (row) => row[slice])) ?? [];
  const weighed = [...costs].map(([subject, row]) => ({
    subject,
    weight: sumBy(row.keys(), (slice) => (row[slice] / totals[slice]) ** 2 || 0),
  }));
  const leaders = weighed
    .sort((a, b) => b.weight - a.weight)
    .slice(0, MAX_FUNCTIONS)
    .map(({ subject }) => subject);
  const totalOf = (subject: ProfiledFunction): number => sumBy(costs.get(subject) ?? [], Number);
  const whole = sumBy(totals, Number);
  return leaders
    .filter((subject) => totalOf(subject) >= LEAST_SHOWN_SHARE * whole)
    .sort((a, b) => totalOf(b) - totalOf(a));
}

function rowsOf(costs: Costs, shown: ProfiledFunction[], slices: number): number[][] {
  const rows = Array.from({ length: shown.length + 1 }, () => Array<number>(slices).fill(0));
  for (const [subject, own] of costs) {
    const row = rows.at(shown.indexOf(subject)) ?? [];
    own.forEach((cost, slice) => (row[slice] += cost));
  }
  return rows;
}

function bySlice(spans: Spans, seconds: number, slices: number): number[] {
  const width = seconds / slices;
  return Array.from(
    { length: slices },
    (_, slice) => lengthOf(overlapOf(spans, [[slice * width, (slice + 1) * width]])) / width,
  );
}
