// Whether a region waits for memory. Time on a load does not show that, since a load that hits takes time too. It takes
// counted misses, or a footprint that overflows the caches.

import type { Certainty, LimitOf, Range } from "../../api/explain";
import { sumBy } from "../../base/collections";
import { CACHE_LINE_BYTES, strideOf } from "../addressPatterns";
import type { Op } from "../code";
import { isInLoop } from "../flow/loops";
import { isPlainAccess } from "../hazards/missingLoad";
import { accessMisses, canShow } from "../missEvidence";
import { LONG_TRIPS } from "../registers/trips";
import { measuredPatternOf } from "../shortWalks";
import { dependsOnData } from "../values/conditions";
import { producersOf } from "../values/defUse";
import { addressRegisters, feedersOf } from "../values/feeders";
import { hasNoStall, isStalled, savingOfStall } from "./pace";
import { costliest, mayMiss, partOf, type Region, sampledOps, type Verdict } from "./region";
import { TELLING_PART } from "./stalls";

type Pattern = LimitOf<"memory">["pattern"];

/** A stream is limited by memory if the core could take more bytes a cycle than these, from beyond each cache. */
const STREAM_BYTES_PER_CYCLE = { last: 5, second: 24 };
/** A footprint is a rough figure, so it must be this many times the size of the cache. */
const OVERFLOW = 2;
/** With no footprint and no miss event, one load must take this much of a loop that has this many instructions, or this stride. */
const LONE_LOAD = { part: 0.6, instructions: 6, stride: 1024 };
/** The parts of a region that loads must have, where nothing else speaks for a miss. A load that hits takes less than `contrast` usual instructions. */
const SLOW_LOADS = { each: 0.08, all: 0.4, contrast: 25 };
const PREFETCHED_TRIPS = 500;
/** Walking the data in order saves this much of the time of a loop with a long stride. */
const STRIDE_SAVING: Range = { low: 0.55, high: 0.9 };

export function misses(region: Region): Verdict | undefined {
  const accesses = region.hot.filter(isPlainAccess);
  const certainties = new Map(accesses.map((op) => [op, certaintyOfMisses(op, region)]));
  const missing = accesses.filter((op) => certainties.get(op));
  if (partOf(region, missing) < TELLING_PART) return undefined;
  const at = costliest(region, missing);
  const limit = limitAt(at, patternOf(at, region), partOf(region, missing), region);
  const certainty = certainties.get(at) ?? "unsure";
  const usual = limit.pattern === "strided" && at.block.loop?.parent ? STRIDE_SAVING : undefined;
  // A new order makes a walk hit. How much smaller other data can be made, only its author knows.
  const canHit = certainty !== "unsure" && (limit.pattern === "strided" || limit.pattern === "scattered");
  return { limit, certainty, at, saving: (canHit ? savingOfStall(region) : undefined) ?? usual };
}

/** Where nothing else is found, and no miss was counted, a few loads that hold most of the time are what the code waits for. */
export function slowLoads(region: Region): Verdict | undefined {
  const { hot, measured } = region;
  if (canShow(measured, "cacheMiss") || hasNoStall(region)) return undefined;
  const isFar = (op: Op): boolean => measured.fitsIn(op, "second") === false;
  // A chase has all of its time on its load, even if that hits. What may run in order must be seen to range far.
  const mayBeFar = (op: Op): boolean =>
    isFar(op) ||
    (mayMiss(op, region) && !["stream", "chase"].includes(patternOf(op, region)) && !isGivenItsAddress(op));
  const loads = hot.filter(
    (op) => op.loads && isPlainAccess(op) && partOf(region, [op]) >= SLOW_LOADS.each && mayBeFar(op),
  );
  const part = partOf(region, loads);
  if (part < SLOW_LOADS.all) return undefined;
  const at = costliest(region, loads);
  const usual = (1 - part) / (sampledOps(region).length - loads.length);
  if (!(partOf(region, [at]) >= SLOW_LOADS.contrast * usual)) return undefined;
  // A short stream ends before a prefetcher can follow it, so what misses is the start of each.
  const isBrief = patternOf(at, region) === "stream" && (region.diagnosis?.trips ?? 0) < PREFETCHED_TRIPS;
  const pattern = isBrief ? "scattered" : patternOf(at, region);
  return { limit: limitAt(at, pattern, part, region), certainty: "unsure", at };
}

function certaintyOfMisses(op: Op, region: Region): Certainty | undefined {
  const { measured } = region;
  if (accessMisses(measured, op).length > 0) return "measured";
  if (canShow(measured, "cacheMiss") || patternOf(op, region) === "stream") return undefined;
  const [bytes, caches] = [measured.footprintOf(op)?.bytes, measured.evidence.registers?.caches];
  if (bytes && caches && isGivenItsAddress(op)) return bytes > caches.last ? "unsure" : undefined;
  if (isStalled(region) && measured.fitsIn(op, "first") === false && isOnlySuspect(region)) return "likely";
  if (!bytes || !caches) return standsAlone(op, region) ? "unsure" : undefined;
  if (bytes <= OVERFLOW * caches.second) return undefined;
  // A short list whose items come and go ranges over much memory, and yet hits. Only the loop's pace rules that out.
  return isStalled(region) || bytes > caches.last ? "likely" : "unsure";
}

