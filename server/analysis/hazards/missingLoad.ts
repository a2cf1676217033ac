// A load or store that misses the cache or the TLB, though its address is known early enough to do better.

import { formatCount, formatShare } from "../../base/text";
import { prefetchName, withPrefetch } from "../../isa/rewrite/prefetch";
import { type AddressPattern, CACHE_LINE_BYTES, isStream, strideOf } from "../addressPatterns";
import { cite } from "../cite";
import type { Op } from "../code";
import type { Measurements } from "../measurements";
import { canShow, missEvidence } from "../missEvidence";
import type { Hazard, Rule, Scope } from "./rule";

const LEAST_FUNCTION_SHARE = 0.03;
/** Misses dwarf all other work. With no miss event to go by, an access and those like it must take this much of their loop. */
const TELLING_SHARES = { own: 0.2, together: 0.65, withWastefulStride: 0.4 };
/** Such a stride is suspect in itself. With no recording at all, nothing else is. */
const WASTEFUL_STRIDE = 4 * CACHE_LINE_BYTES;
const PAGE_BYTES = 4096;
/** In iterations. A core keeps only a few dozen misses in flight, so there is no gain in reaching further. */
const DISTANCE = { least: 4, most: 32, unknown: 8 };

const HUGE_PAGES =
  "Put the data on huge pages (`madvise(MADV_HUGEPAGE)`), so that it needs fewer TLB entries.";

export const missingLoad: Rule = {
  id: "missing-load",
  family: "measured",
  place: 2,
  firesOn:
    "Measured cache or TLB misses. With only a timer, strided or irregular accesses with most of " +
    "their loop's time. With no recording, a stride of 256 bytes or more",
  quietOn: "Streams, unless misses were measured; accesses that the miss events clear",
  find: (scope) => scope.ops.filter(isPlainAccess).flatMap((op) => hazardAt(op, scope) ?? []),
};

function isPlainAccess({ effects, transfer, loads, stores }: Op): boolean {
  return (
    (loads || stores) && !transfer && effects?.operation !== "string" && effects?.operation !== "prefetch"
  );
}

function hazardAt(op: Op, scope: Scope): Hazard | undefined {
  const { measured, code } = scope;
  if (measured ? measured.shareOf([op]) < LEAST_FUNCTION_SHARE : !op.block.loop) return undefined;
  const pattern = code.patterns.of(op);
  if (pattern.kind === "chase") return undefined;
  const seen = measured ? measuredMisses(op, pattern, measured) : expectedMisses(op, pattern);
  if (!seen) return undefined;
  const { assembly, source, rewrite } = isFedByPeers(op, measured)
    ? CONTENDED
    : remedy(op, pattern, distanceFor(op, scope));
  const needsHugePages = seen.missesTlb || Math.abs(strideOf(pattern) ?? 0) >= PAGE_BYTES;
  return {
    at: op,
    related: pattern.kind === "indirect" ? [pattern.source] : [],
    touches: [op],
    summary: `This ${op.loads ? "load" : "store"} ${seen.verdict}.`,
    evidence: [describe(pattern), ...seen.sentences].filter(Boolean).join(" "),
    fix: { assembly, source: needsHugePages ? `${source} ${HUGE_PAGES}` : source },
    rewrite,
  };
}

interface Misses {
  verdict: string;
  sentences: string[];
  missesTlb?: boolean;
}

function measuredMisses(op: Op, pattern: AddressPattern, measured: Measurements): Misses | undefined {
  const [cache, tlb] = [missEvidence(measured, op, "cacheMiss"), missEvidence(measured, op, "tlbMiss")];
  if (cache || tlb) {
    const places = [cache && "the cache", tlb && "the TLB"].filter(Boolean).join(" and ");
    const sentences = [cache, tlb].filter((sentence) => sentence !== undefined);
    return { verdict: `misses ${places}`, sentences, missesTlb: tlb !== undefined };
  }
  const ops = op.block.loop?.isInnermost ? op.block.loop.ops() : [];
  if (!isErratic(pattern) || canShow(measured, "cacheMiss") || !measured.isEnough(ops)) return undefined;
  const partOf = (some: Op[]): number => measured.shareOf(some) / measured.shareOf(ops);
  const erratic = ops.filter((other) => isPlainAccess(other) && isErratic(op.code.patterns.of(other)));
  const { own, together, withWastefulStride } = TELLING_SHARES;
  const least = Math.abs(strideOf(pattern) ?? 0) >= WASTEFUL_STRIDE ? withWastefulStride : together;
  if (partOf([op]) < own || partOf(erratic) < least) return undefined;
  const sentence = `It takes ${formatShare(partOf([op]), 0)} of its loop's time. The recording has no miss events to confirm why.`;
  return { verdict: "probably misses the cache", sentences: [sentence] };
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
  return {
    verdict: "needs a new cache line in every iteration",
    sentences: ["It will miss if the data is larger than the cache."],
  };
}

