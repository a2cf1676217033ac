// Limits of a loop that no slow instruction holds up: a chain of results, scalar code, or simply a busy core.
// They rest on the loop's estimate, so each needs the samples to agree that nothing else is going on.

import type { LimitOf, Range } from "../../api/explain";
import { isRegister, type Operand } from "../../isa/effects";
import type { Op } from "../code";
import type { EstimatedLoop } from "../diagnosis";
import { type Recurrence, Recurrences } from "../hazards/loops/recurrences";
import { canShow } from "../missEvidence";
import { refOf } from "../ref";
import { addressRegisters, feedersOf } from "../values/feeders";
import { strideIn } from "./memory";
import { costliest, partOf, type Region, type Verdict } from "./region";
import { divider, isDivide } from "./stalls";

/** A chain is the limit once it takes this many times as long as the busiest part of the core. */
const CHAIN_MARGIN = 1.5;
/** The instructions of a chain must have this part of the time, and a loop's usual path this part. */
const LEAST_PARTS = { chain: 0.5, path: 0.85 };
const MOST_SAVING = 0.9;
const SAVINGS: Record<"storedChain" | "vectors" | "byteVectors", Range> = {
  storedChain: { low: 0.3, high: 0.8 },
  vectors: { low: 0.6, high: 0.9 },
  byteVectors: { low: 0.8, high: 0.95 },
};
const VECTOR_BYTES = 16;
/** A shorter array is over before vectors can pay. */
const LEAST_ARRAY_BYTES = 512;

export function chain(region: Region): Verdict | undefined {
  const loop = regularLoopOf(region);
  if (!loop) return undefined;
  const { chain } = loop.estimate;
  if (chain.cycles < CHAIN_MARGIN * loop.floor) return storedChain(region, loop);
  const kind = kindOf(new Recurrences(loop).of(chain));
  // Several chains may be woven together, as in a complex product.
  const woven = loop.path.filter(
    (op) =>
      feedersOf(op, op.effects?.reads ?? [], loop.loop).some((feeder) => chain.ops.includes(feeder)) &&
      chain.ops.some((link) => feedersOf(link, link.effects?.reads ?? [], loop.loop).includes(op)),
  );
  if (
    !holdsMostTime(region, [...new Set([...chain.ops, ...woven])]) ||
    !chain.ops.every((op) => hits(op, region))
  )
    return undefined;
  const high = Math.min(MOST_SAVING, 1 - loop.floor / chain.cycles / (isVector(loop) ? 1 : 2));
  return {
    limit: {
      cause: "chain",
      kind,
      instructions: chain.ops.map(refOf),
      cycles: { now: chain.cycles, floor: loop.floor },
    },
    certainty: "likely",
    at: costliest(region, chain.ops),
    saving:
      kind === "floatSum" ? { low: 0.7 * high, high } : kind === "memory" ? SAVINGS.storedChain : undefined,
  };
}

/** Skid correction leaves the samples of a quick instruction where they fell, which is on the next. */
function holdsMostTime(region: Region, ops: Op[]): boolean {
  const { measured } = region;
  const after =
    measured.sampledShareOf(new Set(ops.flatMap(({ next }) => next))) / measured.shareOf(region.ops);
  return Math.max(after, partOf(region, ops)) >= LEAST_PARTS.chain;
}

function kindOf(recurrence: Recurrence): LimitOf<"chain">["kind"] {
  if (recurrence.kind === "reduction")
    return recurrence.isStored
      ? "other"
      : recurrence.isFloat && recurrence.name === "sum"
        ? "floatSum"
        : "other";
  return recurrence.kind === "chase" ? "loads" : recurrence.kind === "memory" ? "memory" : "other";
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
    return { limit, certainty: "likely", at: load, saving: SAVINGS.storedChain };
  }
  return undefined;
}

/** Go's compiler makes no vector code, so there this would be no answer. */
export function scalarCode(region: Region): Verdict | undefined {
  const loop = independentLoopOf(region);
  if (loop?.choice !== "only" || isVector(loop) || loop.path[0].code.language === "go") return undefined;
  const branches = loop.path.filter(({ transfer }) => transfer === "branch");
  const exits = branches.filter((branch) => !isCounting(branch, branch.effects?.reads ?? [], loop));
  const accesses = loop.path.filter(({ loads, stores }) => loads || stores);
  const [fixed, walking] = [accesses.filter(isFixed), accesses.filter((op) => !isFixed(op))];
  const isCounted = exits.length < branches.length;
  if (!isCounted || walking.length === 0 || fixed.some(({ stores }) => stores)) return undefined;
  if (!walking.every((op) => walksAnArray(op, region, loop)) || !carriesOnlySums(loop)) return undefined;
  const elementBytes = Math.max(...walking.map(({ effects }) => effects?.accesses[0].bytes ?? 0));
  const hasStores = walking.some(({ stores }) => stores);
  const reloads = hasStores ? fixed.map(refOf) : [];
  const isInCache = walking.some((op) => region.measured.fitsIn(op, "second"));
  return {
    limit: {
      cause: "not-vectorised",
      elementBytes,
      reloads,
      earlyExit: branches.length > 1 ? refOf(exits.at(0) ?? branches[0]) : undefined,
    },
    certainty: branches.length > 1 && !hasStores ? "unsure" : "likely",
    at: costliest(region, walking),
    saving:
      isInCache && (hasStores || branches.length === 1) && elementBytes < VECTOR_BYTES / 2
        ? SAVINGS[elementBytes === 1 ? "byteVectors" : "vectors"]
        : undefined,
  };
}

