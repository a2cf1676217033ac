// One cause is one answer, however many places it was found in.

import { blamesNothing } from "../../analysis/limits/region";
import type { Limit } from "../../api/explain";
import { groupBy, maxBy, sumBy } from "../../base/collections";
import { withoutCloneSuffix } from "../../read/binary/names";
import type { Candidate } from "./candidate";
import { lineKeyOf } from "./places";

const MAX_PARTS = 3;
const LEAST_PART = 0.01;
/** A place that has less of an answer's time is only where most of it is. */
export const NEARLY_ALL = 0.9;

export function merged(candidates: Candidate[]): Candidate[] {
  return [...groupBy(candidates, (candidate) => keyOf(candidate, candidates)).values()].map((group) =>
    group.length > 1 ? sumOf(group) : group[0],
  );
}

/** A line may be compiled twice, and a JIT compiler makes several versions of a method. */
function keyOf(candidate: Candidate, all: Candidate[]): unknown {
  const { limit, place, saving, certainty } = candidate;
  if (!place) return candidate;
  const { host } = place;
  if (needsAvx2(limit)) return `${limit.cause} AVX2 ${host.module.name}`;
  const name = host.routine?.managed ? withoutCloneSuffix(host.label) : host.label;
  if (!saving && (isOfNoLine(limit) || (limit.cause === "memory" && certainty === "unsure")))
    return `${limit.cause} ${"reason" in limit ? limit.reason : ""} ${host.module.name} ${name}`;
  const line = lineKeyOf(place);
  const routine = limit.cause === "library" ? limit.routine : "";
  if (line) return `${limit.cause} ${routine} ${line}`;
  if (!host.routine?.managed) return candidate;
  // With no lines, each version's costliest place of one cause is taken for the same place.
  const rank = all.filter(
    (other) =>
      other.place?.host === host && other.limit.cause === limit.cause && other.share > candidate.share,
  ).length;
  return `${limit.cause} ${routine} ${name} ${rank}`;
}

/** One flag mends every such place of a binary. */
export function needsAvx2(limit: Limit): boolean {
  return "lacksAvx" in limit || (limit.cause === "build" && limit.kind === "narrowVectors");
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

/** The functions with the most of some time, which is given by place. Undefined if one line has nearly all of it. */
export function partsOf(all: Placed[]): Candidate["parts"] {
  const byLine = [...groupBy(all, (each) => lineKeyOf(each.place) ?? each).values()];
  if (all.length === 0 || byLine.some((own) => shareOf(own) >= NEARLY_ALL * shareOf(all))) return undefined;
  return [...groupBy(all, ({ place }) => place?.host).values()]
    .map((own) => ({ name: own[0].place?.host.title ?? "", share: shareOf(own) }))
    .sort((a, b) => b.share - a.share)
    .filter(({ share }, rank) => rank === 0 || (rank < MAX_PARTS && share >= LEAST_PART));
}

function shareOf(some: Placed[]): number {
  return sumBy(some, ({ share }) => share);
}
