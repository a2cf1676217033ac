// Compares source lines. Each side has its own text, so lines are followed through a diff of the two.

import { type Change, mapPair, type Pair } from "../../api/comparison";
import { getOrCreate, groupBy, maxBy } from "../../base/collections";
import type { Problem } from "../../base/problem";
import { baseName, listSome } from "../../base/text";
import type { Frame } from "../../model/frame";
import type { ProfiledFunction, ProfiledModule } from "../../profile/module";
import { type Estimates, findHits, type Hit, ownFrames, sourceOf, splitHits } from "../../profile/sourceCost";
import type { SourceFile } from "../../read/locate/source/finder";
import { freshnessOf } from "../../read/locate/source/freshness";
import { isSystemPath } from "../../read/perf/modules";
import type { ToleranceOf, PairedFunction } from "./functions";
import { type Gauge, isOwnCode, type Measure, readEach } from "./measure";
import { judgeAll, type Reading, type Tolerance } from "./noise";
import { hasSameBytes } from "./sameness";
import { type Stretch, stretchesOf } from "./stretches";

export interface PairedLine extends Stretch {
  /** As the new side had it, or the baseline if the new side has no samples there. */
  file: SourceFile;
  /** The text of its hottest line, which is a new line if there is one. Empty if the text is not what was compiled. */
  text: string;
  change: Change;
}

export interface PairedLines {
  rows: PairedLine[];
  /** Skid correction moved some samples. */
  isEstimate: boolean;
  problems: Problem[];
}

/** A source file of one side. */
interface SampledFile {
  /** As the compiler saw it. */
  name: string;
  source?: SourceFile;
  /** Its text is not what was compiled. */
  isStale: boolean;
  module: ProfiledModule;
  hits: Map<Gauge, Hit[]>;
}

type FilePair = Partial<Pair<SampledFile>>;
type UnjudgedLine = Omit<PairedLine, "change"> & { readings: Pair<Reading[]>; tolerance: Tolerance };

export interface LineOptions {
  toleranceOf: ToleranceOf;
  /** The addresses that count. */
  isWanted?: (hit: Hit) => boolean;
  /** Costs after skid correction, of any run. */
  estimates?: Estimates;
}

export function compareLines(
  measure: Measure,
  functions: PairedFunction[],
  options: LineOptions,
): PairedLines {
  const pairs = pairFiles(
    mapPair(measure.gauges, (gauges) => sampledFiles(gauges, options)),
    functions,
  );
  const lineless = new Map<Gauge, number>();
  const linelessIn = (gauge: Gauge): number => getOrCreate(lineless, gauge, amountWithNoLines);
  const rows = pairs.filter(canBeFollowed).flatMap((pair) => rowsOf(pair, measure, options, linelessIn));
  const lost = pairs
    .filter((pair) => !canBeFollowed(pair))
    .flatMap(({ before, after }) => after ?? before ?? []);
  const message =
    `The lines of ${listSome(lost.map(({ name }) => baseName(name)))} are not compared: ` +
    "the text that was compiled is missing, or has changed since. " +
    "asmheat keeps it with each run that it records.";
  return {
    rows: judgeAll(rows),
    isEstimate: (options.estimates?.size ?? 0) > 0,
    problems: lost.length > 0 ? [{ code: "lines-not-compared", message }] : [],
  };
}

function sampledFiles(gauges: Gauge[], { isWanted, estimates }: LineOptions): SampledFile[] {
  const files = new Map<string, SampledFile>();
  for (const gauge of gauges) {
    const { profile, event } = gauge;
    const hits = findHits(profile, (frame) => ownFrames([frame]).length > 0, undefined, estimates).filter(
      (hit) => hit.cost.samples[event.index] > 0 && isWanted?.(hit) !== false,
    );
    for (const [name, inFile] of splitHits(hits, ({ file }) => file)) {
      const [{ host, frames, matches }] = inFile;
      const { binary, recorded } = host.module;
      const source = sourceOf(profile, host, frames[matches[0]]);
      // Nobody misses the lines of a system library.
      if (!source && isSystemPath(recorded.path)) continue;
      const isStale = !source || !binary || freshnessOf(source, binary, name) !== "compiled";
      const file = files.get(name) ?? { name, source, isStale, module: host.module, hits: new Map() };
      files.set(name, file);
      file.hits.set(gauge, inFile);
    }
  }
  return [...files.values()];
}

