// A loop in which each load's address is the result of the last one, so that their latencies add up.

import { groupBy, maxBy } from "../../base/collections";
import { prefetchName } from "../../isa/rewrite/prefetch";
import type { Op } from "../code";
import type { Loop } from "../flow/loops";
import type { Measurements } from "../measurements";
import { accessMisses, canShow } from "../missEvidence";
import { refOf } from "../ref";
import type { Hazard, Rule, Scope } from "./rule";

/** The part of its loop's time from which a chase is what holds the loop up. */
const LEAST_LOOP_SHARE = 0.3;
/** A narrower value is a length or a state, and no link. */
const LEAST_LINK_BYTES = 4;

export const pointerChase: Rule<"pointer-chase"> = {
  id: "pointer-chase",
  family: "measured",
  place: 1,
  firesOn: "A load whose address comes from the last iteration's load, with 30% of its loop's time",
  quietOn: "Chains within a small table, or whose footprint fits in L1",
  bearsOn: ["memory", "chain", "unknown"],
  namesLimit: true,
  find: (scope) =>
    [...groupBy(scope.ops, ({ block }) => block.loop)].flatMap(([loop, ops]) =>
      loop ? chasesIn(loop, ops, scope) : [],
    ),
};

function chasesIn(loop: Loop, ops: Op[], { code, measured, loops }: Scope): Hazard<"pointer-chase">[] {
  const path = loops.find((diagnosis) => diagnosis.loop === loop)?.path ?? [];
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
      return isLink && path.every(({ transfer }) => transfer !== "call") ? [hazardOf(link, link, all)] : [];
    }
    if (measured.shareOf(all) < LEAST_LOOP_SHARE * measured.shareOf(loop.ops())) return [];
    const slowest = maxBy(all, (op) => measured.shareOf([op])) ?? link;
    return measured.fitsIn(slowest, "first") ? [] : [hazardOf(slowest, link, all, measured)];
  });
}

function hazardOf(at: Op, link: Op, loads: Op[], measured?: Measurements): Hazard<"pointer-chase"> {
  return {
    at,
    related: loads,
    facts: {
      link: refOf(link),
      misses: measured && accessMisses(measured, at),
      canShowMisses: measured !== undefined && canShow(measured, "cacheMiss"),
      prefetch: prefetchName(at.code.architecture, false),
    },
    confidence: measured ? "high" : "medium",
    supersedes: ["missing-load"],
  };
}
