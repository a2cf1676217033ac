// What every screen says before any share: that the run was cut short, that much of its time is in no sample, or
// that the samples are too few.

import { ENOUGH_SAMPLES } from "../api/counts";
import type { ProfileEvent } from "../api/event";
import type { Ending, RunTime } from "../api/outcome";
import type { Headline } from "../api/profile";
import { timesText } from "../api/runText";
import { countOf, formatShare } from "../base/text";
import type { Profile } from "./profile";
import { syntheticHeadline } from "./synthetic";
import { type Part, samplesKernel, unseenTimeOf } from "./unseenTime";

const STOPPED_BY = {
  user: "by hand",
  duration: "at its time limit",
  "size-cap": "at the recording's size cap",
  "lost-link": "when the connection was lost",
};

export function headlinesOf(profile: Profile, event = profile.mainEvent): Headline[] {
  if (!profile.isRecorded) return [];
  const all = [
    syntheticHeadline(profile.recording),
    endingHeadline(profile.outcome.ending),
    timeHeadline(profile),
    tooFewSamples(profile, event),
  ];
  return all.filter((headline) => headline !== undefined);
}

/** A recording with no samples at all has a problem of its own. */
export function tooFewSamples({ total }: Profile, event: ProfileEvent): Headline | undefined {
  if (total.sampleCount === 0 || total.hasEnough(event.index)) return undefined;
  const count = `${countOf(total.samples[event.index], "sample")} of ${event.label}`;
  const message =
    `Too few samples to tell what is hot: ${count}, and shares take ${ENOUGH_SAMPLES}. ` +
    "Give the program more work, such as a larger input or a loop around the code, for a second of CPU time. " +
    "Or sample more often (--frequency, or the asmheat.frequency setting).";
  return { code: "too-few-samples", brief: "Too few samples to tell what is hot", message };
}

function endingHeadline(ending: Ending | undefined): Headline | undefined {
  if (ending?.kind === "killed") {
    const brief = `The program crashed or was killed (${ending.signal})`;
    const message = `${brief}. The profile covers the run up to there. Check its output, or run it in a debugger.`;
    return { code: "program-crashed", brief, message };
  }
  if (ending?.kind === "exited" && ending.status !== 0) {
    const brief = `The program exited with status ${ending.status}`;
    const message = `${brief}, so the profile may not show its normal work. Check its output, arguments and working folder.`;
    return { code: "program-failed", brief, message };
  }
  if (ending?.kind !== "stopped") return undefined;
  const brief = `The run was stopped ${STOPPED_BY[ending.by]}`;
  const isFull = ending.by === "size-cap";
  const advice = isFull
    ? " Sample less often, or raise the cap (--max-size, or the asmheat.maxRecordingSize setting)."
    : "";
  const message = `${brief}, so the profile covers only its start.${advice}`;
  return { code: isFull ? "size-cap" : "program-stopped", brief, message };
}

function timeHeadline(profile: Profile): Headline | undefined {
  const { kernel, waiting, either } = unseenTimeOf(profile);
  const { time, ending } = profile.outcome;
  const isAttached = ending?.kind === "attached" || profile.recording.setup?.isAttached === true;
  const whole = profile.recording.seconds ? "this stretch" : isAttached ? "the time watched" : "the run";
  const parts = [
    waiting && {
      claim: `At least ${shareText(waiting)} of ${whole} was spent off the CPU`,
      advice: waitingAdvice(waiting, time, profile.recording.waits !== undefined),
    },
    kernel && {
      claim: `${shareText(kernel)} of the CPU time was spent in the kernel`,
      advice:
        "Look for many small system calls (strace -f -c), and for page faults on fresh memory (asmheat stat).",
    },
    either && {
      claim: `At least ${shareText(either)} of ${whole} was spent in the kernel or off the CPU`,
      advice: `This recording cannot tell which.${ending ? "" : ' One made by "asmheat record" can.'}`,
    },
  ].filter((part) => part !== undefined);
  if (parts.length === 0) return undefined;
  const brief = parts.map(({ claim }) => claim).join(", and ");
  const covered = samplesKernel(profile) ? "time on the CPU" : "time in user code";
  const message = [
    `Time: ${timesText(time)}.`,
    `${brief}.`,
    `Samples and shares cover only the ${covered}.`,
    ...parts.map(({ advice }) => advice),
  ].join(" ");
  return { code: "time-not-shown", brief, message };
}

function waitingAdvice({ seconds }: Part, { queueing }: RunTime, isWatched: boolean): string {
  if (queueing?.isSerial && queueing.seconds > seconds / 2)
    return "It mostly waited for a free CPU: record when the machine has less other load.";
  return isWatched
    ? 'The overview and "asmheat timeline" show where its threads slept.'
    : "Look for sleeps, locks and waits for input or output (strace -f -c -w), or for other load on the machine.";
}

/** Rounded down, so that a run with any user time never reads as having none. */
function shareText({ seconds, of }: Part): string {
  return formatShare(Math.floor((100 * seconds) / of) / 100, 0);
}