function walksAnArray(op: Op, region: Region, loop: EstimatedLoop): boolean {
  const access = op.effects?.accesses[0];
  const stride = strideIn(op, region);
  if (!access || (region.measured.footprintOf(op)?.bytes ?? Infinity) < LEAST_ARRAY_BYTES) return false;
  if (stride !== undefined) return Math.abs(stride) === access.bytes;
  return op.code.patterns.of(op).kind !== "strided" && isCounting(op, addressRegisters(access), loop);
}

/** Whether some registers are sums of counters, and of values that are loaded from fixed addresses. */
function isCounting(op: Op, registers: string[], { loop, values }: EstimatedLoop): boolean {
  const isCounter = (feeder: Op): boolean => values.isInduction(feeder, feeder.effects?.writes[0] ?? "");
  const isSum = ({ effects, opcode }: Op): boolean =>
    Boolean(effects?.sum ?? effects?.extension) || opcode === "compare" || opcode === "step";
  const feeders = feedersOf(op, registers, loop);
  return (
    feeders.some(isCounter) && feeders.every((feeder) => (feeder.loads ? isFixed(feeder) : isSum(feeder)))
  );
}

function carriesOnlySums(loop: EstimatedLoop): boolean {
  const recurrence = new Recurrences(loop).of(loop.estimate.chain);
  const isIntegerSum = recurrence.kind === "reduction" && !recurrence.isFloat && !recurrence.isStored;
  return recurrence.kind === "induction" || isIntegerSum;
}

export function busyCore(region: Region): Verdict | undefined {
  const loop = independentLoopOf(region);
  if (loop?.choice !== "only" || loop.estimate.chain.cycles >= CHAIN_MARGIN * loop.floor) return undefined;
  const isKnownToHit = (op: Op): boolean =>
    hits(op, region) && region.measured.fitsIn(op, "second") !== false;
  if (!loop.path.every(isKnownToHit) || loop.failedForwards.length > 0) return undefined;
  // A divider that is always busy holds up the whole loop, and its time is then spread over all of that.
  if (loop.estimate.busiest.nodes.every(({ op }) => isDivide(op))) return divider(region);
  const at = costliest(region, loop.path);
  if (isVector(loop) && region.measured.core.hasAvx2 && !at.code.ops.some(isWiderThanSse))
    return { limit: { cause: "build", kind: "narrowVectors" }, certainty: "likely", at };
  const { name, cycles } = loop.estimate.busiest;
  return {
    limit: { cause: "instructions", isVector: isVector(loop), busiest: name, cycles },
    certainty: isVector(loop) ? "likely" : "unsure",
    at,
  };
}

function isWiderThanSse({ effects }: Op): boolean {
  return (effects?.bits ?? 0) > 8 * VECTOR_BYTES;
}

/** A loop that its estimate can speak for: it calls nothing, and nearly always takes one path. */
function regularLoopOf(region: Region): EstimatedLoop | undefined {
  const { estimated } = region;
  const isRegular =
    estimated &&
    !estimated.causes.includes("variable-work") &&
    partOf(region, estimated.path) >= LEAST_PARTS.path;
  return isRegular ? estimated : undefined;
}

/** A regular loop in which no load was seen to read what an earlier iteration stored. */
function independentLoopOf(region: Region): EstimatedLoop | undefined {
  const isCarried = region.ops.some((op) => region.measured.footprintOf(op)?.storeDistance);
  return isCarried ? undefined : regularLoopOf(region);
}

/** Whether an instruction can be taken not to wait for memory. */
function hits(op: Op, region: Region): boolean {
  const { measured } = region;
  if (!(op.loads || op.stores) || canShow(measured, "cacheMiss")) return true;
  const pattern = op.code.patterns.of(op);
  if (pattern.kind === "same-line") return hits(pattern.leader, region);
  const isStream = Math.abs(strideIn(op, region) ?? Infinity) <= (op.effects?.accesses[0].bytes ?? 0);
  return isStream || (measured.fitsIn(op, "second") ?? (isFixed(op) || pattern.kind === "small-table"));
}

function isFixed(op: Op): boolean {
  const pattern = op.code.patterns.of(op);
  return pattern.kind === "same-line"
    ? isFixed(pattern.leader)
    : pattern.kind === "fixed" || pattern.kind === "stack";
}

/** SVE's accesses have no fixed size. */
function isVector({ path }: EstimatedLoop): boolean {
  const isWide = (operand: Operand): boolean => isRegister(operand) && operand.bits >= 8 * VECTOR_BYTES;
  return path.some(
    ({ effects }) =>
      effects?.operands.some(isWide) &&
      effects.accesses.some(({ bytes = VECTOR_BYTES }) => bytes >= VECTOR_BYTES),
  );
}
