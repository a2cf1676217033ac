// The time of a run that its samples do not show. Samples are taken only on a CPU, and as a rule only in user code,
// so a program that sleeps or lives in the kernel would otherwise pass its small user part off as the whole.

import { lengthOf } from "../model/waits";
import { MAX_ACTIVITY_SECONDS, SLOT_SECONDS } from "../read/perf/activity";
import type { EventSetup } from "../read/perf/setup";
import type { Profile } from "./profile";
import { idleSpansOf } from "./waits";

/** In seconds. A part that is absent is too small to matter, or cannot be told. */
interface UnseenTime {
  /** On a CPU in the kernel, with no samples taken there. `of` is all CPU time. */
  kernel?: Part;
  /** At least this long, no thread was on a CPU. `of` is the wall time. */
  waiting?: Part;
  /** At least this long is one or the other, in a recording that has only the wall time. */
  either?: Part;
}

export interface Part {
  seconds: number;
  of: number;
}

/** The kernel splits CPU time by ticks of up to 10 ms, and starting a process takes a few. */
export const LEAST_SECONDS = 0.05;
const NOTABLE_KERNEL_SHARE = 0.2;
/** Higher, since any busy machine keeps a program waiting a little. */
const NOTABLE_WAITING_SHARE = 1 / 3;
/** Time with no samples is taken for sleep if the threads were seen asleep for this part of it. */
const MOSTLY_ASLEEP = 0.75;
/** With one of these, time with no samples may well have been spent in user code. */
const GAPS = ["lost-samples", "throttled", "truncated", "unfinished", "damaged-samples"];
/** A running thread must be sampled this often in a slot for an empty one to mean that none ran. */
const SAMPLES_PER_SLOT = 2;
/** The clock rate of a core which is saving power. */
const SLOWEST_CLOCK_HERTZ = 0.8e9;

export function unseenTimeOf(profile: Profile): UnseenTime {
  const { wall, user, system } = profile.outcome.time;
  const seesKernel = samplesKernel(profile);
  const active = activeSeconds(profile) ?? Infinity;
  const beyond = (busy: number): Part | undefined =>
    wall === null ? undefined : notable(wall - busy, wall, NOTABLE_WAITING_SHARE);
  if (user === null || system === null) {
    const rest = beyond(Math.min(active, sampledSeconds(profile) ?? Infinity));
    const idle = lengthOf(idleSpansOf(profile) ?? []);
    if (rest && idle >= MOSTLY_ASLEEP * rest.seconds)
      return { waiting: { ...rest, seconds: Math.min(idle, rest.seconds) } };
    return seesKernel ? { waiting: rest } : { either: rest };
  }
  const unsampled = seesKernel ? 0 : system;
  return {
    kernel: notable(unsampled, user + system, NOTABLE_KERNEL_SHARE),
    waiting: beyond(Math.min(user + system, active + unsampled)),
  };
}

export function samplesKernel(profile: Profile): boolean {
  return settingsOf(profile)?.excludesKernel === false;
}

function notable(seconds: number, of: number, leastShare: number): Part | undefined {
  return seconds >= Math.max(LEAST_SECONDS, leastShare * of) ? { seconds, of } : undefined;
}

function settingsOf({ recording, mainEvent }: Profile): EventSetup | undefined {
  return recording.setup?.events.at(mainEvent.parts?.[0] ?? mainEvent.index);
}

/** Whether all the time in user code was due to get samples. */
function samplesAllTime(profile: Profile): boolean {
  const { recording, mainEvent } = profile;
  const isOfTime = mainEvent.kind === "timer" || mainEvent.kind === "cycles";
  const hasGaps = recording.problems.some(({ code }) => GAPS.includes(code));
  return (
    isOfTime &&
    !hasGaps &&
    recording.setup?.isPartial === false &&
    settingsOf(profile)?.excludesUser === false
  );
}

/** The most CPU time that the samples can stand for. */
function sampledSeconds(profile: Profile): number | undefined {
  const { recording, mainEvent, total } = profile;
  const isNarrowed = recording.threads.some(({ isChosen }) => !isChosen);
  if (isNarrowed || !samplesAllTime(profile)) return undefined;
  if (mainEvent.kind === "timer") return total.periods[mainEvent.index] / 1e9;
  // Several events may have taken turns on too few counters.
  return profile.events.length === 1 ? total.periods[mainEvent.index] / SLOWEST_CLOCK_HERTZ : undefined;
}

function activeSeconds(profile: Profile): number | undefined {
  const isDense = (settingsOf(profile)?.frequency ?? 0) * SLOT_SECONDS >= SAMPLES_PER_SLOT;
  const fits = (profile.outcome.time.wall ?? 0) < MAX_ACTIVITY_SECONDS;
  return isDense && fits && samplesAllTime(profile) ? profile.recording.activeSeconds : undefined;
}
