// One cause is one answer, however many places it was found in.

import type { Limit } from "../../api/explain";
import { groupBy, maxBy, sumBy } from "../../base/collections";
import type { Candidate } from "./candidate";
import { ownLineAt } from "./places";

const MAX_PARTS = 3;
const LEAST_PART = 0.01;
const NEARLY_ALL = 0.98;

export function merged(candidates: Candidate[]): Candidate[] {
  return [...groupBy(candidates, keyOf).values()].map((group) =>
    group.length > 1 ? sumOf(group) : group[0],
  );
}

/** A line may be compiled twice. */
function keyOf(candidate: Candidate): unknown {
  const { limit, place, saving } = candidate;
  const topic = place && !saving && topicOf(limit);
  if (topic) return topic;
  const line = place && ownLineAt(place.host, place.address);
  const routine = limit.cause === "library" ? limit.routine : "";
  return line ? `${limit.cause} ${routine} ${line.file}:${line.line}` : candidate;
}

/** These have no fix for one line, so to say one of them again for each loop would only hide the answers that do. */
function topicOf(limit: Limit): string | undefined {
  if (limit.cause === "unknown") return limit.reason;
  if (limit.cause === "instructions") return limit.kind === "loop" ? undefined : limit.kind;
  return limit.cause === "branch" && limit.shape !== "indirect" ? "branch" : undefined;
}

/** It is placed in the function that has most of the time. */
function sumOf(group: Candidate[]): Candidate {
  const [largest] = byFunction(group);
  return {
    ...(maxBy(largest, ({ share }) => share) ?? group[0]),
    share: shareOf(group),
    parts: partsOf(group),
  };
}

type Placed = Pick<Candidate, "place" | "share">;

/** The functions with the most of some time. Undefined if one has nearly all of it. */
export function partsOf(all: Placed[]): Candidate["parts"] {
  const parts = byFunction(all).map((own) => ({ name: own[0].place?.host.title ?? "", share: shareOf(own) }));
  return parts.length > 1 && parts[0].share < NEARLY_ALL * shareOf(all)
    ? parts.slice(0, MAX_PARTS).filter(({ share }, rank) => rank === 0 || share >= LEAST_PART)
    : undefined;
}

function byFunction<T extends Placed>(all: T[]): T[][] {
  return [...groupBy(all, ({ place }) => place?.host).values()].sort((a, b) => shareOf(b) - shareOf(a));
}

function shareOf(some: Placed[]): number {
  return sumBy(some, ({ share }) => share);
}
