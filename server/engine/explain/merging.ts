// One cause is one answer, however many places it was found in.

import { blamesNothing } from "../../analysis/limits/region";
import type { Limit } from "../../api/explain";
import { groupBy, maxBy, sumBy } from "../../base/collections";
import type { Candidate } from "./candidate";
import { ownLineAt } from "./places";

const MAX_PARTS = 3;
const LEAST_PART = 0.01;
/** A place that has less of an answer's time is only where most of it is. */
export const NEARLY_ALL = 0.9;

export function merged(candidates: Candidate[]): Candidate[] {
  return [...groupBy(candidates, keyOf).values()].map((group) =>
    group.length > 1 ? sumOf(group) : group[0],
  );
}

/** A line may be compiled twice. */
function keyOf(candidate: Candidate): unknown {
  const { limit, place, saving } = candidate;
  if (place && !saving && isOfNoLine(limit))
    return `${limit.cause} ${"reason" in limit ? limit.reason : ""} ${place.host.module.name} ${place.host.label}`;
  const line = place && ownLineAt(place.host, place.address);
  const routine = limit.cause === "library" ? limit.routine : "";
  return line ? `${limit.cause} ${routine} ${line.file}:${line.line}` : candidate;
}

/** These have no fix for one line, so to say one again for each loop of a function would only hide the answers that do. */
function isOfNoLine(limit: Limit): boolean {
  return blamesNothing(limit) || (limit.cause === "branch" && limit.shape !== "indirect");
}

function sumOf(group: Candidate[]): Candidate {
  const largest =
    maxBy(group, ({ share, limit }) => share * (limit.cause === "branch" ? limit.part : 1)) ?? group[0];
  return { ...largest, share: shareOf(group), parts: largest.parts ?? partsOf(group) };
}

type Placed = Pick<Candidate, "place" | "share">;

/** The functions with the most of some time, which is given by place. Undefined if one place has nearly all of it. */
export function partsOf(all: Placed[]): Candidate["parts"] {
  if (all.length === 0 || all.some(({ share }) => share >= NEARLY_ALL * shareOf(all))) return undefined;
  return [...groupBy(all, ({ place }) => place?.host).values()]
    .map((own) => ({ name: own[0].place?.host.title ?? "", share: shareOf(own) }))
    .sort((a, b) => b.share - a.share)
    .filter(({ share }, rank) => rank === 0 || (rank < MAX_PARTS && share >= LEAST_PART));
}

function shareOf(some: Placed[]): number {
  return sumBy(some, ({ share }) => share);
}
