// Samples show only part of a run. This puts their answers beside the time in the kernel and off the CPU.

import { sumBy } from "../../base/collections";
import type { Profile } from "../../profile/profile";
import { LEAST_SECONDS, samplesKernel, unseenTimeOf } from "../../profile/unseenTime";
import type { Candidate } from "./candidate";
import { kernelCandidate } from "./kernel";
import { NEARLY_ALL } from "./merging";
import { chiefWaitOf } from "./waits";

/** Less waiting than this part of the wall time is within what the clocks and the estimate of queueing can be off by. */
const LEAST_WAITING_SHARES = { knownLoad: 0.15, unknownLoad: 1 / 3 };
/** With this part of the samples in locks that block, the sleeps and the system calls are the locks' too. */
const TELLING_LOCK_SHARE = 0.25;

/** `sampled` have shares of the samples, and the result has shares of the run. With `isWhole`, it has the run's own answers too. */
export function inRunTime(profile: Profile, sampled: Candidate[], isWhole: boolean): Candidate[] {
  const { kernel, waiting, unknown } = unsampledShares(profile);
  const seen = 1 - kernel.share - waiting.share - unknown;
  const scale = <T extends { share: number }>(part: T): T => ({ ...part, share: part.share * seen });
  const scaled = sampled.map((candidate) => ({ ...scale(candidate), parts: candidate.parts?.map(scale) }));
  if (!isWhole) return scaled;
  const lock = sampled.findIndex(({ blocks, share }) => blocks && share >= TELLING_LOCK_SHARE);
  if (lock >= 0)
    return scaled.with(lock, {
      ...scaled[lock],
      certainty: "likely",
      share: scaled[lock].share + kernel.share + waiting.share,
    });
  const calls = scaled.filter(({ limit }) => limit.cause === "kernel");
  const inKernel = {
    share: kernel.share + seen * sampledKernelShare(profile),
    seconds: kernel.seconds || undefined,
  };
  return [
    ...scaled.filter((candidate) => !calls.includes(candidate)),
    kernelCandidate(profile, inKernel, calls),
    waitingCandidate(profile, waiting),
    { limit: { cause: "unknown", reason: "offTheSamples" }, certainty: "unsure", share: unknown },
  ];
}

function waitingCandidate(profile: Profile, { seconds, share }: Stretch): Candidate {
  const found = share > 0 ? chiefWaitOf(profile) : undefined;
  const { place, part = 1 } = found ?? {};
  const chief = found && {
    thread: found.thread,
    idleSeconds: found.idleSeconds,
    kind: found.kind,
    call: found.call,
    routine: found.routine,
  };
  return {
    limit: { cause: "waiting", seconds, chief, isDenied: profile.recording.waits?.isDenied },
    parts: place && part < NEARLY_ALL ? [{ name: place.host.title, share: part * share }] : undefined,
    certainty: profile.outcome.time.queueing ? "measured" : "likely",
    share,
    place,
  };
}

interface Stretch {
  seconds: number;
  share: number;
}

/** The run's time is its CPU time, plus the time in which no thread ran or was ready to. */
function unsampledShares(profile: Profile): { kernel: Stretch; waiting: Stretch; unknown: number } {
  const { wall, user, system, queueing } = profile.outcome.time;
  const { waiting: idle, either } = unseenTimeOf(profile);
  const isLoadKnown = queueing?.isSerial && wall !== null && user !== null && system !== null;
  const asleep = (isLoadKnown ? wall - user - system : (idle?.seconds ?? 0)) - (queueing?.seconds ?? 0);
  const least = LEAST_WAITING_SHARES[isLoadKnown ? "knownLoad" : "unknownLoad"] * (wall ?? Infinity);
  const waiting = asleep >= Math.max(least, LEAST_SECONDS) ? asleep : 0;
  const kernel = samplesKernel(profile) ? 0 : (system ?? 0);
  const whole = user === null || system === null ? wall : user + system + waiting;
  const stretch = (seconds: number): Stretch => ({ seconds, share: whole ? seconds / whole : 0 });
  return {
    kernel: stretch(kernel),
    waiting: stretch(waiting),
    unknown: either ? either.seconds / either.of : 0,
  };
}

function sampledKernelShare({ modules, total, mainEvent }: Profile): number {
  if (!total.hasEnough(mainEvent.index)) return 0;
  const kernel = modules.filter(({ recorded }) => recorded.kind === "kernel");
  return sumBy(kernel, ({ cost }) => cost.shareOf(total, mainEvent.index));
}
