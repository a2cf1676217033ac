// What two runs can both be measured in. Amounts are events or time, never samples, so the sampling rate drops out.

import { both, mapPair, type Pair } from "../../api/comparison";
import { type ProfileEvent, withSumsForParts } from "../../api/event";
import { lazy, sumBy } from "../../base/collections";
import { UserError } from "../../base/errors";
import type { Cost } from "../../model/cost";
import { nameOnAnyCore } from "../../profile/eventSums";
import type { ProfiledFunction } from "../../profile/module";
import type { Profile } from "../../profile/profile";
import { eventLabels } from "../../read/perf/events";
import { isSystemPath, type RecordedModule, UNKNOWN_PATH } from "../../read/perf/modules";
import type { OpenProfile } from "../open/openProfile";
import { missingShare } from "./completeness";
import { machineGap } from "./machines";
import type { Reading } from "./noise";
import type { ComparedRun, Sides } from "./sides";

export const TIME = "time";
const NANOSECONDS_PER_SECOND = 1e9;
const TIMERS = ["cpu-clock", "task-clock"];
/** The kernel counts these, so they mean the same on any CPU. */
const PORTABLE = /^(time|(page|minor|major)-faults|context-switches|cpu-migrations)$/;

/** One way to read an amount from a profile's costs. */
interface Scale {
  name: string;
  event: ProfileEvent;
  /** Time that is worked out from the sampling rate, since no timer was sampled. */
  isEstimate: boolean;
  excludesKernel: boolean;
  amountOf(cost: Cost): number;
}

/** Reads one run in a measure. */
export interface Gauge extends Scale {
  profile: Profile;
  open: OpenProfile;
  /** The functions that count: without the kernel's, if any run lacks them. */
  functions: ProfiledFunction[];
  /** The amount in the user's code that has no symbols, in which any function may hide. */
  nameless: () => number;
  read(items: readonly { cost: Cost }[]): Reading;
}

export interface Measure {
  /** `TIME`, in nanoseconds of CPU, or an event's name without modifiers. */
  name: string;
  isEstimate: boolean;
  /** Some runs sampled the kernel and some did not, so it is left out of all. */
  dropsKernel: boolean;
  gauges: Pair<Gauge[]>;
}

/** Every measure that all runs have and that means the same in each, best first. */
export function sharedMeasures(sides: Sides): Measure[] {
  const gap = machineGap(sides);
  const rank = ({ name }: Measure): number => {
    // A cycle is no fixed time, so it ranks first only on one kind of CPU.
    if (name === TIME) return gap ? 0 : 2;
    return name === "cycles" ? 1 : 3;
  };
  return allMeasures(sides)
    .filter(({ name }) => gap !== "architecture" || PORTABLE.test(name))
    .sort((a, b) => rank(a) - rank(b));
}

/** The best measure, or the one of the event that the user named. */
export function chooseMeasure(sides: Sides, wanted?: string): Measure {
  const empty = both(sides)
    .flat()
    .find(({ profile }) => profile.total.sampleCount === 0);
  if (empty)
    throw new UserError(`${empty.label} has no samples to compare. Give the program more work.`, {
      kind: "choose-baseline",
    });
  const all = allMeasures(sides);
  const name = wanted === undefined ? undefined : measureName(wanted);
  const measure = name === undefined ? sharedMeasures(sides).at(0) : all.find((each) => each.name === name);
  if (measure) return measure;
  const held = both(sides).map((runs) => runs.map(describeEvents).join("; "));
  const cause =
    wanted === undefined ? "These runs measure nothing alike" : `Not every run has "${wanted}" to compare`;
  const fix =
    all.length > 0
      ? `Name one that they share with --event: ${all.map((each) => each.name).join(", ")}.`
      : "Record both with the same event.";
  throw new UserError(`${cause}: ${held.join("; ")}. ${fix}`, { kind: "choose-baseline" });
}

/** The name under which an event, as perf prints it, is compared. */
export function measureName(event: string): string {
  const [label] = eventLabels([nameOnAnyCore(event) ?? event]);
  const plain = label.replace(/^([\w-]+)\/(?:(?:freq|period|name|call-graph)=[^,/]*,?)*\/$/, "$1");
  if (TIMERS.includes(plain)) return TIME;
  return plain.replace(/^cpu[-_]cycles$/, "cycles").replace(/^branch-instructions$/, "branches");
}

/** As perf names units: "ns", or empty for a count. */
export function unitOf({ name }: Measure): string {
  return name === TIME ? "ns" : "";
}

export function measureTitle({ name, isEstimate }: Measure): string {
  return name === TIME ? `${isEstimate ? "estimated" : "sampled"} CPU time` : name;
}

/** A reading of each run. For a run with no items, `hiddenIn` is the amount in which they may have gone unseen. */
export function readEach(
  measure: Measure,
  itemsOf: (gauge: Gauge, side: keyof Sides) => readonly { cost: Cost }[],
  hiddenIn?: (gauge: Gauge) => number,
): Pair<Reading[]> {
  return mapPair(measure.gauges, (gauges, side) =>
    gauges.map((gauge) => {
      const reading = gauge.read(itemsOf(gauge, side));
      if (reading.samples > 0 || !hiddenIn) return reading;
      return { ...reading, missing: (reading.missing ?? 0) + hiddenIn(gauge) };
    }),
  );
}

