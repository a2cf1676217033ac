// What limits a program, or one of its functions: the way in to this folder. docs/explain.md has the method.

import { blamesNothing } from "../../analysis/limits/region";
import { hasEnough } from "../../api/counts";
import type { Answer, Cause, Explanation, Range } from "../../api/explain";
import { sumBy } from "../../base/collections";
import { UserError } from "../../base/errors";
import type { ProfiledFunction } from "../../profile/module";
import type { Profile } from "../../profile/profile";
import type { Analyze } from "../open/analyses";
import type { OpenProfile } from "../open/openProfile";
import { type Candidate, LEAST_SHARE } from "./candidate";
import { chargesOf } from "./charges";
import { hotFunctionsOf } from "./hotFunctions";
import { libraryCandidates } from "./libraries";
import { merged } from "./merging";
import { withOtherPrograms } from "./otherPrograms";
import { codeCandidates } from "./ownCode";
import { placed } from "./places";
import { inRunTime } from "./runTime";
import { unoptimisedBuild } from "./unoptimised";

const MAX_ANSWERS = 5;
/** For ranking, an answer with no estimate is taken to save this part of its time. */
const USUAL_SAVINGS: Partial<Record<Cause, number>> = { instructions: 0.3, unknown: 0.25 };
const USUAL_SAVING = 0.65;
const LEAST_VAGUE_SHARE = 0.1;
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
    .filter((candidate, rank) => rank === 0 || isWorthAdding(candidate, whole))
    .slice(0, MAX_ANSWERS);
  const answers: Answer[] = [];
  const threads = busyThreadsOf(profile);
  for (const candidate of ranked)
    answers.push({ ...weighed(candidate, threads), ...(await placed(candidate, open, analyze)) });
  return { profile: open.info(profile.mainEvent), answers };
}

async function sampledCandidates(
  profile: Profile,
  analyze: Analyze,
  subject?: ProfiledFunction,
): Promise<Candidate[]> {
  const { mainEvent, total } = profile;
  if (mainEvent.kind !== "cycles" && mainEvent.kind !== "timer")
    throw new UserError(
      `The recording has no measure of time, only ${mainEvent.label}. Make one with "asmheat record", in the mode "auto".`,
    );
  if (!hasEnough(total, mainEvent.index))
    return [{ limit: { cause: "unknown", reason: "fewSamples" }, certainty: "unsure", share: 1 }];
  const all = chargesOf(profile, mainEvent, subject);
  const charges = subject ? all.filter(({ leaf, site }) => leaf === subject || site?.host === subject) : all;
  const hot = await hotFunctionsOf(charges, analyze);
  const build = unoptimisedBuild(hot, charges);
  const outside = charges.filter(({ leaf }) => !build?.modules.has(leaf.module));
  return [
    ...(build ? [build] : []),
    ...libraryCandidates(outside, hot),
    ...codeCandidates(
      hot.filter((each) => !build?.modules.has(each.subject.module)),
      subject,
    ),
  ];
}

/** Threads of other processes, such as the earlier steps of a script, share nothing with the busiest. */
function busyThreadsOf({ recording: { threads } }: Profile): number {
  const [busiest] = threads;
  return threads.filter(
    ({ pid, samples }) => pid === busiest.pid && samples >= BUSY_THREAD_SHARE * busiest.samples,
  ).length;
}

/** A sum of small parts gives no place to work on, and an answer that finds little must be about much of the time. */
function isWorthAdding({ limit, certainty, share, parts }: Candidate, whole: number): boolean {
  const findsLittle = blamesNothing(limit) && certainty === "unsure";
  return (parts?.[0].share ?? share) >= (findsLittle ? LEAST_VAGUE_SHARE : LEAST_SHARE) * whole;
}

function savedBy({ share, saving, limit }: Candidate): number {
  return share * (saving ? (saving.low + saving.high) / 2 : (USUAL_SAVINGS[limit.cause] ?? USUAL_SAVING));
}

/** Among several threads, a lesser part of the CPU time may not be what the program waits for, and so has no gain. */
function weighed({ limit, certainty, share, saving, pace, parts }: Candidate, threads: number): Answer {
  const gain = saving && (share > 1 / 2 || threads <= 1) ? gainOf(share, saving) : undefined;
  return { limit, certainty, share: Math.min(1, share), language: "c", gain, pace, parts, threads };
}

/** This is Amdahl's law. */
function gainOf(share: number, { low, high }: Range): Range {
  const speedUp = (saving: number): number => 1 / (1 - Math.min(1, share) * saving);
  return { low: speedUp(low), high: speedUp(high) };
}
