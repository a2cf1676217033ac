// Two sides compared, by function, source line, counter and finding. The way in to this folder.

import { getOrCreate, lazy } from "../../base/collections";
import { unlessRefused } from "../../base/errors";
import type { Problem } from "../../base/problem";
import { annotate } from "../../profile/annotation";
import type { ProfiledFunction } from "../../profile/module";
import type { Estimates } from "../../profile/sourceCost";
import { correctedSites, type Examination, examine } from "../examination";
import { caveatsOf } from "./caveats";
import { isSameCode } from "./code";
import { type Drift, driftOf, toleranceFor, toleranceOfWhole } from "./drift";
import type { Figure } from "./figure";
import { compareFindings, type FindingChanges, type Studied } from "./findings";
import { type Focus, focusOf, focusOn, inlinedPlaces } from "./focus";
import { type ToleranceOf, compareFunctions, type FunctionChange, hotRows } from "./functions";
import { compareLines, type LineChanges, type LineOptions } from "./lines";
import {
  chooseMeasure,
  type Gauge,
  type Measure,
  measureTitle,
  readEach,
  sharedMeasures,
  TIME,
  unitOf,
} from "./measure";
import { type Change, isSignificant, judge } from "./noise";
import { both, mapPair, type Pair, type Sides, shownProfiles } from "./sides";
import { ownWallOf } from "./times";
import { compareTotals, type Totals } from "./totals";

/** How many functions of each run get skid correction. */
const MAX_CORRECTED = 100;

export interface ComparisonOptions {
  /** The default is the best that both sides have. */
  event?: string;
  /** How much two runs of the same work may differ, if the user knows: 0.05 for 5%. */
  allowance?: number;
  /** Lines get the estimate after skid correction. */
  isCorrected?: boolean;
  core?: string;
  disabledRules?: string[];
}

/** What only the code itself tells. */
export interface CodeChanges {
  findings: FindingChanges;
  /** For the hot functions that both sides have. */
  isSameCode: Map<FunctionChange, boolean>;
  /** For a hot function that one side lacks, the caller that it is inlined into there. */
  inlinedInto: Map<FunctionChange, ProfiledFunction>;
}

export class Comparison {
  /** Of the samples. They leave out time asleep, and most often the kernel. */
  readonly total: Change;
  /** Significant changes first. Each side's amounts add up to its total. */
  readonly functions: FunctionChange[];
  /** What was timed and counted, and not sampled. */
  readonly totals: Totals;
  readonly caveats: Problem[];
  readonly lines = lazy(() => this.compareLines());
  readonly code = lazy(() => this.studyCode());
  /** The totals of the other events that both sides sampled. */
  readonly otherEvents = lazy(() => this.compareOtherEvents());
  private readonly examinations = new Map<ProfiledFunction, Promise<Examination | undefined>>();

  private readonly toleranceOf: ToleranceOf = (hosts) => toleranceFor(this.drift, hosts);

  /** Throws a `UserError` if the sides measure nothing alike. */
  static async of(sides: Sides, options: ComparisonOptions = {}): Promise<Comparison> {
    const measure = chooseMeasure(sides, options.event);
    return new Comparison(sides, measure, await driftOf(sides, measure, options.allowance), options);
  }

  private constructor(
    readonly sides: Sides,
    readonly measure: Measure,
    readonly drift: Drift,
    private readonly options: ComparisonOptions,
  ) {
    this.functions = compareFunctions(measure, this.toleranceOf);
    this.total = this.totalOf(measure, 1);
    this.totals = compareTotals(sides, drift.allowance, toleranceOfWhole(drift).doubt);
    const caveats = [...this.totals.caveats, ...caveatsOf(sides, measure)];
    this.caveats = [...new Map(caveats.map((caveat) => [caveat.message, caveat])).values()];
  }

  /** The total of the samples, as a figure of the whole run. */
  get sampled(): Figure {
    const { measure, sides, total } = this;
    const runs = mapPair(sides, ({ length }) => length);
    return { name: measure.name, title: measureTitle(measure), unit: unitOf(measure), runs, change: total };
  }

  /** What says whether the run as a whole got better or worse: its times, or else the event that was asked for. */
  get deciding(): Figure[] {
    const { times } = this.totals;
    const [wall, cpu] = [ownWallOf(times), times.cpu];
    if (this.options.event !== undefined) return [(this.measure.name === TIME && cpu) || this.sampled];
    return [...(wall ? [wall] : []), cpu ?? this.sampled];
  }

