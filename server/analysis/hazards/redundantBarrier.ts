// A memory barrier with another at least as strong beside it, and no access between them.

import { barrierOf, covers } from "../../isa/barriers";
import type { Op } from "../code";
import { refOf } from "../ref";
import { isInert, setsLiveFlags } from "./neighbours";
import type { Hazard, Rule } from "./rule";

/** How many instructions one search looks at before it gives up. */
const SEARCH_LIMIT = 200;

type Side = "before" | "after";

export const redundantBarrier: Rule<"redundant-barrier"> = {
  id: "redundant-barrier",
  family: "job",
  place: 2,
  firesOn: "A barrier that another as strong covers, with no access between. It says which can go",
  quietOn: "Barriers that do not cover each other, such as `ishld` and `ishst`",
  bearsOn: ["contention", "unknown"],
  find({ ops }) {
    const barriers = ops.filter((op) => barrierOf(op) && !setsLiveFlags(op));
    // Each is judged with the earlier ones gone, so that all the advice can be followed at once.
    const redundant = new Map<Op, Hazard<"redundant-barrier">>();
    for (const side of ["before", "after"] as const) {
      for (const op of barriers.filter((barrier) => !redundant.has(barrier))) {
        const others = coversOf(op, side, redundant);
        if (others) redundant.set(op, hazardOf(op, others, side));
      }
    }
    return [...redundant.values()];
  },
};

/** The barriers that every path on one side meets before any access, if all are at least as strong. */
function coversOf(op: Op, side: Side, gone: Map<Op, unknown>): Op[] | undefined {
  const others = new Set<Op>();
  const reached = new Set([op]);
  for (const current of reached) {
    const { block } = current;
    const neighbours = side === "before" ? current.previous : current.next;
    const isOpen =
      side === "before" ? block.isEntry && current === block.first : block.leaves && current === block.last;
    if (isOpen || neighbours.length === 0 || reached.size > SEARCH_LIMIT) return undefined;
    for (const other of neighbours) {
      if (other !== op && !gone.has(other) && covers(other, op)) others.add(other);
      else if (barrierOf(other) || isInert(other)) reached.add(other);
      else return undefined;
    }
  }
  return others.size > 0 ? [...others] : undefined;
}

function hazardOf(op: Op, others: Op[], side: Side): Hazard<"redundant-barrier"> {
  const facts = { covers: others.map(refOf), side };
  return { at: op, related: others, facts, gain: { instructions: 1 }, rewrite: { replaces: [op], code: [] } };
}
