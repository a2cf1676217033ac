// The answer for a loop that spends its time on growing a vector by one item at a time, in code that is inlined.

import type { Op } from "../../analysis/code";
import { blamesNothing } from "../../analysis/limits/region";
import { maxBy } from "../../base/collections";
import type { Frame } from "../../model/frame";
import { ownOrDependencyFrames } from "../../profile/sourceCost";
import type { Candidate } from "./candidate";
import type { HotRegion } from "./hotFunctions";

/** It fits plain and mangled names. Heaps and lists have the same ones, so the file must be that of a vector or a string. */
const APPEND = /(?:^|\d)(push_back|emplace_back|push)(?![a-z_])/;
const CONTAINER_FILE = /\/((stl_)?vector(\.h|\.tcc)?|basic_string\.h|string(\.rs)?|vec\/mod\.rs)$/;
const LEAST_PART = 0.3;

/** Its share is that of the appending alone. */
export function appendCandidate({ limit, ops, share, pace, hot }: HotRegion): Candidate | undefined {
  const { measured } = hot.analyzed?.analysis ?? {};
  const isFaultless = blamesNothing(limit) || limit.cause === "instructions";
  if (!measured || !ops[0].block.loop || !isFaultless) return undefined;
  const routineAt = ({ address }: Op): string | undefined =>
    appendIn(hot.subject.module.binary?.framesAt(address) ?? []);
  const appending = ops.filter((op) => measured.samplesOn([op]) > 0 && routineAt(op));
  const part = measured.samplesOn(appending) / measured.samplesOn(ops);
  const at = maxBy(appending, (op) => measured.samplesOn([op]));
  if (!at || part < LEAST_PART) return undefined;
  return {
    limit: { cause: "library", family: "append", routine: routineAt(at) ?? "" },
    certainty: "likely",
    share: share * part,
    pace,
    place: { host: hot.subject, address: at.address },
  };
}

/** The routine that the user's line calls, if that appends. */
function appendIn(frames: Frame[]): string | undefined {
  const depth = frames.indexOf(ownOrDependencyFrames(frames)[0]);
  const called = depth > 0 ? frames[depth - 1] : undefined;
  return called && CONTAINER_FILE.test(called.file) ? APPEND.exec(called.symbol)?.[1] : undefined;
}
