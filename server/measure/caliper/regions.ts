// Sums up the caliper's readings: one region for each place and size, and what the user should know of them.

import { costsNothing, type Region } from "../../api/caliper";
import { groupBy, sumBy } from "../../base/collections";
import { UserError } from "../../base/errors";
import type { Problem } from "../../base/problem";
import { statistics } from "../../base/statistics";
import { listSome } from "../../base/text";
import type { Reading } from "./readings";

const MAX_REGIONS = 1000;
const UNLIKE_FACTOR = 2;

const WHY_TIMER: Record<NonNullable<Reading["whyTimer"]>, string> = {
  denied:
    "the system does not let the program count cycles. " +
    "It needs kernel.perf_event_paranoid at 2 or less, and in a container the perf_event_open call",
  "no-counter": "this machine has no cycle counter, as is usual in a virtual one",
  interrupted:
    "the cycle counter stood still for a while. " +
    "Stop whatever else counts events, and pin the program to one kind of core with taskset",
};

/** A region that the program came to several times gets the least minimum, and the median of its other figures. */
export function regionsOf(readings: Reading[]): Region[] {
  return visitsOf(readings).map((group) => {
    const { name, file, line, items, unit, clock } = group[0];
    const middle = (key: "median" | "p90" | "bias" | "hertz" | "repeats"): number =>
      statistics().median(group.map((reading) => reading[key] ?? 0));
    return {
      ...{ name, file, line, items, unit },
      min: group.reduce((least, { min }) => Math.min(least, min), Infinity),
      ...{ median: middle("median"), p90: middle("p90"), bias: middle("bias"), clock },
      hertz: middle("hertz") || null,
      samples: sumBy(group, ({ samples }) => samples),
      repeats: Math.round(middle("repeats")),
      loops: [],
    };
  });
}

/** The readings of each region. */
function visitsOf(readings: Reading[]): Reading[][] {
  const groups = groupBy(readings, ({ name, file, line, items, unit }) =>
    JSON.stringify([name, file, line, items, unit]),
  );
  if (groups.size > MAX_REGIONS)
    throw new UserError(`The caliper measured over ${MAX_REGIONS} regions or sizes. Measure fewer at once.`);
  return [...groups.values()];
}

export function visitProblems(readings: Reading[]): Problem[] {
  const differ = (visits: Reading[]): boolean => {
    const least = visits.reduce((found, { median }) => Math.min(found, median), Infinity);
    return visits.some(({ median, bias }) => median > UNLIKE_FACTOR * least + bias);
  };
  const names = visitsOf(readings)
    .filter(differ)
    .map(([{ name }]) => `"${name}"`);
  const message =
    `The program came to ${listSome(names)} several times, at very different costs, so the median may be that of none. ` +
    "Give each kind of visit its own name or number of items.";
  return names.length > 0 ? [{ code: "caliper-mixed", message }] : [];
}

export function timerProblems(readings: Reading[]): Problem[] {
  return [...new Set(readings.flatMap(({ whyTimer }) => whyTimer ?? []))].map((why) => ({
    code: "caliper-timer",
    message: `The caliper used the timer, because ${WHY_TIMER[why]}.`,
  }));
}

export function emptyProblems(regions: Region[]): Problem[] {
  const names = [...new Set(regions.filter(costsNothing).map(({ name }) => `"${name}"`))];
  const message =
    `Nothing could be measured in ${listSome(names)}. The compiler may have removed the work, or moved it out. ` +
    "Pass its inputs and its result to ASMHEAT_KEEP.";
  return names.length > 0 ? [{ code: "caliper-empty", message }] : [];
}
