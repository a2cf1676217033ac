// What the recording's other events say about who took the time: a load that misses often is a likelier culprit than
// one that never does.

import type { ProfileEvent } from "../../api/event";
import type { Op } from "../code";
import { causeOfEvent, cyclesIn } from "../evidence";
import type { Measurements } from "../measurements";
import type { Candidate } from "./candidates";

/** An event speaks for a candidate by up to this factor, and against it by the other. */
const FOR = 6;
const AGAINST = 0.1;
/** With fewer samples in the whole recording, their absence here proves nothing. */
const LEAST_SAMPLES = 20;

export function weighByWitnesses(candidate: Candidate, pile: Op, measured: Measurements): Candidate {
  const { op } = candidate;
  const witnesses = witnessesOf(candidate, measured);
  if (witnesses.length === 0) return candidate;
  const pileShare = measured.sampledShareOf([pile]);
  const testimonies = witnesses.map(({ event, cyclesEach }) => {
    const share = measured.shareOf([op], event);
    const cycles = share * measured.evidence.total.periods[event.index] * (cyclesEach ?? Infinity);
    const explained =
      share > 0
        ? Math.min(1, cycles / (cyclesIn(measured.evidence, measured.evidence.costs[pile.index]) ?? 0))
        : 0;
    return { event, share, support: Math.min(1, share / pileShare) * explained };
  });
  const [best] = testimonies.sort((a, b) => b.support - a.support);
  const witness = best.support > 1 / 2 ? { event: best.event.label, share: best.share } : undefined;
  return { ...candidate, witness, weight: candidate.weight * (AGAINST + FOR * best.support) };
}

interface Witness {
  event: ProfileEvent;
  /** What one such event costs. Absent for SPE, whose counts are of sampled operations. */
  cyclesEach?: number;
}

function witnessesOf({ op, kind }: Candidate, measured: Measurements): Witness[] {
  const { events, speEvents } = measured.evidence;
  const usable = (list: ProfileEvent[]): ProfileEvent[] =>
    list.filter(({ samples }) => samples >= LEAST_SAMPLES);
  if (op.transfer === "call" || !op.effects) return [];
  // A store is done before its line has come, so its latency shows no miss.
  const sign =
    kind === "misprediction" ? "mispredict" : op.stores && !op.loads ? "l1-miss" : "execution-latency";
  const fromSpe = usable(speEvents).find(({ name }) => name === sign);
  if (fromSpe) return [{ event: fromSpe }];
  const counted = (...causes: string[]): ProfileEvent[] =>
    usable(events).filter((event) => causes.includes(causeOfEvent(event)));
  if (kind === "misprediction")
    return counted("branchMiss").map((event) => ({ event, cyclesEach: measured.core.mispredictCycles }));
  // An atomic or a divide with a memory operand is slow without missing.
  const isPlainAccess =
    op.effects.accesses.length > 0 && !/^(atomic|string|divide|floatDivide)$/.test(op.effects.operation);
  if (!isPlainAccess || counted("cacheMiss").length === 0) return [];
  return counted("cacheMiss", "tlbMiss").map((event) => ({ event, cyclesEach: measured.core.memoryCycles }));
}
