// What limits a program, or one of its functions: the way in to this folder. docs/methods.md has the method.

import { blamesNothing } from "../../analysis/limits/region";
import { hasEnough } from "../../api/counts";
import type { Answer, Cause, Explanation, Range } from "../../api/explain";
import { sumBy } from "../../base/collections";
import { UserError } from "../../base/errors";
import { costEventOf } from "../../profile/events";
import type { ProfiledFunction } from "../../profile/module";
import type { Profile } from "../../profile/profile";
import type { Analyze } from "../open/analyses";
import type { OpenProfile } from "../open/openProfile";
import { type Candidate, LEAST_SHARE } from "./candidate";
import { chargesOf } from "./charges";
import { hotFunctionsOf } from "./hotFunctions";
import { libraryCandidates } from "./libraries";
import { merged, needsAvx2 } from "./merging";
import { withOtherPrograms } from "./otherPrograms";
import { codeCandidates, inCallees } from "./ownCode";
import { placed } from "./places";
import { inRunTime } from "./runTime";
import { isOfLowTier, lowTierCandidates } from "./tiers";
import { unoptimisedBuild } from "./unoptimised";

const MAX_ANSWERS = 5;
/** For ranking, an answer with no estimate is taken to save this part of its time. */
const USUAL_SAVINGS: Partial<Record<Cause, number>> = { instructions: 0.3, unknown: 0.25 };
const USUAL_SAVING = 0.65;
/** After the first, an answer needs more of the time. To follow a smaller one was seldom seen to pay. */
const LEAST_LATER_SHARES = { withFault: 0.08, inKernel: 0.15, withNone: 0.12 };
/** A thread is busy from this part of the busiest one's samples on. */
const BUSY_THREAD_SHARE = 0.1;

/** With a `subject`, only its own time counts, and that of the libraries and small functions that it calls. */
export async function explanationOf(
  open: OpenProfile,
  analyze: Analyze,
  subject?: ProfiledFunction,
): Promise<Explanation> {
  const { profile } = open;
  const sampled = await sampledCandidates(profile, analyze, subject);
  const byProgram = subject ? sampled : withOtherPrograms(profile, sampled);
  const candidates = merged(inRunTime(profile, byProgram, subject === undefined));
  const whole = subject ? sumBy(candidates, ({ share }) => share) : 1;
  const ranked = candidates
    .filter(({ share }) => share > 0 && share >= LEAST_SHARE * whole)
    .sort((a, b) => savedBy(b) - savedBy(a))
    .filter((candidate, rank, all) => rank === 0 || isWorthAdding(candidate, all.slice(0, rank), whole))
    .slice(0, MAX_ANSWERS);
  const answers: Answer[] = [];
  const threads = busyThreadsOf(profile);
  const isOfLatency = costEventOf(profile) !== profile.mainEvent;
  for (const candidate of ranked) {
    const answer = { ...weighed(candidate, threads), ...(await placed(candidate, open, analyze)) };
    answers.push(
      isOfLatency && answer.function && answer.limit.cause !== "kernel" ? byLatency(answer) : answer,
    );
  }
  return { profile: open.info(profile.mainEvent), answers };
}

async function sampledCandidates(
  profile: Profile,
  analyze: Analyze,
  subject?: ProfiledFunction,
): Promise<Candidate[]> {
  const event = costEventOf(profile);
  if (event.kind !== "cycles" && event.kind !== "timer" && event === profile.mainEvent)
    throw new UserError(
      `The recording has no measure of time, only ${event.label}. Make one with "asmheat record", in the mode "auto".`,
    );
  if (!hasEnough(profile.total, event.index))
    return [{ limit: { cause: "unknown", reason: "fewSamples" }, certainty: "unsure", share: 1 }];
  const all = chargesOf(profile, event, subject);
  const chosen = subject ? all.filter(({ leaf, site }) => leaf === subject || site?.host === subject) : all;
  const charges = chosen.filter((charge) => !isOfLowTier(charge));
  const hot = await hotFunctionsOf(charges, analyze);
  const build = unoptimisedBuild(hot, charges);
  const outside = charges.filter(({ leaf }) => !build?.modules.has(leaf.module));
  const libraries = libraryCandidates(outside, hot);
  const found = [
    ...(build ? [build] : []),
    ...lowTierCandidates(chosen),
    ...libraries,
    ...codeCandidates(
      hot.filter((each) => !build?.modules.has(each.subject.module)),
      libraries,
      subject,
    ),
  ];
  return subject ? [...found, ...inCallees(all, found, subject)] : found;
}

/** Threads of other processes, such as the earlier steps of a script, share nothing with the busiest. */
function busyThreadsOf({ recording: { threads } }: Profile): number {
  const [busiest] = threads;
  return threads.filter(
    ({ pid, samples }) => pid === busiest.pid && samples >= BUSY_THREAD_SHARE * busiest.samples,
  ).length;
}

/** An answer that finds no fault is given once, for the code with the most time, and once for a function. */
function isWorthAdding({ limit, share, place }: Candidate, earlier: Candidate[], whole: number): boolean {
  if (limit.cause === "kernel") return share >= LEAST_LATER_SHARES.inKernel * whole;
  if (!blamesNothing(limit) || needsAvx2(limit)) return share >= LEAST_LATER_SHARES.withFault * whole;
  const isRepeat = earlier
    .filter((other) => blamesNothing(other.limit))
    .some((other) => other.limit.cause === limit.cause || (place && other.place?.host === place.host));
  return !isRepeat && share >= LEAST_LATER_SHARES.withNone * whole;
}

function savedBy({ share, saving, limit }: Candidate): number {
  if (saving) return (share * (saving.low + saving.high)) / 2;
  // Nothing but less work is known to help with many branches either.
  const isOfManyBranches = limit.cause === "branch" && limit.shape === "many";
  return share * (USUAL_SAVINGS[isOfManyBranches ? "instructions" : limit.cause] ?? USUAL_SAVING);
}

/** Among several threads, a lesser part of the CPU time may not be what the program waits for, and so has no gain. */
function weighed({ limit, certainty, share, saving, pace, parts }: Candidate, threads: number): Answer {
  const gain = saving && (share > 1 / 2 || threads <= 1) ? gainOf(share, saving) : undefined;
  return { limit, certainty, share: Math.min(1, share), language: "c", gain, pace, parts, threads };
}

/** Latencies overlap, so a share of them is not one of time, and says nothing of a gain. */
function byLatency(answer: Answer): Answer {
  const certainty = answer.certainty === "measured" ? "likely" : "unsure";
  return { ...answer, certainty, gain: undefined, isOfLatency: true };
}

/** This is Amdahl's law. */
function gainOf(share: number, { low, high }: Range): Range {
  const speedUp = (saving: number): number => 1 / (1 - Math.min(1, share) * saving);
  return { low: speedUp(low), high: speedUp(high) };
}
