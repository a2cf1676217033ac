// On an in-order core, a loaded value that is used before it has arrived.

import { maxBy, sumBy } from "../../../base/collections";
import { writesBack } from "../../../isa/effects";
import { cite } from "../../cite";
import type { Op } from "../../code";
import type { Iteration } from "../../iterations";
import type { Stall } from "../../pipeline/inOrder";
import { nearbyProducer, opsAfter, opsWithin, touches } from "../neighbours";
import type { Hazard, Rule, Scope } from "../rule";
import { estimatedLoops, gainSentence, inCycles, timeGoesElsewhere, WORTHWHILE_GAIN } from "./bounds";

export const loadUse: Rule = {
  id: "load-use",
  family: "loop",
  place: 4,
  firesOn: "On an in-order core, a result used too soon: in a loop, or where other work could go between",
  quietOn: "Loads on the critical chain",
  find: (scope) => [
    ...estimatedLoops(scope).flatMap((iteration) => hazardOf(scope, iteration) ?? []),
    ...(scope.core.isInOrder ? scope.ops : []).flatMap((op) => straightHazardOf(scope, op) ?? []),
  ],
};

const SUMMARY = "This uses a loaded value before it is ready, and holds up everything behind it.";

/** Outside a tight loop there is no next iteration to borrow from, so the fix needs work that is at hand. */
function straightHazardOf({ core }: Scope, load: Op): Hazard | undefined {
  const { effects, block } = load;
  if (effects?.operation !== "load" || block.loop?.isInnermost) return undefined;
  const user = opsAfter(load).at(0);
  if (!user?.effects?.reads.includes(effects.writes[0]) || user.stores) return undefined;
  const filler = opsAfter(user).find((op) => canGoBefore(op, user) && !touches(op, effects.writes[0]));
  if (!filler) return undefined;
  const latency = inCycles(load.code.costOf(core, load, effects).latency);
  return {
    at: user,
    related: [load, filler],
    summary: SUMMARY,
    evidence: `${core.name} runs instructions in order, and ${cite(load)} takes ${latency}.`,
    fix: {
      assembly: `Schedule ${cite(filler)} between the load and its use.`,
      source: `Compile ${user.code.idioms.forThisCore}.`,
    },
  };
}

function hazardOf(scope: Scope, iteration: Iteration): Hazard | undefined {
  // Every instruction on the path moves the waits, so a guess at the path will not do.
  if (iteration.choice === "longest") return undefined;
  const { stalls, cycles, chain, busiest } = iteration.estimate;
  // No order of instructions hides a load that is part of the chain between trips.
  const onChain = new Set(chain.links.flatMap(({ to }) => (to.isWriteback ? [] : to.op)));
  const early = stalls.filter((stall) => waitsForLoad(stall) && !onChain.has(stall.on));
  const worst = maxBy(early, (stall) => stall.cycles);
  const then = Math.max(chain.cycles, busiest.cycles, cycles - sumBy(early, (stall) => stall.cycles));
  const related = early.flatMap(({ on, op }) => [on, op]);
  if (!worst || cycles < then * WORTHWHILE_GAIN || timeGoesElsewhere(scope, iteration, related))
    return undefined;
  const filler = opsAfter(worst.op).find((op) => canGoBefore(op, worst.op));
  const pipelining = "load the next iteration's value before using this one's (software pipelining)";
  return {
    at: worst.op,
    related,
    touches: iteration.path,
    summary: SUMMARY,
    evidence:
      `${scope.core.name} runs instructions in order, ` +
      `so it waits ${inCycles(worst.cycles)} here for ${cite(worst.on)}. ${gainSentence(cycles, then)}`,
    fix: {
      assembly: filler
        ? `Schedule independent work, such as ${cite(filler)}, between the load and its use, or ${pipelining}.`
        : `Unroll and schedule all the loads first, or ${pipelining}.`,
      source:
        `Compile ${worst.op.code.idioms.forThisCore}, ` +
        "and unroll the loop so that it loads several elements before it uses the first.",
    },
  };
}

function waitsForLoad({ cause, on, register }: Stall): boolean {
  const isBase = on.effects && writesBack(on.effects, register);
  return cause === "result" && on.loads && register !== undefined && !isBase;
}

function canGoBefore(op: Op, user: Op): boolean {
  const { effects } = op;
  if (!effects || op.transfer || effects.accesses.length > 0 || effects.operation === "nop") return false;
  // What waits for a load itself fills no gap.
  if (effects.reads.some((register) => nearbyProducer(op, register)?.loads)) return false;
  return [user, ...opsWithin(user, op)].every(
    (passed) =>
      !effects.writes.some((register) => touches(passed, register)) &&
      !effects.reads.some((register) => passed.effects?.writes.includes(register)),
  );
}
