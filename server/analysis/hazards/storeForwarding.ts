// A load that needs more than a store just before it wrote, so that it waits for the store to reach the cache.

import type { RuleId } from "../../api/analysis";
import { bytesOfEach, failuresOnWayInto } from "../pipeline/forwarding";
import { refOf } from "../ref";
import type { Hazard, Rule, Scope } from "./rule";

/** These rest on the estimate of a loop, which leaves such a wait out. */
const ESTIMATE_RULES: RuleId[] = [
  "false-dependency",
  "loop-carried-chain",
  "divider-pressure",
  "loop-overhead",
  "loop-alignment",
];

export const storeForwarding: Rule<"store-forwarding"> = {
  id: "store-forwarding",
  family: "loop",
  place: 5,
  firesOn: "A load that needs more than a store in the last 24 instructions wrote",
  quietOn: "In-order cores; two halves that the core joins",
  bearsOn: ["chain", "unknown"],
  find: hazardsIn,
};

function hazardsIn({ loops, ops, core, measured }: Scope): Hazard<"store-forwarding">[] {
  const blocks = [...new Set(ops.map(({ block }) => block))];
  const failures = [
    ...blocks
      .filter((block) => block.ops.some(({ loads }) => loads))
      .flatMap((block) => failuresOnWayInto(block, core, (before) => measured?.samplesOn(before.ops) ?? 0)),
    ...loops.flatMap(({ choice, failedForwards }) => (choice === "longest" ? [] : failedForwards)),
  ];
  const inLoops = new Set(loops.flatMap(({ failedForwards }) => failedForwards.map(({ load }) => load.op)));
  return failures.map(({ store, load }) => ({
    at: load.op,
    related: [store.op],
    facts: {
      store: refOf(store.op),
      storedBytes: store.access.bytes ?? 0,
      loadedBytes: bytesOfEach(load),
      isFromEarlierIteration: store.iteration < load.iteration,
    },
    supersedes: inLoops.has(load.op) ? ESTIMATE_RULES : undefined,
  }));
}
