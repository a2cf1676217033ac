// Limits where each step waits for the result of the one before.

import { FEW_TRIPS, type LimitOf, type Range } from "../../api/explain";
import { maxBy } from "../../base/collections";
import type { Register } from "../../isa/effects";
import type { Op } from "../code";
import type { EstimatedLoop } from "../diagnosis";
import { type Recurrence, Recurrences } from "../hazards/loops/recurrences";
import { refOf } from "../ref";
import { dependsOnData } from "../values/conditions";
import { producersOf } from "../values/defUse";
import { addressRegisters, feedersOf, producersIn } from "../values/feeders";
import { strideIn } from "./memory";
import { isNearEstimate, isStalled, savingUpTo } from "./pace";
import { costliest, partOf, type Region, type Verdict } from "./region";
import { hits, isVector, regularLoopOf } from "./regularLoops";

/** A chain is the limit once it takes this many times as long as the busiest part of the core. */
export const CHAIN_MARGIN = 1.5;
/** The instructions of a chain must have this part of the time. */
const LEAST_PART = 0.5;
const LEAST_SUSPECTED_PART = 0.3;
/** Every core that runs out of order has this many in flight. */
const OVERLAPPED_INSTRUCTIONS = 64;
const MOST_SAVING = 0.9;
const STORED_CHAIN_SAVING: Range = { low: 0.3, high: 0.8 };
/** Work on more independent items than this at once runs out of registers. */
const MOST_CHAINS = 5;
/** From a load back to its own address there are at most this many steps. */
const MAX_LINKS = 4;
/** A load with less of the time need not be known to hit. */
export const MINOR_PART = 0.05;

export function chain(region: Region, leastPart = LEAST_PART): Verdict | undefined {
  const loop = regularLoopOf(region);
  if (!loop) return chainOfLoads(region);
  const { chain } = loop.estimate;
  if (chain.cycles < CHAIN_MARGIN * loop.floor || isStalled(region))
    return storedChain(region, loop) ?? tableChain(region, loop);
  const isMeasured = isNearEstimate(region);
  if (!isMeasured && !holdsMostTime(region, wovenWith(chain.ops, loop), leastPart)) return undefined;
  if (!chain.ops.every((op) => hits(op, region))) return undefined;
  const kind = isSpilledSum(chain.ops) ? "floatSum" : kindOf(new Recurrences(loop).of(chain));
  return {
    limit: {
      cause: "chain",
      kind,
      instructions: chain.ops.map(refOf),
      cycles: { now: chain.cycles, floor: loop.floor },
    },
    certainty: isMeasured ? "measured" : "likely",
    at: costliest(region, chain.ops),
    saving: isBrief(loop) ? undefined : savingOf(kind, loop),
  };
}

/** In a short loop, much of the time goes to starting it, so a sum that holds it up has less. */
export function suspectedSum(region: Region): Verdict | undefined {
  const found = chain(region, LEAST_SUSPECTED_PART);
  const isSum = found?.limit.cause === "chain" && found.limit.kind === "floatSum";
  return isSum ? { ...found, certainty: "unsure", saving: undefined } : undefined;
}

/** The core overlaps such a loop with its next run, so a shorter chain gains less than its cycles suggest. */
function isBrief({ trips = Infinity, path }: EstimatedLoop): boolean {
  return trips < FEW_TRIPS || trips * path.length < OVERLAPPED_INSTRUCTIONS;
}

function savingOf(kind: LimitOf<"chain">["kind"], loop: EstimatedLoop): Range | undefined {
  const slack = loop.estimate.chain.cycles / loop.floor;
  if (kind === "memory") return STORED_CHAIN_SAVING;
  if (kind !== "floatSum") return savingUpTo(Math.min(MOST_CHAINS, slack));
  // Partial sums also let a scalar loop become a vector one.
  const high = Math.min(MOST_SAVING, 1 - 1 / slack / (isVector(loop) ? 1 : 2));
  return { low: 0.7 * high, high };
}

/** Several chains may feed one another, as in a complex product. */
function wovenWith(chain: Op[], { path, loop }: EstimatedLoop): Op[] {
  const inputsOf = (op: Op): Op[] => feedersOf(op, op.effects?.reads ?? [], loop);
  const feeders = new Set(chain.flatMap(inputsOf));
  return path.filter(
    (op) => chain.includes(op) || (feeders.has(op) && inputsOf(op).some((each) => chain.includes(each))),
  );
}

/** Skid correction leaves the samples of a quick instruction where they fell, which is on the next. */
function holdsMostTime(region: Region, ops: Op[], leastPart = LEAST_PART): boolean {
  const { measured } = region;
  const after = measured.sampledShareOf(new Set(ops.flatMap(({ next }) => next))) / region.share;
  return Math.max(after, partOf(region, ops)) >= leastPart;
}

/** A compiler may keep a sum on the stack, as around a later call. Its author already has it in a local variable. */
function isSpilledSum(chain: Op[]): boolean {
  const isSpill = (op: Op): boolean => op.code.patterns.of(op).kind === "stack" && (op.loads || op.stores);
  const isSum = ({ effects }: Op): boolean => /^float(Multiply)?Add$/.test(effects?.operation ?? "");
  return chain.some(isSpill) && chain.some(isSum) && chain.every((op) => isSpill(op) || isSum(op));
}

