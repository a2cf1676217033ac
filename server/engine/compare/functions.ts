// Pairs the functions of two sides by name, since addresses and even file names change with a rebuild.

import { both, type Change, mapPair, type Pair } from "../../api/comparison";
import { getOrCreate, groupBy, sumBy } from "../../base/collections";
import { baseName } from "../../base/text";
import type { ProfiledFunction, ProfiledModule } from "../../profile/module";
import { compactName } from "../../read/binary/compactName";
import { nameParts, withoutCloneSuffix } from "../../read/binary/names";
import { isSystemPath } from "../../read/perf/modules";
import { type Gauge, type Measure, readEach } from "./measure";
import { moduleStem, stableName } from "./names";
import { judgeAll, type Tolerance } from "./noise";
import { hasSameBytes } from "./sameness";

export interface PairedFunction {
  /** Null for all of a module's code that has no symbol. */
  name: string | null;
  /** Set where its parameters or template arguments changed. */
  formerName?: string;
  module: string;
  /** Its clones and parts in the shown run of each side, hottest first. */
  parts: Pair<ProfiledFunction[]>;
  /** The same, of every run. */
  members: ProfiledFunction[];
  change: Change;
}

/** A compiled function of one run. */
interface Entry {
  side: keyof Pair<unknown>;
  gauge: Gauge;
  subject: ProfiledFunction;
  name: string | null;
  module: string;
}

/** How much two runs of the same work may differ, for a cost that lies in these functions. */
export type ToleranceOf = (hosts: ProfiledFunction[]) => Tolerance;

/** Functions are disassembled from this share of either side on, and only so many. */
const HOT_SHARE = 0.01;
const MAX_HOT = 20;
/** Stands for the program, whatever each side calls its file. */
const PROGRAM = "\0program";

export function compareFunctions(measure: Measure, toleranceOf: ToleranceOf): PairedFunction[] {
  const groups = [...groupBy(entriesOf(measure), ({ name }) => name).values()]
    .flatMap(splitByModule)
    .flatMap(splitByFile);
  const rows = joinRespelled(groups).map((entries) => {
    const subjectsOf = (gauge: Gauge): ProfiledFunction[] =>
      entries.filter((entry) => entry.gauge === gauge).map(({ subject }) => subject);
    const [first, last] = [entries[0], entries.find(({ side }) => side === "after") ?? entries[0]];
    const members = entries.map(({ subject }) => subject);
    return {
      name: last.name,
      formerName: first.name === last.name ? undefined : (first.name ?? undefined),
      module: last.subject.module.name,
      parts: mapPair(measure.gauges, ([shown]) => subjectsOf(shown)),
      members,
      tolerance: toleranceOf(members),
      readings: readEach(measure, subjectsOf, last.name === null ? undefined : ({ nameless }) => nameless()),
    };
  });
  return judgeAll(rows);
}

/** Hottest first. */
export function hotRows(rows: PairedFunction[]): PairedFunction[] {
  const [before, after] = (["before", "after"] as const).map(
    (side) => sumBy(rows, ({ change }) => change[side]) || 1,
  );
  const shareOf = ({ change }: PairedFunction): number =>
    Math.max(change.before / before, change.after / after);
  return rows
    .filter((row) => shareOf(row) >= HOT_SHARE)
    .sort((a, b) => shareOf(b) - shareOf(a))
    .slice(0, MAX_HOT);
}

/** The baseline's come first. */
function entriesOf({ gauges }: Measure): Entry[] {
  const all = both(gauges).flat();
  const isInEveryRun = (test: (module: ProfiledModule) => boolean): boolean =>
    all.every(({ profile }) => profile.modules.some(test));
  return all.flatMap((gauge) => {
    const side = gauges.before.includes(gauge) ? "before" : "after";
    const renamed = gauge.profile.sampledModules.find(
      ({ name, recorded }) =>
        recorded.kind === "file" &&
        !isSystemPath(recorded.path) &&
        !isInEveryRun((other) => moduleStem(other.name) === moduleStem(name)),
    );
    const sharedBuilds = new Map<ProfiledModule, boolean>();
    const isSharedBuild = (module: ProfiledModule): boolean =>
      getOrCreate(sharedBuilds, module, () =>
        isInEveryRun(
          (other) => other.recorded.buildId === module.recorded.buildId && hasSameBytes(module, other),
        ),
      );
    const sampled = gauge.functions.filter(({ cost }) => cost.samples[gauge.event.index] > 0);
    return sampled.map((subject): Entry => {
      const { module, name, label, routine } = subject;
      // A function with no symbol is called after its address, which holds only within one build.
      const hasName = name !== null || (routine !== undefined && isSharedBuild(module));
      const key = module === renamed ? PROGRAM : moduleStem(module.name);
      return { side, gauge, subject, name: hasName ? stableName(label) : null, module: key };
    });
  });
}

/** A function may move between a program and its libraries, so modules count only where a name is not enough. */
function splitByModule(entries: Entry[]): Entry[][] {
  const isNameless = entries[0].subject.name === null;
  const moduleOf = ({ module }: Entry): string => module;
  return isNameless || clashes(entries, moduleOf) ? [...groupBy(entries, moduleOf).values()] : [entries];
}

/** Static functions of one name, in several files. */
function splitByFile(entries: Entry[]): Entry[][] {
  const fileOf = ({ subject }: Entry): string => baseName(subject.routine?.symbols.at(0)?.file?.name ?? "");
  const whole = entries.filter(({ subject }) => withoutCloneSuffix(subject.label) === subject.label);
  if (entries[0].name === null || !clashes(whole, fileOf)) return [entries];
  // The clones of a global function are local, and so have a file though it has none.
  const files = new Set(whole.map(fileOf));
  return [...groupBy(entries, (entry) => (files.has(fileOf(entry)) ? fileOf(entry) : "")).values()];
}

/** Whether any one run has entries of several keys. */
function clashes(entries: Entry[], keyOf: (entry: Entry) => string): boolean {
  return [...groupBy(entries, ({ gauge }) => gauge).values()].some((run) => new Set(run.map(keyOf)).size > 1);
}

/** Joins `f(Big)`, which only the baseline has, with `f(Big const&)`, which only the new side has. */
function joinRespelled(groups: Entry[][]): Entry[][] {
  const isOneSided = (entries: Entry[]): boolean =>
    /[(<]/.test(entries[0].name ?? "") && entries.every(({ side }) => side === entries[0].side);
  const byShortName = groupBy(groups.filter(isOneSided), ([{ name, module }]) =>
    [module, ...nameParts(name ?? "")].join("\0"),
  );
  const joined = [...byShortName.values()].flatMap((alike) => {
    const isPair = alike.length === 2 && alike[0][0].side !== alike[1][0].side;
    return isPair && !isStillBuilt(alike[0][0], alike[1][0]) ? [alike.flat()] : alike;
  });
  return [...groups.filter((entries) => !isOneSided(entries)), ...joined];
}

/** Then the two are overloads, and one of them happened to get no samples. */
function isStillBuilt(old: Entry, next: Entry): boolean {
  const symbol = old.subject.routine?.symbols.at(0)?.name ?? "";
  return (next.subject.module.binary?.routinesWithSymbol(symbol).length ?? 0) > 0;
}

export function functionTitle({ name, module }: Pick<PairedFunction, "name" | "module">): string {
  return name === null ? `(no symbol) in ${module}` : compactName(name);
}
