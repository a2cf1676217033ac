// Answers for the time in allocators, locks and other library routines.

import type { Limit, Range } from "../../api/explain";
import { groupBy } from "../../base/collections";
import type { Candidate } from "./candidate";
import { calleesOf, type Charge, heaviest, shareOfAll } from "./charges";
import type { Purpose } from "./routines";

const MAX_ROUTINES_NAMED = 3;
/** Only these have a fix that removes most of their calls, or most of each call. */
const SAVINGS: Partial<Record<Purpose, Range>> = {
  allocation: { low: 0.6, high: 1 },
  missingInstruction: { low: 0.7, high: 1 },
};

export function libraryCandidates(charges: Charge[], threads: number): Candidate[] {
  const byPurpose = groupBy(charges, ({ purpose }) => purpose);
  return [...byPurpose].flatMap(([purpose, all]) =>
    purpose === undefined
      ? []
      : groupsOf(all, purpose).map((group): Candidate => {
          const [{ site }] = heaviest(
            group.some(({ site }) => site) ? group.filter(({ site }) => site) : group,
            ({ site }) => site,
          );
          return {
            limit: limitOf(purpose, group, threads),
            certainty: "measured",
            share: shareOfAll(group),
            place: site ?? { host: heaviest(group, ({ leaf }) => leaf)[0].leaf },
            saving: SAVINGS[purpose],
          };
        }),
  );
}

/**
 * One cause is one answer. What is allocated or locked in one place is freed or unlocked in another, and a collector
 * has no caller at all. A routine of no known purpose is an answer of its own for each call.
 */
function groupsOf(charges: Charge[], purpose: Purpose): Charge[][] {
  if (purpose === "allocation" || purpose === "lock") return [charges];
  return [
    ...groupBy(charges, ({ site, leaf }) => (purpose === "other" ? (site ?? leaf) : site?.host)).values(),
  ];
}

function limitOf(purpose: Purpose, charges: Charge[], threads: number): Limit {
  const called = charges.filter(({ site }) => site);
  const routines = calleesOf(called.length > 0 ? called : charges);
  const [routine] = routines;
  if (purpose === "allocation") return { cause: purpose, routines: routines.slice(0, MAX_ROUTINES_NAMED) };
  if (purpose === "lock") return { cause: "contention", kind: "lock", routine, threads };
  if (purpose === "missingInstruction") return { cause: "build", kind: purpose, routine };
  if (purpose === "systemCall") return { cause: "kernel", routine };
  return { cause: "library", routine, family: purpose };
}
