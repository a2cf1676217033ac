// Which corrections are worth a flag.

import type { Confidence } from "../../api/analysis";
import type { ProfileEvent } from "../../api/event";
import type { SkidContender, SkidFacts } from "../../api/facts";
import { getOrCreate, groupBy, sumBy } from "../../base/collections";
import type { Op } from "../code";
import { causeOfEvent } from "../evidence";
import type { Measurements } from "../measurements";
import { refOf } from "../ref";
import type { Attribution } from "./correct";
import { SERIOUS_ODDS } from "./stalls";
import type { Step } from "./trail";

/** An instruction whose samples, or a good part of them, belong elsewhere. */
export interface Suspect {
  at: Op;
  /** The likeliest comes first. */
  culprits: Op[];
  confidence: Confidence;
  facts: SkidFacts;
}

type Share = Attribution["shares"][number];

const LEAST_SAMPLES = 20;
const LEAST_FUNCTION_SHARE = 0.02;
/** A flag needs this part of the samples to move, and names the culprits that get at least the other. */
const LEAST_MOVED = 1 / 3;
const LEAST_PART = 0.2;
/** A mispredicted branch leaves a pile on each of its targets, and more besides. The largest are enough to show. */
const FLAGS_PER_CULPRIT = 3;
const CONFIDENT_PART = 0.8;
const LIKELY_PART = 0.6;
const CONFIDENT_SAMPLES = 50;

/** A loop is flat unless the peak has this share of it, and at most this many instructions have half as much. */
const SERIOUS_CULPRIT = { share: 0.15, peers: 4 };
const MILD_CULPRIT = { share: 0.4, peers: 1 };
const EVERYDAY_CULPRIT = { share: 0.65, peers: 1 };
/** A peak must be this many times the mean of its loop. From the second multiple on, its peers do not matter. */
const ABOVE_MEAN = 2;
const FAR_ABOVE_MEAN = 10;

/** These are periods by instruction. Many piles share a loop, which is added up only once. */
class Amounts {
  private readonly totals = new Map<Op[], number>();

  constructor(private readonly periods: number[]) {}

  readonly on = ({ index }: Op): number => this.periods[index];

  totalIn(region: Op[]): number {
    return getOrCreate(this.totals, region, () => sumBy(region, this.on));
  }
}

export function findSuspects(
  attributions: Attribution[],
  { periods, blame }: Record<"periods" | "blame", number[]>,
  measured: Measurements,
  event: ProfileEvent,
): Suspect[] {
  const amounts = { sampled: new Amounts(periods), blamed: new Amounts(blame) };
  const flagged = attributions.filter((attribution) => deservesFlag(attribution, amounts, measured, event));
  flagged.sort((a, b) => measured.samplesOn([b.at], event) - measured.samplesOn([a.at], event));
  const byCulprit = groupBy(flagged, (attribution) => culpritsOf(attribution)[0].op);
  return [...byCulprit.values()]
    .flatMap((group) => group.slice(0, FLAGS_PER_CULPRIT))
    .map((attribution) => suspectOf(attribution, measured, event));
}

function culpritsOf({ at, shares }: Attribution): Share[] {
  return shares.filter(({ op, part }) => op !== at && part >= LEAST_PART);
}

function deservesFlag(
  attribution: Attribution,
  { sampled, blamed }: Record<"sampled" | "blamed", Amounts>,
  measured: Measurements,
  event: ProfileEvent,
): boolean {
  const { at, excess, shares } = attribution;
  const culprit = culpritsOf(attribution).at(0);
  const moved = excess * sumBy(shares, ({ op, part }) => (op === at ? 0 : part));
  if (!culprit?.op.effects || !at.effects || moved < LEAST_MOVED) return false;
  if (measured.samplesOn([at], event) < LEAST_SAMPLES) return false;
  if (measured.sampledShareOf([at], event) < LEAST_FUNCTION_SHARE) return false;
  // Where it has as much as before, the samples have only moved along by one.
  if (blamed.on(at) > sampled.on(at) * (1 - LEAST_MOVED) && culprit.part > LIKELY_PART) return false;
  // On x86 a stall shows on the very next instruction, so a claim from further back needs good odds.
  const isFar = at.code.architecture === "x86-64" && (culprit.step?.distance ?? 0) > 1;
  if (isFar && moved < LIKELY_PART) return false;
  // The loop that holds both.
  const { loop } =
    (culprit.op.block.loop?.depth ?? 0) < (at.block.loop?.depth ?? 0) ? culprit.op.block : at.block;
  const region = loop?.ops() ?? at.code.ops;
  // A misprediction scatters its samples, so it is judged by its blame. Any other culprit is judged by this pile.
  return culprit.kind === "misprediction"
    ? standsOut(culprit, culprit.op, region, blamed)
    : standsOut(culprit, at, region, sampled);
}

function standsOut({ stall, witness }: Share, peak: Op, region: Op[], amounts: Amounts): boolean {
  const amount = amounts.on(peak);
  const total = amounts.totalIn(region);
  const timesMean = (amount * region.length) / total;
  const isSerious = stall.odds >= SERIOUS_ODDS;
  if (isSerious && timesMean >= FAR_ABOVE_MEAN) return true;
  const isEveryday = stall.isEveryday && !witness;
  const { share, peers } = isEveryday ? EVERYDAY_CULPRIT : isSerious ? SERIOUS_CULPRIT : MILD_CULPRIT;
  const rivals = (): Op[] => region.filter((op) => op !== peak && amounts.on(op) > amount / 2);
  return timesMean >= ABOVE_MEAN && amount >= share * total && rivals().length < peers;
}

function suspectOf(attribution: Attribution, measured: Measurements, event: ProfileEvent): Suspect {
  const { at, shares } = attribution;
  const culprits = culpritsOf(attribution);
  const samples = measured.samplesOn([at], event);
  const contenders = shares.filter(({ part }) => part >= LEAST_PART).map(contenderOf);
  const isInnocent = isTrivial(at) && shares.every(({ op }) => op !== at);
  const facts: SkidFacts = {
    event: event.label,
    samples,
    contenders,
    isSplit: contenders.length > 1 && culprits[0].part < CONFIDENT_PART,
  };
  if (isInnocent) facts.cannot = causeOfEvent(event) === "time" ? "stall" : "raise";
  return {
    at,
    culprits: culprits.map(({ op }) => op),
    confidence: confidenceOf(culprits[0], samples),
    facts,
  };
}

function contenderOf({ op, part, stall, step, witness }: Share): SkidContender {
  return { instruction: refOf(op), part, stall: stall.kind, way: step && wayFrom(step), witness };
}

function wayFrom(step: Step): SkidContender["way"] {
  const way = { steps: 0, jumps: false };
  for (let current = step; current.toward; current = current.toward) {
    way.steps++;
    way.jumps ||= current.toward.op.index !== current.op.index + 1;
  }
  return way;
}

function isTrivial({ effects }: Op): boolean {
  return effects?.accesses.length === 0 && /^(nop|move|integer)$/.test(effects.operation);
}

function confidenceOf({ part, stall, witness }: Share, samples: number): Confidence {
  if (part < LIKELY_PART) return "low";
  const isSure =
    part >= CONFIDENT_PART &&
    samples >= CONFIDENT_SAMPLES &&
    stall.odds >= SERIOUS_ODDS &&
    (!stall.isEveryday || witness !== undefined);
  return isSure ? "high" : "medium";
}
