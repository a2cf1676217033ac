// A loop in which each load's address is the result of the last one, so that their latencies add up.

import { groupBy, maxBy } from "../../base/collections";
import { cite } from "../cite";
import type { Op } from "../code";
import type { Loop } from "../flow/loops";
import type { Measurements } from "../measurements";
import { canShow, missEvidence } from "../missEvidence";
import type { Hazard, Rule, Scope } from "./rule";

/** The part of its loop's time from which a chase is what holds the loop up. */
const LEAST_LOOP_SHARE = 0.3;
/** A narrower value is a length or a state, and no link. */
const LEAST_LINK_BYTES = 4;
/** About as many misses as a core keeps in flight. */
const LOOK_AHEAD = 8;

export const pointerChase: Rule = {
  id: "pointer-chase",
  family: "measured",
  place: 1,
  firesOn: "A load whose address comes from the last iteration's load, with 30% of its loop's time",
  quietOn: "Chains within a small table",
  find: (scope) =>
    [...groupBy(scope.ops, ({ block }) => block.loop)].flatMap(([loop, ops]) =>
      loop ? chasesIn(loop, ops, scope) : [],
    ),
};

function chasesIn(loop: Loop, ops: Op[], { code, measured, loops }: Scope): Hazard[] {
  const path = loops.find((iteration) => iteration.loop === loop)?.path ?? [];
  const candidates = measured ? ops.filter((op) => measured.shareOf([op]) > 0) : path;
  const worthALook = (op: Op): boolean =>
    op.loads && (loop.isInnermost || (measured?.shareOf([op]) ?? 0) >= LEAST_LOOP_SHARE);
  const byLink = groupBy(candidates.filter(worthALook), (op) => {
    const pattern = code.patterns.of(op);
    return pattern.kind === "chase" ? pattern.source : undefined;
  });
  return [...byLink].flatMap(([link, loads]) => {
    if (!link) return [];
    const all = [...new Set([link, ...loads])];
    if (!measured) {
      const isLink = (link.effects?.accesses[0].bytes ?? 0) >= LEAST_LINK_BYTES && path.includes(link);
      return isLink && path.every(({ transfer }) => transfer !== "call") ? [hazard(link, link, all, [])] : [];
    }
    if (measured.shareOf(all) < LEAST_LOOP_SHARE * measured.shareOf(loop.ops())) return [];
    const slowest = maxBy(all, (op) => measured.shareOf([op])) ?? link;
    return [hazard(slowest, link, all, measuredMisses(measured, slowest))];
  });
}

function measuredMisses(measured: Measurements, load: Op): string[] {
  const found = [missEvidence(measured, load, "cacheMiss"), missEvidence(measured, load, "tlbMiss")];
  const unseen = canShow(measured, "cacheMiss")
    ? "Few cache misses were seen here, so this is the latency of hits."
    : "The recording has no miss events to tell which cache answers.";
  return found.some(Boolean) ? found.filter((sentence) => sentence !== undefined) : [unseen];
}

function hazard(at: Op, link: Op, loads: Op[], misses: string[]): Hazard {
  const prefetch = at.code.architecture === "aarch64" ? "`prfm pldl1keep`" : "`prefetcht0`";
  const dependence =
    at === link
      ? "The address of this load comes from its own result in the iteration before."
      : `The address of this load comes from ${cite(link)}, whose own address comes from its result in the iteration before.`;
  return {
    at,
    related: loads,
    summary: "Pointer chase: each step must wait for the load of the step before.",
    evidence: [dependence, ...misses].join(" "),
    fix: {
      assembly:
        "Walk several independent chains in one loop, so that their loads overlap. " +
        `A ${prefetch} helps only if a node holds the address of one about ${LOOK_AHEAD} steps on.`,
      source:
        "Keep the elements in an array, or allocate the nodes in the order that they are visited. " +
        "Batch independent lookups and interleave their steps. Above a few MiB, use huge pages (`madvise(MADV_HUGEPAGE)`).",
    },
  };
}