function describe(pattern: AddressPattern): string {
  const stride = strideOf(pattern);
  if (stride !== undefined)
    return `Its address moves by ${formatCount(Math.abs(stride))} bytes in each iteration.`;
  if (pattern.kind === "strided") return "Its address moves by the same amount in each iteration.";
  if (pattern.kind === "indirect") return `Its address comes from ${cite(pattern.source)}.`;
  if (pattern.kind === "scattered") return "Its address follows no stride, so no prefetcher can foresee it.";
  return pattern.kind === "fixed" ? "Its address does not change." : "";
}

type Remedy = Hazard["fix"] & Pick<Hazard, "rewrite">;

const CONTENDED: Remedy = {
  assembly:
    "Most of its misses are served by another core's cache. If that core keeps writing the line, a prefetch will not help.",
  source: "Find False Sharing, or `asmheat sharing`, shows who else uses the line, and how to part them.",
};

function isFedByPeers(op: Op, measured: Measurements | undefined): boolean {
  const tally = measured?.evidence.costs[op.index].spe;
  if (!tally) return false;
  return 2 * (tally.loadsFrom("peer") + tally.loadsFrom("peerCluster")) > tally.misses("l1Miss").amount;
}

function remedy(op: Op, pattern: AddressPattern, distance: number): Remedy {
  const name = prefetchName(op.code.architecture, op.stores);
  const ahead = `about ${distance} iterations ahead`;
  if (hasPrefetch(op)) {
    const assembly = `The loop's prefetch does not cover it. Check that it names this address ${ahead}.`;
    return {
      assembly,
      source:
        "If it does, memory bandwidth is the limit: make the data smaller, or reuse it while it is cached.",
    };
  }
  if (pattern.kind === "strided" || isStream(pattern)) return stridedRemedy(op, pattern, distance);
  if (pattern.kind === "indirect" || pattern.kind === "scattered") {
    return {
      assembly: `Work out the address ${ahead}, and issue a \`${name}\` for it.`,
      source: `Sort or partition the accesses so that neighbours come together, or ${op.code.idioms.prefetch} the element ${ahead}.`,
    };
  }
  if (pattern.kind === "fixed") {
    return {
      assembly: "Keep the value in a register, and touch memory once after the loop.",
      source:
        "Another thread probably writes to this cache line. Give each thread its own copy, aligned to a line of its own.",
    };
  }
  return {
    assembly: `Issue a \`${name}\` as soon as the address is known.`,
    source:
      "Keep the fields that are used together in one cache line, " +
      `and ${op.code.idioms.prefetch} the data as soon as its address is known.`,
  };
}

function stridedRemedy(op: Op, pattern: AddressPattern, distance: number): Remedy {
  const stride = strideOf(pattern);
  const prefetch =
    stride === undefined ? undefined : withPrefetch(op.code.architecture, op, stride * distance);
  const assembly =
    `Prefetch ${distance} iterations ` +
    `ahead${prefetch ? ":" : ` with a \`${prefetchName(op.code.architecture, op.stores)}\` through a second pointer.`}`;
  const rewrite = prefetch ? { replaces: [op], code: prefetch } : undefined;
  if (isStream(pattern)) {
    const source =
      "The hardware already prefetches such a stream, so expect more from less data: " +
      "narrower types, or blocks that are reused while cached.";
    return { assembly, rewrite, source };
  }
  const conflicts = stride !== undefined && stride % PAGE_BYTES === 0;
  const padding = conflicts
    ? ` Pad each row by ${CACHE_LINE_BYTES} bytes, as this stride keeps to one cache set.`
    : "";
  const source = `Walk the data in the order that it is stored: swap the loops, or keep this field in an array of its own.${padding}`;
  return { assembly, rewrite, source };
}

/** Enough iterations, at their speed with no misses, to cover a trip to memory. */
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
