// One cause is one answer, however many places it was found in.

import type { Limit } from "../../api/explain";
import { groupBy, maxBy, sumBy } from "../../base/collections";
import type { Candidate } from "./candidate";
import { ownLineAt } from "./places";

const MAX_PARTS = 3;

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
  if (limit.cause === "unknown")
    return limit.reason === "fewSamples" || limit.reason === "noCode" ? limit.reason : "unknown";
  if (limit.cause === "instructions") return limit.kind === "loop" ? undefined : limit.kind;
  return limit.cause === "branch" && limit.shape !== "indirect" ? "branch" : undefined;
}

/** It is placed in the function that has most of the time. */
function sumOf(group: Candidate[]): Candidate {
  const shareOf = (some: Candidate[]): number => sumBy(some, ({ share }) => share);
  const functions = [...groupBy(group, ({ place }) => place?.host).values()].sort(
    (a, b) => shareOf(b) - shareOf(a),
  );
  const parts = functions
    .slice(0, MAX_PARTS)
    .map((own) => ({ name: own[0].place?.host.title ?? "", share: shareOf(own) }));
  return {
    ...(maxBy(functions[0], ({ share }) => share) ?? group[0]),
    share: shareOf(group),
    parts: functions.length > 1 ? parts : undefined,
  };
}