/** With no branch on data, a stall can only be memory's. It then counts even if the data is no further than the second cache. */
function isOnlySuspect({ ops }: Region): boolean {
  return !ops.some((op) => op.transfer === "branch" && dependsOnData(op));
}

/** The caller may pass addresses in order, and then a large footprint costs nothing. */
function isGivenItsAddress(op: Op): boolean {
  const registers = op.effects?.accesses.flatMap(addressRegisters) ?? [];
  return !op.block.loop && registers.every((register) => producersOf(op, register).ops.length === 0);
}

/** Out of order, a load that hits and is on no chain overlaps with other work, and so takes little of the time. */
function standsAlone(op: Op, region: Region): boolean {
  const { estimated } = region;
  return (
    estimated !== undefined &&
    op.loads &&
    ["indirect", "scattered", "strided"].includes(op.code.patterns.of(op).kind) &&
    !estimated.estimate.chain.ops.includes(op) &&
    (estimated.path.length >= LONE_LOAD.instructions ||
      Math.abs(strideIn(op, region) ?? 0) >= LONE_LOAD.stride) &&
    partOf(region, [op]) >= LONE_LOAD.part
  );
}

/** Prefetchers hide a stream's misses, so its limit is how fast the bytes can come. */
export function bandwidth(region: Region): Verdict | undefined {
  const { estimated, measured } = region;
  if (!estimated) return undefined;
  const streams = estimated.path.filter((op) => isPlainAccess(op) && patternOf(op, region) === "stream");
  for (const cache of ["last", "second"] as const) {
    const far = streams.filter((op) => measured.fitsIn(op, cache) === false);
    // An unrolled loop has several accesses to one array.
    const arrays = new Map(
      far.map((op) => [op.effects?.accesses[0].base, Math.abs(strideIn(op, region) ?? 0)]),
    );
    const isFast =
      sumBy(arrays.values(), Number) / estimated.estimate.cycles >= STREAM_BYTES_PER_CYCLE[cache];
    if (far.length === 0 || !(isFast || (isStalled(region) && isOnlySuspect(region)))) continue;
    const at = costliest(region, far);
    // A comparison of two keys leaves at their first difference, so what misses is the start of each.
    const isBrief = decidesExit(at) && (region.diagnosis?.trips ?? 0) < LONG_TRIPS;
    const pattern = isBrief ? "scattered" : "stream";
    return { limit: limitAt(at, pattern, partOf(region, far), region), certainty: "likely", at };
  }
  return undefined;
}

function limitAt(op: Op, pattern: Pattern, part: number, region: Region): LimitOf<"memory"> {
  const { measured } = region;
  const [bytes, caches] = [measured.footprintOf(op)?.bytes, measured.evidence.registers?.caches];
  const cacheBytes = caches && [caches.last, caches.second].find((size) => size < (bytes ?? 0));
  return {
    cause: "memory",
    pattern,
    part,
    stride: strideIn(op, region),
    isNested: op.block.loop?.parent !== undefined,
    footprint: bytes && cacheBytes ? { bytes, cacheBytes } : undefined,
    misses: accessMisses(measured, op).at(0),
  };
}

function patternOf(op: Op, region: Region): Pattern {
  const { kind } = op.code.patterns.of(op);
  if (kind === "chase") return kind;
  if (measuredPatternOf(region.measured, op).kind !== kind) return decidesExit(op) ? "search" : "scattered";
  if (kind === "vector-stream") return "stream";
  const stride = strideIn(op, region);
  const strided = (): Pattern => (decidesExit(op) ? "search" : "strided");
  if (!stride) return kind === "strided" ? strided() : "scattered";
  const isSameArray = ({ effects }: Op): boolean =>
    effects?.accesses.at(0)?.base === op.effects?.accesses[0].base;
  const bytesUsed = sumBy(region.ops.filter(isSameArray), ({ effects }) => effects?.accesses[0].bytes ?? 0);
  return Math.abs(stride) <= Math.max(CACHE_LINE_BYTES, 2 * bytesUsed) ? "stream" : strided();
}

/** Such a loop may mostly leave on its first trip, and then its stride says nothing. */
function decidesExit(op: Op): boolean {
  const { loop } = op.block;
  const exits =
    loop?.blocks.map(({ last }) => last).filter(({ next }) => next.some((to) => !isInLoop(to, loop))) ?? [];
  return exits.some((exit) => loop && feedersOf(exit, exit.effects?.reads ?? [], loop).includes(op));
}

/** In bytes, as the registers or else the code show it. */
export function strideIn(op: Op, { measured }: Region): number | undefined {
  const pattern = op.code.patterns.of(op);
  const leader = pattern.kind === "same-line" ? op.code.patterns.of(pattern.leader) : pattern;
  return measured.footprintOf(op)?.stride ?? strideOf(leader);
}
