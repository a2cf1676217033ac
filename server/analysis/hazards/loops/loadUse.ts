// On an in-order core, a loaded value that is used before it has arrived.

import { maxBy, sumBy } from "../../../base/collections";
import { writesBack } from "../../../isa/effects";
import type { Op } from "../../code";
import type { EstimatedLoop } from "../../diagnosis";
import type { Stall } from "../../pipeline/inOrder";
import { refOf } from "../../ref";
import { nearbyProducer, opsAfter, opsWithin, touches } from "../neighbours";
import { BUSY_CORE, type Hazard, type Rule, type Scope } from "../rule";
import { estimatedLoops, timeGoesElsewhere, worthwhileGain } from "./bounds";

export const loadUse: Rule<"load-use"> = {
  id: "load-use",
  family: "loop",
  place: 4,
  firesOn: "On an in-order core, a result used too soon: in a loop, or where other work could go between",
  quietOn: "Loads on the critical chain",
  bearsOn: ["chain", ...BUSY_CORE],
  find: (scope) => [
    ...estimatedLoops(scope).flatMap((diagnosis) => hazardOf(scope, diagnosis) ?? []),
    ...(scope.core.isInOrder ? scope.ops : []).flatMap((op) => straightHazardOf(scope, op) ?? []),
  ],
};

/** Outside a tight loop there is no next iteration to borrow from, so the fix needs work that is at hand. */
function straightHazardOf({ core }: Scope, load: Op): Hazard<"load-use"> | undefined {
  const { effects, block } = load;
  if (effects?.operation !== "load" || block.loop?.isInnermost) return undefined;
  const user = opsAfter(load).at(0);
  if (!user?.effects?.reads.includes(effects.writes[0]) || user.stores) return undefined;
  const filler = opsAfter(user).find((op) => canGoBefore(op, user) && !touches(op, effects.writes[0]));
  if (!filler) return undefined;
  const cycles = load.code.costOf(core, load, effects).latency;
  return { at: user, related: [load, filler], facts: { load: refOf(load), cycles, filler: refOf(filler) } };
}

function hazardOf(scope: Scope, diagnosis: EstimatedLoop): Hazard<"load-use"> | undefined {
  // Every instruction on the path moves the waits, so a guess at the path will not do.
  if (diagnosis.choice === "longest") return undefined;
  const { stalls, cycles, chain, busiest } = diagnosis.estimate;
  // No order of instructions hides a load that is part of the chain between iterations.
  const onChain = new Set(chain.links.flatMap(({ to }) => (to.isWriteback ? [] : to.op)));
  const early = stalls.filter((stall) => waitsForLoad(stall) && !onChain.has(stall.on));
  const worst = maxBy(early, (stall) => stall.cycles);
  const then = Math.max(chain.cycles, busiest.cycles, cycles - sumBy(early, (stall) => stall.cycles));
  const related = early.flatMap(({ on, op }) => [on, op]);
  const gain = worthwhileGain(cycles, then);
  if (!worst || !gain || timeGoesElsewhere(scope, diagnosis, related)) return undefined;
  const filler = opsAfter(worst.op).find((op) => canGoBefore(op, worst.op));
  const facts = { load: refOf(worst.on), cycles: worst.cycles, filler: filler && refOf(filler) };
  return { at: worst.op, related, touches: diagnosis.path, facts, gain };
}

function waitsForLoad({ cause, on, register }: Stall): boolean {
  const isBase = on.effects && writesBack(on.effects, register);
  return cause === "result" && on.loads && register !== undefined && !isBase;
}

function canGoBefore(op: Op, user: Op): boolean {
  const { effects } = op;
  if (!effects || op.transfer || effects.accesses.length > 0 || effects.operation === "nop") return false;
  // An instruction that waits for a load itself cannot fill the gap.
  if (effects.reads.some((register) => nearbyProducer(op, register)?.loads)) return false;
  return [user, ...opsWithin(user, op)].every(
    (passed) =>
      !effects.writes.some((register) => touches(passed, register)) &&
      !effects.reads.some((register) => passed.effects?.writes.includes(register)),
  );
}