function kindOf(recurrence: Recurrence): LimitOf<"chain">["kind"] {
  if (recurrence.kind === "chase") return "loads";
  if (recurrence.kind === "memory") return "memory";
  const isSum = recurrence.kind === "reduction" && recurrence.name === "sum" && !recurrence.isStored;
  return isSum && recurrence.isFloat ? "floatSum" : "other";
}

/** The code alone cannot show that two pointers walk the same array. */
function storedChain(region: Region, { path, loop }: EstimatedLoop): Verdict | undefined {
  for (const load of path) {
    const { readsStoreAt, storeDistance } = region.measured.footprintOf(load) ?? {};
    const store = storeDistance === 1 ? load.code.opAt(readsStoreAt) : undefined;
    const feeders = store ? feedersOf(store, store.effects?.reads ?? [], loop) : [];
    if (!store || !feeders.includes(load)) continue;
    const ops = path.filter(
      (op) =>
        op === store ||
        op === load ||
        (feeders.includes(op) && feedersOf(op, op.effects?.reads ?? [], loop).includes(load)),
    );
    if (!holdsMostTime(region, ops)) continue;
    const limit = { cause: "chain", kind: "memory", instructions: ops.map(refOf) } as const;
    return { limit, certainty: "likely", at: load, saving: STORED_CHAIN_SAVING };
  }
  return undefined;
}

/** As in a histogram, the data decides whether an update meets the last. A stall on a table in the first cache shows that it does. */
function tableChain(region: Region, { values, path, loop }: EstimatedLoop): Verdict | undefined {
  const hasChoices = path.some((op) => op.transfer === "branch" && dependsOnData(op));
  if (!isStalled(region) || hasChoices) return undefined;
  const places = values.places();
  const updates = places.flatMap((load) => {
    const store = places.find(
      ({ access, origin, offset }) => access.stores && origin === load.origin && offset === load.offset,
    );
    const isUpdate =
      store &&
      load.access.loads &&
      (store.op === load.op || feedersOf(store.op, store.op.effects?.reads ?? [], loop).includes(load.op));
    return isUpdate &&
      values.strides().get(load.op) === "irregular" &&
      region.measured.fitsIn(load.op, "first")
      ? [load.op, store.op]
      : [];
  });
  const ops = [...new Set(updates)];
  if (ops.length === 0 || !holdsMostTime(region, ops)) return undefined;
  const limit = { cause: "chain", kind: "table", instructions: ops.map(refOf) } as const;
  return { limit, certainty: "likely", at: costliest(region, ops), saving: STORED_CHAIN_SAVING };
}

/** In a loop with many paths there is no estimate to go by, but the time may still lie on a walk of links that hit. */
function chainOfLoads(region: Region): Verdict | undefined {
  const costly = region.hot.filter((op) => op.loads && partOf(region, [op]) >= MINOR_PART);
  const link = costly.find((load) => addressFeedersOf(load, region).has(load));
  const waiting = costly.filter((load) => link && addressFeedersOf(load, region).has(link));
  if (!link || partOf(region, waiting) < LEAST_PART || !waiting.every((op) => hits(op, region)))
    return undefined;
  return {
    limit: { cause: "chain", kind: "loads", instructions: [...new Set([link, ...waiting])].map(refOf) },
    certainty: "likely",
    at: link,
  };
}

/** The core overlaps a lookup in nested tables with other work unless something waits for it. Time on its loads shows that something does. */
export function nestedLookup(region: Region): Verdict | undefined {
  // The address of a stream is known ahead, so its load is no step of a lookup.
  const isStep = (op: Op): boolean => op.loads && !op.transfer && strideIn(op, region) === undefined;
  const costly = region.hot.filter((op) => isStep(op) && partOf(region, [op]) >= MINOR_PART);
  const walks = costly.map((last) =>
    costly.filter((op) => op === last || addressFeedersOf(last, region).has(op)),
  );
  const walk = maxBy(walks, (loads) => partOf(region, loads)) ?? [];
  if (walk.length < 2 || partOf(region, walk) < LEAST_PART || !walk.every((op) => hits(op, region)))
    return undefined;
  const limit = { cause: "chain", kind: "lookup", instructions: walk.map(refOf) } as const;
  return { limit, certainty: "unsure", at: costliest(region, walk) };
}

function addressFeedersOf(load: Op, { loop }: Region): Set<Op> {
  const feeders = new Set<Op>();
  const inputsOf = (op: Op, registers: Register[]): Op[] =>
    loop ? producersIn(loop, op, registers) : registers.flatMap((register) => producersOf(op, register).ops);
  let nearest = inputsOf(load, load.effects?.accesses.flatMap(addressRegisters) ?? []);
  for (let links = 0; links < MAX_LINKS; links++) {
    const fresh = nearest.filter((op) => !feeders.has(op) && !op.callsOut && feeders.add(op));
    nearest = fresh.flatMap((op) => inputsOf(op, op.effects?.reads ?? []));
  }
  return feeders;
}
