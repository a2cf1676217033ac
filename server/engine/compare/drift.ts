// How much two runs of the same work may differ. One run a side cannot measure that, so it is judged from what
// is known not to have changed.

import { both, isSignificant, type Noise } from "../../api/comparison";
import { DEFAULT_ALLOWANCE } from "../../api/constants";
import { bareInstructions } from "../../profile/annotation";
import type { ProfiledFunction } from "../../profile/module";
import { isSameCode } from "./code";
import { compareFunctions, type PairedFunction, hotRows } from "./functions";
import type { Measure } from "./measure";
import type { Tolerance } from "./noise";
import { isSameLaunch, isSameWork } from "./sameness";
import { hasRepeats, type Sides } from "./sides";
import { statistics } from "../../base/statistics";
import { compareTimes, wasBusy, wasOverloaded } from "./times";

/** Single runs of one program were measured to differ by about this much in CPU time, on a shared machine. */
const SAME_WORK_DOUBT = 0.5;
/** A cost that has doubled is reported, however busy the machine looks. */
const MAX_DOUBT = 1;
/** Unchanged functions needed to estimate noise. */
const MIN_WITNESSES = 3;
const MIN_WITNESS_SAMPLES = 100;
/** Turns a median absolute deviation into a standard one. */
const MAD_TO_DEVIATION = 1.4826;
/** A handful of witnesses give a rough figure, and a busy machine's effects have long tails. */
const DEVIATIONS = 4;

export interface Drift extends Noise {
  /** The hot functions whose code differs. Known only on a busy machine. */
  changed: Set<ProfiledFunction>;
}

export async function driftOf(sides: Sides, measure: Measure, given: number | undefined): Promise<Drift> {
  if (given !== undefined) return even("given", given);
  const assumed = even("assumed", DEFAULT_ALLOWANCE);
  if (!hasRepeats(sides) && wasOverloaded(sides))
    return { ...assumed, basis: "overloaded", ofUnchanged: MAX_DOUBT };
  // Repeats measure the noise themselves, and another input moves each function by its own amount.
  if (hasRepeats(sides) || !isSameLaunch(sides)) return assumed;
  const hot = hotRows(compareFunctions(measure, () => ({ allowance: DEFAULT_ALLOWANCE })));
  const areSame = await Promise.all(hot.map(hasSameCode));
  const ofUnchanged = Math.min(scatterOf(hot.filter((_, index) => areSame[index])), MAX_DOUBT);
  // Other work that shares a core or a cache slows some kinds of code far more than the whole.
  const ofParts = wasBusy(sides) ? MAX_DOUBT : Math.max(ofUnchanged, SAME_WORK_DOUBT);
  if (mayBeChance(sides, measure, ofParts)) return { ...assumed, basis: "sameWork", ofUnchanged: ofParts };
  if (ofUnchanged <= DEFAULT_ALLOWANCE) return assumed;
  const changed = new Set(hot.flatMap(({ members }, index) => (areSame[index] ? [] : members)));
  return { ...assumed, basis: "busy", ofUnchanged, changed };
}

/** For a cost that lies in these compiled functions. */
export function toleranceFor(
  { basis, allowance, ofUnchanged, changed }: Drift,
  hosts: ProfiledFunction[],
): Tolerance {
  const isDoubtful = ofUnchanged > allowance && !hosts.some((host) => changed.has(host));
  return isDoubtful ? { allowance, doubt: ofUnchanged, isOverloaded: basis === "overloaded" } : { allowance };
}

export function toleranceOfWhole({ basis, allowance }: Drift): Tolerance {
  if (basis === "overloaded") return { allowance, doubt: SAME_WORK_DOUBT, isOverloaded: true };
  return basis === "sameWork" ? { allowance, doubt: SAME_WORK_DOUBT } : { allowance };
}

/**
 * Whether nothing is known to differ, and no part of the cost moved by more than `doubt`. A small change is then
 * either the machine's doing or that of an input that changed unseen, and single runs cannot tell which.
 */
function mayBeChance(sides: Sides, measure: Measure, doubt: number): boolean {
  if (!isSameWork(sides)) return false;
  const tolerance = { allowance: DEFAULT_ALLOWANCE, doubt };
  const parts = [...compareFunctions(measure, () => tolerance), compareTimes(sides, tolerance).system];
  return !parts.some((part) => part && isSignificant(part.change));
}

function even(basis: Drift["basis"], allowance: number): Drift {
  return { basis, allowance, ofUnchanged: allowance, changed: new Set() };
}

async function hasSameCode({ parts }: PairedFunction): Promise<boolean> {
  const hottest = both(parts).flatMap((list) => list.slice(0, 1));
  const [before, after] = await Promise.all(hottest.map(bareInstructions));
  return !!before && !!after && isSameCode(before, after);
}

/**
 * More work moves all of these alike, and a new caller moves a few. Neither widens their spread about the median.
 * A busy machine does: it slows each kind of code by its own amount.
 */
function scatterOf(unchanged: PairedFunction[]): number {
  const witnesses = unchanged
    .map(({ change }) => change)
    .filter(({ samples }) => both(samples).every((count) => count >= MIN_WITNESS_SAMPLES));
  if (witnesses.length < MIN_WITNESSES) return 0;
  const median = (values: number[]): number => statistics().median(values);
  const logRatios = witnesses.map(({ before, after }) => Math.log(after / before));
  const middle = median(logRatios);
  const deviation = MAD_TO_DEVIATION * median(logRatios.map((each) => Math.abs(each - middle)));
  const sampling = median(witnesses.map(({ samples }) => 1 / samples.before + 1 / samples.after));
  return Math.expm1(DEVIATIONS * Math.sqrt(Math.max(0, deviation ** 2 - sampling)));
}
