// Answers for the time in allocators, locks and other library routines.

import type { Certainty, Limit, LimitOf } from "../../api/explain";
import { groupBy, maxBy, sumBy } from "../../base/collections";
import type { Candidate } from "./candidate";
import { calleesOf, type Charge, heaviest, shareOfAll } from "./charges";
import { type HotFunction, regionsOf } from "./hotFunctions";
import { partsOf } from "./merging";
import { calledName, isLockWait, isRelease, type Purpose } from "./routines";
import { missingInstructionAt } from "./missingInstructions";

const MAX_ROUTINES_NAMED = 3;
const LEAST_INNER_PART = 0.1;
const LEAST_WAIT_PART = 0.05;

/** Only a missing instruction has a gain. Not allocating or not copying also saves work in the caller, which the samples do not tell from the rest. */
export function libraryCandidates(charges: Charge[], hot: HotFunction[]): Candidate[] {
  const inLibraries = charges.filter(({ purpose }) => purpose);
  return [...groupBy(inLibraries, topicOf).values()].map((group) =>
    candidateFor(group, heaviest(group, ({ purpose }) => purpose)[0].purpose ?? "other", hot),
  );
}

function candidateFor(charges: Charge[], purpose: Purpose, hot: HotFunction[]): Candidate {
  const called = charges.filter(({ site }) => site);
  // Memory is freed wherever its owner happens to end. The fix belongs where it is allocated.
  const causing =
    purpose === "allocation"
      ? called.filter(({ callee, leaf }) => !isRelease(callee) && !isRelease(leaf))
      : [];
  const inCaller = heaviest(causing.length > 0 ? causing : called, (charge) => charge.site?.host);
  const site = heaviest(inCaller, (charge) => charge.site).at(0)?.site;
  const inLeaf = heaviest(charges, ({ leaf }) => leaf);
  const [{ leaf }] = inLeaf;
  const common = {
    share: shareOfAll(charges),
    place: site ?? { host: leaf, isCallee: true },
    parts: partsOf(
      [...groupBy(called, (charge) => charge.site)].map(([place, own]) => ({
        place,
        share: shareOfAll(own),
      })),
    ),
  };
  // A routine that walks a container has no cost of its own to speak of: it waits for the user's data.
  const walker =
    purpose === "other" && shareOfAll(inLeaf) >= common.share / 2
      ? hot.find(({ subject }) => subject === leaf)
      : undefined;
  const stall = walker && missesIn(walker);
  if (stall) return { ...common, limit: { ...stall.limit, routine: leaf.title }, certainty: stall.certainty };
  const routines =
    purpose === "runtime" ? [leaf.module.name] : calleesOf(called.length > 0 ? called : charges);
  return {
    ...common,
    limit: limitOf(purpose, routines, charges),
    ...(site && missingInstructionAt(site, routines[0], hot)),
    certainty: "measured",
    blocks:
      purpose === "lock" &&
      shareOfAll(charges.filter(({ leaf }) => isLockWait(leaf))) >= LEAST_WAIT_PART * common.share,
  };
}

function missesIn(hot: HotFunction): { limit: LimitOf<"memory">; certainty: Certainty } | undefined {
  const waiting = regionsOf(hot).flatMap(({ limit, certainty, share }) =>
    limit.cause === "memory" && (certainty !== "unsure" || limit.footprint)
      ? { limit, certainty, share }
      : [],
  );
  return sumBy(waiting, ({ share }) => share) >= hot.share / 2
    ? maxBy(waiting, ({ share }) => share)
    : undefined;
}

/**
 * One cause is one answer. What is allocated or locked in one place is freed or unlocked in another, and a collector
 * has no caller at all. The tests of characters have one fix. Any other routine is an answer of its own, wherever it is called from.
 */
function topicOf({ purpose, callee }: Charge): string {
  return purpose === "allocation" || purpose === "lock" || purpose === "runtime" || purpose === "character"
    ? purpose
    : `${calledName(callee)}()`;
}

function limitOf(purpose: Purpose, routines: string[], charges: Charge[]): Limit {
  const [routine] = routines;
  if (purpose === "allocation") return { cause: purpose, routines: routines.slice(0, MAX_ROUTINES_NAMED) };
  if (purpose === "lock" && routine.startsWith("__aarch64_"))
    return { cause: "contention", kind: "atomic", part: 1 };
  if (purpose === "lock") return { cause: "contention", kind: "lock", routine };
  if (purpose === "systemCall") return { cause: "kernel", kind: "systemCalls", routine };
  return {
    cause: "library",
    routine,
    family: purpose,
    others: purpose === "character" ? routines.slice(1) : undefined,
    inner: purpose === "other" ? innerOf(charges) : undefined,
  };
}

function innerOf(charges: Charge[]): LimitOf<"library">["inner"] {
  const deeper = charges.filter(({ leaf, callee }) => leaf !== callee && leaf.name !== null);
  return [...groupBy(deeper, ({ leaf }) => calledName(leaf))]
    .map(([name, own]) => ({ name, part: shareOfAll(own) / shareOfAll(charges) }))
    .sort((a, b) => b.part - a.part)
    .filter(({ part }, rank) => rank < MAX_ROUTINES_NAMED && part >= LEAST_INNER_PART);
}
