// Two sides compared, by function, source line, counter and finding. The way in to this folder.

import {
  both,
  type Change,
  type Figure,
  isSignificant,
  mapPair,
  type Pair,
  type SampledFigure,
} from "../../api/comparison";
import { lazy } from "../../base/collections";
import { unlessRefused } from "../../base/errors";
import type { Problem } from "../../base/problem";
import type { ProfiledFunction } from "../../profile/module";
import type { Estimates } from "../../profile/sourceCost";
import { type AnalyzedFunction, blamedSites } from "../open/analyzedFunction";
import { caveatsOf } from "./caveats";
import { isSameCode } from "./code";
import { type Drift, driftOf, toleranceFor, toleranceOfWhole } from "./drift";
import { compareFindings, type FindingChanges, type HotFunction } from "./findings";
import { type Focus, focusOf, focusOn, inlinedPlaces } from "./focus";
import { compareFunctions, hotRows, type PairedFunction, type ToleranceOf } from "./functions";
import { compareLines, type LineOptions, type PairedLines } from "./lines";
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
import { judge } from "./noise";
import { shownProfiles, type Sides } from "./sides";
import { ownWallOf } from "./times";
import { compareTotals, type JudgedTotals } from "./totals";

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
  isSameCode: Map<PairedFunction, boolean>;
  /** For a hot function that one side lacks, the caller that it is inlined into there. */
  inlinedInto: Map<PairedFunction, ProfiledFunction>;
}

export class Comparison {
  /** The change in all samples. They leave out time asleep, and most often the kernel. */
  readonly total: Change;
  /** Significant changes first. Each side's amounts add up to its total. */
  readonly functions: PairedFunction[];
  /** What was timed and counted, and not sampled. */
  readonly totals: JudgedTotals;
  readonly caveats: Problem[];
  readonly lines = lazy(() => this.compareLines());
  readonly code = lazy(() => this.compareCode());
  /** The totals of the other events that both sides sampled. */
  readonly otherEvents = lazy(() => this.compareOtherEvents());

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
    this.totals = compareTotals(sides, toleranceOfWhole(drift));
    const caveats = [...this.totals.caveats, ...caveatsOf(sides, measure)];
    this.caveats = [...new Map(caveats.map((caveat) => [caveat.message, caveat])).values()];
  }

  /** The total of the samples, as a figure of the whole run. */
  get sampled(): SampledFigure {
    return this.figureOf(this.measure, this.total);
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

  linesIn(focus: Focus | undefined): Promise<PairedLines> {
    return focus ? this.compareLines((hit) => focus.holds(hit)) : this.lines();
  }

  /** Undefined for code that cannot be disassembled. */
  analyze({ open }: Gauge, subject: ProfiledFunction): Promise<AnalyzedFunction | undefined> {
    // One core cannot fit two architectures.
    return unlessRefused(() => open.analyses.of(subject, { core: this.options.core, isCoreOptional: true }));
  }

  /** The caller that holds most of a function's inlined copies. */
  hostOf({ name }: PairedFunction, side: keyof Sides): ProfiledFunction | undefined {
    return name === null ? undefined : inlinedPlaces(this.measure.gauges[side][0], name).at(0)?.host;
  }

  private async compareLines(isWanted?: LineOptions["isWanted"]): Promise<PairedLines> {
    const estimates: Estimates = new Map();
    for (const gauge of this.options.isCorrected ? both(this.measure.gauges).flat() : []) {
      const hosts = gauge.functions.filter(({ cost }) => cost.hasEnough(gauge.event.index));
      for (const host of hosts.slice(0, MAX_CORRECTED)) {
        const analyzed = await this.analyze(gauge, host);
        const sites = analyzed && blamedSites(analyzed, gauge.event);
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

  private compareOtherEvents(): SampledFigure[] {
    const others = sharedMeasures(this.sides).filter(({ name }) => name !== this.measure.name);
    return others.map((measure) => this.figureOf(measure, this.totalOf(measure, 1 / others.length)));
  }

  private figureOf(measure: Measure, change: Change): SampledFigure {
    const { name, isEstimate } = measure;
    const runs = mapPair(this.sides, ({ length }) => length);
    return { name, title: measureTitle(measure), unit: unitOf(measure), runs, change, isEstimate };
  }

  private async compareCode(): Promise<CodeChanges> {
    const rows = hotRows(this.functions);
    const hot = await Promise.all(rows.map((row) => this.analyzeSides(row)));
    const paired = hot.filter(({ analyzed }) => both(analyzed).every(({ length }) => length > 0));
    return {
      findings: compareFindings(
        hot.filter((each) => this.isVisibleOnBothSides(each)),
        this.options.disabledRules ?? [],
      ),
      isSameCode: new Map(paired.map(({ row, isSameCode }) => [row, isSameCode])),
      inlinedInto: new Map(rows.flatMap((row) => this.inliningOf(row))),
    };
  }

  private async analyzeSides(row: PairedFunction): Promise<HotFunction> {
    const analyzed: Pair<AnalyzedFunction[]> = { before: [], after: [] };
    for (const side of ["before", "after"] as const) {
      const all = await Promise.all(
        row.parts[side].map((part) => this.analyze(this.measure.gauges[side][0], part)),
      );
      analyzed[side] = all.filter((each) => each !== undefined);
    }
    const { before, after } = mapPair(analyzed, (list) => list.at(0));
    return {
      row,
      analyzed,
      isSameCode: !!before && !!after && isSameCode(before.instructions, after.instructions),
    };
  }

  /** A finding has not gone just because its binary has, or because the run ended before its function ran. */
  private isVisibleOnBothSides({ row, analyzed }: HotFunction): boolean {
    const isBlind = mapPair(shownProfiles(this.sides), ({ sampledModules }, side) =>
      row.parts[side].length > 0
        ? analyzed[side].every(({ analysis }) => analysis.core.whyUnanalyzed)
        : this.sides[side][0].recorded?.cut !== undefined ||
          sampledModules.some(({ recorded, binary }) => recorded.kind === "file" && !binary),
    );
    return !isBlind.before && !isBlind.after;
  }

  private inliningOf(row: PairedFunction): [PairedFunction, ProfiledFunction][] {
    const side = (["before", "after"] as const).find((each) => row.change.samples[each] === 0);
    if (!side || !isSignificant(row.change)) return [];
    const host = this.hostOf(row, side);
    return host ? [[row, host]] : [];
  }
}