export function isOwnCode({ module: { recorded } }: ProfiledFunction): boolean {
  return recorded.kind === "file" && !isSystemPath(recorded.path);
}

/** Whether every run has sampled the event. */
export function isSampled(sides: Sides, event: string): boolean {
  return allMeasures(sides).some(({ name }) => name === measureName(event));
}

function describeEvents({ label, profile }: ComparedRun): string {
  return `${label} has ${profile.events.map((event) => event.shortName).join(", ")}`;
}

function allMeasures(sides: Sides): Measure[] {
  const runs = both(sides).flat();
  const scales = new Map(runs.map((run) => [run, scalesOf(run.profile)]));
  const scaleOf = (run: ComparedRun, name: string): Scale | undefined =>
    scales.get(run)?.find((scale) => scale.name === name);
  const names = new Set(scales.get(runs[0])?.map(({ name }) => name));
  return [...names].flatMap((name) => {
    const found = runs.flatMap((run) => scaleOf(run, name) ?? []);
    if (found.length < runs.length || found.every(({ event }) => event.samples === 0)) return [];
    const dropsKernel = new Set(found.map(({ excludesKernel }) => excludesKernel)).size > 1;
    const gauges = runs.map((run, index) => gaugeOf(run, found[index], dropsKernel));
    const split = sides.before.length;
    return {
      name,
      isEstimate: found.some(({ isEstimate }) => isEstimate),
      dropsKernel,
      gauges: { before: gauges.slice(0, split), after: gauges.slice(split) },
    };
  });
}

function gaugeOf({ profile, open, recorded }: ComparedRun, scale: Scale, dropsKernel: boolean): Gauge {
  const { event } = scale;
  const period = event.samples > 0 ? scale.amountOf(profile.total) / event.samples : 0;
  const functions = profile
    .functions(event)
    .filter(({ module }) => !dropsKernel || !mayBeKernel(module.recorded));
  const amountOf = (items: readonly { cost: Cost }[]): number =>
    sumBy(items, ({ cost }) => scale.amountOf(cost));
  const share = missingShare(profile);
  const missing = share === Infinity ? share : share * scale.amountOf(profile.total);
  return {
    ...scale,
    profile,
    open,
    functions,
    nameless: lazy(() =>
      amountOf(functions.filter((subject) => subject.name === null && isOwnCode(subject))),
    ),
    read: (items) => ({
      amount: amountOf(items),
      samples: sumBy(items, ({ cost }) => cost.samples[event.index]),
      period,
      missing,
      isPartial: recorded?.cut !== undefined,
    }),
  };
}

/** Where the kernel hides its addresses, a recording has no mapping for it. */
function mayBeKernel({ kind, path }: RecordedModule): boolean {
  return kind === "kernel" || path === UNKNOWN_PATH;
}

/** The ways to measure a profile. Where two have one name, the first is the better. */
function scalesOf(profile: Profile): Scale[] {
  const events = withSumsForParts(profile.events).toSorted((a, b) => b.samples - a.samples);
  const scales = [...events.flatMap((event) => scalesOfEvent(profile, event)), ...scalesWithinSpe(profile)];
  return scales.sort((a, b) => Number(a.isEstimate) - Number(b.isEstimate));
}

function scalesOfEvent({ recording, total }: Profile, event: ProfileEvent): Scale[] {
  const { index, kind, parts } = event;
  const { frequency, excludesKernel = false } = recording.setup?.events.at(parts?.[0] ?? index) ?? {};
  const shared = { event, excludesKernel };
  const name = kind === "timer" ? TIME : kind === "cycles" ? "cycles" : measureName(event.name);
  const counted: Scale = { ...shared, name, isEstimate: false, amountOf: (cost) => cost.periods[index] };
  if (kind !== "timer" && kind !== "cycles") return [counted];
  if (event.samples === 0) return [];
  if (!frequency) return [counted];
  // The kernel tunes the period so that a running thread is sampled at this frequency.
  const amountOf = (cost: Cost): number => (cost.samples[index] * NANOSECONDS_PER_SECOND) / frequency;
  const timed: Scale = { ...shared, name: TIME, isEstimate: kind === "cycles", amountOf };
  const hasPeriods = total.periods[index] > total.samples[index];
  return hasPeriods ? [counted, timed] : [timed];
}

/** Misses and latencies are tallied by record, and each record stands for a period of operations. */
function scalesWithinSpe(profile: Profile): Scale[] {
  const spe = profile.events.find(({ kind, samples }) => kind === "spe" && samples > 0);
  if (!spe) return [];
  const period = profile.total.periods[spe.index] / spe.samples;
  const excludesKernel = profile.recording.setup?.events.at(spe.index)?.excludesKernel ?? false;
  return profile.heatEvents
    .filter((event) => !profile.events.includes(event) && !event.ratio)
    .map((event) => ({
      name: event.name,
      event,
      isEstimate: false,
      excludesKernel,
      amountOf: (cost) => cost.periods[event.index] * period,
    }));
}
