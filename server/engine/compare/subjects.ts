// What a gate judges. By default that is the whole run's wall and CPU time, since a program can get slower in either.

import { both, type Figure, type Pair } from "../../api/comparison";
import { UserError } from "../../base/errors";
import { listSome } from "../../base/text";
import type { Comparison } from "./comparison";
import { WALL_COUNTER } from "./counters";
import type { Focus } from "./focus";
import type { Subjects } from "./gate";
import { measureName, TIME } from "./measure";
import type { MeasuredRun } from "./sides";
import { ownWallOf } from "./times";
import type { JudgedTotals } from "./totals";

/** A program that is on a CPU for less of its wall time does little but wait. */
const IDLE_SHARE = 0.1;

/** `event` is the one that the user named, if any. */
export function subjectsOfRecordings(comparison: Comparison, event: string | undefined): Subjects {
  const { totals, deciding, sides, measure } = comparison;
  if (event === undefined)
    return withRegions(
      { figures: withoutIdleCpu(deciding, totals), obstacles: unknownOutcomes(sides) },
      totals,
    );
  return measureName(event) === measure.name ? { figures: deciding, obstacles: [] } : named(totals, event);
}

/** `title` is what a sentence calls the function. */
export function subjectsOfFunction({ sampled }: Comparison, { change }: Focus, title: string): Subjects {
  const isGone = change.samples.after === 0;
  const gone = `${title} has no samples in the new run. If it was renamed or removed, name another function.`;
  return { figures: [{ ...sampled, name: title, title, change }], obstacles: isGone ? [gone] : [] };
}

/** For runs that have no samples to compare. */
export function subjectsOfTotals(
  sides: Pair<MeasuredRun[]>,
  totals: JudgedTotals,
  event: string | undefined,
): Subjects {
  if (event !== undefined) return named(totals, event);
  if (both(sides).every((runs) => runs.every(({ recorded }) => recorded))) {
    const figures = [ownWallOf(totals.times), totals.times.cpu].filter((figure) => figure !== undefined);
    return withRegions(
      { figures: withoutIdleCpu(figures, totals), obstacles: unknownOutcomes(sides) },
      totals,
    );
  }
  const [counters, calls] = [defaultCounters(totals), subjectsOfCalls(totals)];
  return withRegions(
    {
      figures: [...counters.figures, ...calls.figures],
      obstacles: [...counters.obstacles, ...calls.obstacles],
    },
    totals,
  );
}

/** A caliper chooses how often to repeat a region, so the time of the whole run does not show what that costs. */
function withRegions({ figures, obstacles }: Subjects, { regions, regionObstacles }: JudgedTotals): Subjects {
  return { figures: [...figures, ...regions], obstacles: [...obstacles, ...regionObstacles] };
}

/** The mean sees a few calls that got much slower, and the median is not moved by a few that got faster. */
export function subjectsOfCalls({ calls }: JudgedTotals): Subjects {
  const figures = calls?.figures.filter(({ name }) => name === "median" || name === "mean") ?? [];
  return { figures, obstacles: [] };
}

/** Whether `--event` can name it. */
export function isTotal(totals: JudgedTotals, event: string): boolean {
  return find(namable(totals), event) !== undefined || find(totals.leftOut, event) !== undefined;
}

/** The times, or else what the user chose to count. One that lacks a value is not replaced by another. */
function defaultCounters(totals: JudgedTotals): Subjects {
  const listed = [...totals.counters, ...totals.leftOut];
  const clocks = [WALL_COUNTER, TIME].flatMap((event) => find(listed, event) ?? []);
  const others = [find(listed, "cycles"), ...totals.counters].filter((each) => each !== undefined);
  const parts = (clocks.length > 0 ? clocks : others.slice(0, 1)).map(({ name }) =>
    named({ ...totals, times: {} }, name),
  );
  return {
    figures: parts.flatMap(({ figures }) => figures),
    obstacles: parts.flatMap(({ obstacles }) => obstacles),
  };
}

/** A few ticks of CPU time have no percentage to speak of, and would keep a program that only waits from ever passing. */
function withoutIdleCpu(figures: Figure[], { times }: JudgedTotals): Figure[] {
  const [wall, cpu] = [ownWallOf(times), times.cpu];
  const isIdle =
    wall &&
    cpu &&
    cpu.change.verdict !== "worse" &&
    (cpu.change.ceiling ?? Infinity) <= IDLE_SHARE * wall.change.after;
  return isIdle ? figures.filter((figure) => figure !== cpu) : figures;
}

function named(totals: JudgedTotals, event: string): Subjects {
  const all = namable(totals);
  const figure = find(all, event);
  if (figure) return { figures: [figure], obstacles: [] };
  const leftOut = find(totals.leftOut, event);
  if (leftOut) {
    const obstacle = `${leftOut.name} cannot be compared (${leftOut.why}). Measure again, or name another counter with --event.`;
    return { figures: [], obstacles: [obstacle] };
  }
  const shared =
    all.length > 0 ? `They share: ${all.map(({ name }) => name).join(", ")}.` : "They share no counter.";
  throw new UserError(`Not every run has "${event}". ${shared}`);
}

/** Costs only: a ratio can fall while the program gets faster. */
function namable({ times, counters, calls, regions }: JudgedTotals): Figure[] {
  const perCall = calls?.figures.filter(({ unit }) => unit !== "") ?? [];
  return [
    times.wall,
    times.unqueued,
    times.cpu,
    times.user,
    times.system,
    ...counters,
    ...perCall,
    ...regions,
  ].filter((figure) => figure !== undefined);
}

function find<T extends { name: string }>(list: T[], event: string): T | undefined {
  const wanted = measureName(event === "wall" ? WALL_COUNTER : event);
  return list.find(({ name }) => name === event) ?? list.find(({ name }) => measureName(name) === wanted);
}

function unknownOutcomes(sides: Pair<MeasuredRun[]>): string[] {
  const whole = both(sides).flatMap((runs) =>
    runs.flatMap(({ label, recorded }) => (recorded && !recorded.cut ? { label, ...recorded.outcome } : [])),
  );
  const unnoted = whole.filter(({ ending }) => !ending);
  const untimed = whole.filter(({ ending, time }) => ending && Object.values(time).includes(null));
  const labels = (runs: { label: string }[]): string => listSome(runs.map(({ label }) => label));
  return [
    unnoted.length > 0 &&
      `No times or ending were noted with ${labels(unnoted)}, so time in the kernel or a crash could go unseen. ` +
        'Record again with "asmheat record", or judge the samples alone with --event time or --function.',
    untimed.length > 0 &&
      `The times of ${labels(untimed)} are not all known, as when the program leaves a process running. ` +
        "Name what to judge, with --event wall, --event time or --function.",
  ].filter((text) => text !== false);
}