/** By path, then by name, and then by the functions that they define. */
function pairFiles(files: Pair<SampledFile[]>, functions: PairedFunction[]): FilePair[] {
  const left = mapPair(files, (list) => new Set(list));
  const pairs: FilePair[] = [];
  const join = (before: SampledFile | undefined, after: SampledFile | undefined): void => {
    if (!before || !after || !left.before.has(before) || !left.after.has(after)) return;
    left.before.delete(before);
    left.after.delete(after);
    pairs.push({ before, after });
  };
  const keys: ((file: SampledFile) => string)[] = [
    ({ name, source }) => source?.path ?? name,
    ({ name }) => name.split("/").slice(-2).join("/"),
    ({ name }) => baseName(name),
  ];
  for (const keyOf of keys) {
    const { before, after } = mapPair(left, (rest) => groupBy(rest, keyOf));
    for (const [key, alike] of before)
      if (alike.length === 1 && after.get(key)?.length === 1) join(alike[0], after.get(key)?.[0]);
  }
  const byName = mapPair(files, (list) => new Map(list.map((file) => [file.name, file])));
  for (const { parts } of functions) {
    const { before, after } = mapPair(parts, (list, side) => byName[side].get(homeOf(list.at(0))));
    join(before, after);
  }
  return [
    ...pairs,
    ...[...left.before].map((before) => ({ before })),
    ...[...left.after].map((after) => ({ after })),
  ];
}

function homeOf(subject: ProfiledFunction | undefined): string {
  const site = subject?.sites.at(0);
  return (site && subject?.module.binary?.framesAt(site.address).at(-1)?.file) ?? "";
}

/** Line numbers are alike within one build, whatever has become of the text. */
function canBeFollowed(pair: FilePair): boolean {
  return !hasStaleText(pair) || (pair.after?.source !== undefined && isOneBuild(pair));
}

function hasStaleText({ before, after }: FilePair): boolean {
  return [before, after].some((file) => file?.isStale);
}

/** The same bytes alone do not do, since a new comment moves lines and no code. */
function isOneBuild({ before, after }: FilePair): boolean {
  if (!before?.module.recorded.buildId || before.module.recorded.buildId !== after?.module.recorded.buildId)
    return false;
  return hasSameBytes(before.module, after.module);
}

function rowsOf(
  pair: FilePair,
  measure: Measure,
  { toleranceOf }: LineOptions,
  linelessIn: (gauge: Gauge) => number,
): UnjudgedLine[] {
  const file = pair.after?.source ?? pair.before?.source;
  if (!file) return [];
  const texts = {
    before: (hasStaleText(pair) ? file : (pair.before?.source ?? file)).lines(),
    after: file.lines(),
  };
  const stretches = stretchesOf(texts, file.path);
  const hitsByRun = new Map<Gauge, Map<Stretch, Hit[]>>();
  for (const side of ["before", "after"] as const) {
    const stretchOf = ({ line }: Frame): Stretch | undefined => stretches[side].get(line);
    for (const [gauge, hits] of pair[side]?.hits ?? []) hitsByRun.set(gauge, splitHits(hits, stretchOf));
  }
  const runs = [...hitsByRun.values()];
  return [...new Set(runs.flatMap((run) => [...run.keys()]))].map((stretch) => {
    const hitsOf = (gauge: Gauge): Hit[] => hitsByRun.get(gauge)?.get(stretch) ?? [];
    const hottest = mapPair(measure.gauges, ([gauge]) => hottestLine(gauge, hitsOf(gauge)));
    const side = stretch.lines.after.length > 0 ? "after" : "before";
    return {
      ...stretch,
      file,
      line: hottest.after ?? stretch.line,
      text: hasStaleText(pair) ? "" : texts[side][(hottest[side] ?? stretch.lines[side][0]) - 1].trim(),
      tolerance: toleranceOf(runs.flatMap((run) => run.get(stretch) ?? []).map(({ host }) => host)),
      readings: readEach(measure, hitsOf, (gauge) => (hitsByRun.has(gauge) ? 0 : linelessIn(gauge))),
    };
  });
}

/** A file that a run seems to lack may be in this part, as in a build without -g. */
function amountWithNoLines(gauge: Gauge): number {
  return gauge.read(gauge.functions.filter((subject) => isOwnCode(subject) && homeOf(subject) === "")).amount;
}

function hottestLine(gauge: Gauge, hits: Hit[]): number | undefined {
  const byLine = splitHits(hits, ({ line }) => line);
  return maxBy(byLine, ([, onLine]) => gauge.read(onLine).amount)?.[0];
}
