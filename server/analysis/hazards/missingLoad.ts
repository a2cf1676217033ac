// A load or store that misses the cache or the TLB, though its address is known early enough to do better.

import type { Facts } from "../../api/facts";
import { prefetchName, withPrefetch } from "../../isa/rewrite/prefetch";
import { type AddressPattern, CACHE_LINE_BYTES, isStream, strideOf } from "../addressPatterns";
import type { Op } from "../code";
import type { Measurements } from "../measurements";
import { accessMisses, canShow } from "../missEvidence";
import { refOf } from "../ref";
import { measuredPatternOf } from "../shortWalks";
import type { Hazard, Rewrite, Rule, Scope } from "./rule";

const LEAST_FUNCTION_SHARE = 0.03;
/**
 * Misses dwarf all other work. With no miss event to go by, an access and those like it must take this much of their
 * loop.
 */
const TELLING_SHARES = { own: 0.2, together: 0.65, withWastefulStride: 0.4 };
/** Such a stride is suspect in itself. With no recording at all, nothing else is. */
const WASTEFUL_STRIDE = 4 * CACHE_LINE_BYTES;
/** How many iterations ahead to prefetch. A core keeps only a few dozen misses in flight, so further gains nothing. */
const DISTANCE = { least: 4, most: 32, unknown: 8 };

const CONFIDENCE = { measured: "high", inferred: "medium", expected: "low" } as const;

type Misses = Facts["missing-load"]["seen"];

export const missingLoad: Rule<"missing-load"> = {
  id: "missing-load",
  family: "measured",
  place: 2,
  firesOn:
    "Measured cache or TLB misses. With only a timer, strided or irregular accesses with most of " +
    "their loop's time. With no recording, a stride of 256 bytes or more",
  quietOn:
    "Streams, unless misses were measured; accesses that the miss events clear, or whose footprint fits in L2",
  bearsOn: ["memory", "contention"],
  namesLimit: true,
  find: (scope) => scope.ops.filter(isPlainAccess).flatMap((op) => hazardAt(op, scope) ?? []),
};

export function isPlainAccess({ effects, transfer, loads, stores }: Op): boolean {
  return (
    (loads || stores) && !transfer && effects?.operation !== "string" && effects?.operation !== "prefetch"
  );
}

function hazardAt(op: Op, scope: Scope): Hazard<"missing-load"> | undefined {
  const { measured, code } = scope;
  if (measured ? measured.shareOf([op]) < LEAST_FUNCTION_SHARE : !op.block.loop) return undefined;
  const pattern = measured ? measuredPatternOf(measured, op) : code.patterns.of(op);
  if (pattern.kind === "chase") return undefined;
  const seen = measured ? measuredMisses(op, pattern, measured) : expectedMisses(op, pattern);
  if (!seen) return undefined;
  const source = pattern.kind === "indirect" ? pattern.source : undefined;
  const facts: Facts["missing-load"] = {
    isLoad: op.loads,
    address: {
      kind: pattern.kind,
      stride: strideOf(pattern),
      source: source && refOf(source),
      isStream: isStream(pattern),
    },
    seen,
    isContended: isFedByPeers(op, measured),
    hasPrefetch: hasPrefetch(op),
    prefetch: prefetchName(code.architecture, op.stores),
    distance: distanceFor(op, scope),
  };
  const confidence = CONFIDENCE[seen.kind];
  return {
    at: op,
    related: source ? [source] : [],
    touches: [op],
    facts,
    confidence,
    rewrite: rewriteOf(op, facts),
  };
}

function rewriteOf(
  op: Op,
  { address, isContended, hasPrefetch, distance }: Facts["missing-load"],
): Rewrite | undefined {
  if (isContended || hasPrefetch || address.stride === undefined) return undefined;
  const code = withPrefetch(op.code.architecture, op, address.stride * distance);
  return code && { replaces: [op], code };
}

function measuredMisses(op: Op, pattern: AddressPattern, measured: Measurements): Misses | undefined {
  const misses = accessMisses(measured, op);
  if (misses.length > 0) return { kind: "measured", misses };
  if (measured.fitsIn(op, "second")) return undefined;
  const ops = op.block.loop?.isInnermost ? op.block.loop.ops() : [];
  if (!isErratic(pattern) || canShow(measured, "cacheMiss") || !measured.isEnough(ops)) return undefined;
  const partOf = (some: Op[]): number => measured.shareOf(some) / measured.shareOf(ops);
  const erratic = ops.filter((other) => isPlainAccess(other) && isErratic(op.code.patterns.of(other)));
  const { own, together, withWastefulStride } = TELLING_SHARES;
  const least = Math.abs(strideOf(pattern) ?? 0) >= WASTEFUL_STRIDE ? withWastefulStride : together;
  if (partOf([op]) < own || partOf(erratic) < least) return undefined;
  return { kind: "inferred", loopShare: partOf([op]) };
}

function isErratic(pattern: AddressPattern): boolean {
  return /^(indirect|scattered|strided)$/.test(pattern.kind) && !isStream(pattern);
}

function expectedMisses(op: Op, pattern: AddressPattern): Misses | undefined {
  const { loop } = op.block;
  if (!loop || Math.abs(strideOf(pattern) ?? 0) < WASTEFUL_STRIDE || hasPrefetch(op)) return undefined;
  // An unrolled stream takes long steps too, but leaves no line out.
  const isSameArray = (other: Op): boolean =>
    other.effects?.accesses.at(0)?.base === op.effects?.accesses[0].base;
  const bytesUsed = loop
    .ops()
    .filter(isSameArray)
    .reduce((total, other) => total + (other.effects?.accesses[0].bytes ?? 0), 0);
  if (bytesUsed * 4 > Math.abs(strideOf(pattern) ?? 0)) return undefined;
  return { kind: "expected" };
}

function isFedByPeers(op: Op, measured: Measurements | undefined): boolean {
  const tally = measured?.evidence.costs[op.index].spe;
  if (!tally) return false;
  return 2 * (tally.loadsFrom("peer") + tally.loadsFrom("peerCluster")) > tally.misses("l1Miss").amount;
}

/** Enough iterations, at their speed with no misses, to cover an iteration to memory. */
function distanceFor(op: Op, { loops, core, code }: Scope): number {
  const cycles = loops.find(({ loop }) => loop === op.block.loop)?.estimate.cycles;
  if (!cycles) return DISTANCE.unknown;
  const perLine = Math.max(
    1,
    Math.floor(CACHE_LINE_BYTES / Math.abs(strideOf(code.patterns.of(op)) ?? Infinity)),
  );
  return Math.max(DISTANCE.least, Math.min(DISTANCE.most * perLine, Math.ceil(core.memoryCycles / cycles)));
}

function hasPrefetch({ block: { loop } }: Op): boolean {
  return loop?.isInnermost === true && loop.ops().some(({ effects }) => effects?.operation === "prefetch");
}