  /** One function, with its inlined copies. It is tested on its own, and so a little more keenly than in the table. */
  focus(query: string): Focus {
    return focusOn(query, this.measure, this.functions, this.toleranceOf);
  }

  /** The same, for a compiled function of the shown runs. */
  focusAt(subject: ProfiledFunction): Focus {
    const row = this.functions.find(({ members }) => members.includes(subject));
    return (row && focusOf(row, this.measure, this.toleranceOf)) ?? this.focus(subject.label);
  }

  linesIn(focus: Focus | undefined): Promise<LineChanges> {
    return focus ? this.compareLines((hit) => focus.holds(hit)) : this.lines();
  }

  /** Undefined for code that cannot be disassembled. */
  examine({ profile }: Gauge, subject: ProfiledFunction): Promise<Examination | undefined> {
    return getOrCreate(this.examinations, subject, async () => {
      const annotation = await unlessRefused(() => annotate(profile, subject));
      // One core cannot fit two architectures.
      return (
        annotation &&
        ((await unlessRefused(() => examine(annotation, this.options.core))) ?? examine(annotation))
      );
    });
  }

  /** The caller that holds most of a function's inlined copies. */
  hostOf({ name }: FunctionChange, side: keyof Sides): ProfiledFunction | undefined {
    return name === null ? undefined : inlinedPlaces(this.measure.gauges[side][0], name).at(0)?.host;
  }

  private async compareLines(isWanted?: LineOptions["isWanted"]): Promise<LineChanges> {
    const estimates: Estimates = new Map();
    for (const gauge of this.options.isCorrected ? both(this.measure.gauges).flat() : []) {
      const hosts = gauge.functions.filter(({ cost }) => cost.hasEnough(gauge.event.index));
      for (const host of hosts.slice(0, MAX_CORRECTED)) {
        const examination = await this.examine(gauge, host);
        const sites = examination && correctedSites(examination, gauge.event);
        if (sites) estimates.set(host, sites);
      }
    }
    return compareLines(this.measure, this.functions, { toleranceOf: this.toleranceOf, isWanted, estimates });
  }

  private totalOf(measure: Measure, weight: number): Change {
    return judge(
      readEach(measure, ({ functions }) => functions),
      toleranceOfWhole(this.drift),
      weight,
    );
  }

  private compareOtherEvents(): { measure: Measure; change: Change }[] {
    const others = sharedMeasures(this.sides).filter(({ name }) => name !== this.measure.name);
    return others.map((measure) => ({ measure, change: this.totalOf(measure, 1 / others.length) }));
  }

  private async studyCode(): Promise<CodeChanges> {
    const hot = hotRows(this.functions);
    const studied = await Promise.all(hot.map((row) => this.study(row)));
    const paired = studied.filter(({ examinations }) => both(examinations).every(({ length }) => length > 0));
    return {
      findings: compareFindings(
        studied.filter((each) => this.isVisibleOnBothSides(each)),
        this.options.disabledRules ?? [],
      ),
      isSameCode: new Map(paired.map(({ row, isSameCode }) => [row, isSameCode])),
      inlinedInto: new Map(hot.flatMap((row) => this.inliningOf(row))),
    };
  }

  private async study(row: FunctionChange): Promise<Studied> {
    const examinations: Pair<Examination[]> = { before: [], after: [] };
    for (const side of ["before", "after"] as const) {
      const all = await Promise.all(
        row.parts[side].map((part) => this.examine(this.measure.gauges[side][0], part)),
      );
      examinations[side] = all.filter((examination) => examination !== undefined);
    }
    const { before, after } = mapPair(examinations, (list) => list.at(0));
    return {
      row,
      examinations,
      isSameCode: !!before && !!after && isSameCode(before.instructions, after.instructions),
    };
  }

  /** A finding has not gone just because its binary has, or because the run ended before its function ran. */
  private isVisibleOnBothSides({ row, examinations }: Studied): boolean {
    const isBlind = mapPair(shownProfiles(this.sides), ({ sampledModules }, side) =>
      row.parts[side].length > 0
        ? examinations[side].every(({ analysis }) => analysis.core.whyUnanalyzed)
        : this.sides[side][0].recorded?.cut !== undefined ||
          sampledModules.some(({ recorded, binary }) => recorded.kind === "file" && !binary),
    );
    return !isBlind.before && !isBlind.after;
  }

  private inliningOf(row: FunctionChange): [FunctionChange, ProfiledFunction][] {
    const side = (["before", "after"] as const).find((each) => row.change.samples[each] === 0);
    if (!side || !isSignificant(row.change)) return [];
    const host = this.hostOf(row, side);
    return host ? [[row, host]] : [];
  }
}
