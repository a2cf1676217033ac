// One function of the source, wherever the compiler put it: in its own code, in clones, or inlined in callers.

import { both, mapPair } from "../../api/comparison";
import { UserError } from "../../base/errors";
import { hottestFirst } from "../../model/cost";
import { isFrameOf, matchingFunctions } from "../../profile/lookup";
import type { ProfiledFunction } from "../../profile/module";
import { findHits, type Hit, type Place, placesOf } from "../../profile/sourceCost";
import { isNested } from "../../read/binary/names";
import type { ToleranceOf, PairedFunction } from "./functions";
import { type Gauge, type Measure, readEach } from "./measure";
import { judge } from "./noise";

/** Its `parts` include the callers that hold inlined copies of it. */
export interface Focus extends PairedFunction {
  holds(hit: Hit): boolean;
}

/** `query` is as for `annotate`, and may fit either side. */
export function focusOn(
  query: string,
  measure: Measure,
  functions: PairedFunction[],
  toleranceOf: ToleranceOf,
): Focus {
  // The same address holds other code in another build, so it is taken to be of the new side.
  const searched = /^(0x|sub_)/.test(query) ? measure.gauges.after : both(measure.gauges).flat();
  const named = new Set(searched.flatMap(({ profile, event }) => matchingFunctions(profile, query, event)));
  const rows = functions.filter(({ members }) => members.some((member) => named.has(member)));
  const members = new Set(rows.flatMap((row) => row.members));
  // Instances and closures have rows of their own, and only the query names them all.
  const isSpread = rows.some(({ name }) => name !== rows[0].name || isNested(name ?? ""));
  const name = isSpread && !/^(0x|sub_)/.test(query) ? query : (rows.at(0)?.name ?? query);
  const focus = focusOf(
    { name, formerName: rows.at(0)?.formerName, members: [...members] },
    measure,
    toleranceOf,
  );
  if (focus) return focus;
  const cause = named.size > 0 ? "got no samples in either run" : "is in neither run";
  throw new UserError(`"${query}" ${cause}. Compare without naming a function, to see those that ran.`);
}

/** Undefined if it has no samples. */
export function focusOf(
  { name, formerName, members }: Pick<PairedFunction, "name" | "formerName" | "members">,
  measure: Measure,
  toleranceOf: ToleranceOf,
): Focus | undefined {
  const gauges = both(measure.gauges).flat();
  const places = new Map(gauges.map((gauge) => [gauge, placesIn(gauge, name, members)]));
  const all = [...places.values()].flat();
  if (all.length === 0) return undefined;
  const isInlinedCopy = isFrameOf(name ?? "");
  const shown = mapPair(measure.gauges, ([gauge]) => places.get(gauge) ?? []);
  return {
    name,
    formerName,
    members,
    module: (shown.after.at(0) ?? all[0]).host.module.name,
    parts: mapPair(shown, (list) => list.map(({ host }) => host)),
    holds: ({ host, frames }) => members.includes(host) || (name !== null && frames.some(isInlinedCopy)),
    change: judge(
      readEach(
        measure,
        (gauge) => places.get(gauge) ?? [],
        ({ nameless }) => nameless(),
      ),
      toleranceOf(all.map(({ host }) => host)),
    ),
  };
}

/** Where copies of a function were inlined, hottest first. */
export function inlinedPlaces({ profile, event }: Gauge, name: string): Place[] {
  const hits = findHits(profile, isFrameOf(name)).filter(
    ({ frames, matches }) => matches[0] < frames.length - 1,
  );
  return hottestFirst(placesOf(hits, profile.eventCount), event.index).filter(({ isInlined }) => isInlined);
}

function placesIn(gauge: Gauge, name: string | null, members: ProfiledFunction[]): Place[] {
  const own = gauge.functions
    .filter((host) => members.includes(host))
    .map((host) => ({ host, isInlined: false, cost: host.cost, sites: host.sites }));
  const inlined =
    name === null ? [] : inlinedPlaces(gauge, name).filter(({ host }) => !members.includes(host));
  const { index } = gauge.event;
  return hottestFirst([...own, ...inlined], index).filter(({ cost }) => cost.samples[index] > 0);
}
