// The words for what a recording shows: pointer chases, cache misses and mispredictions.

import type { FindingOf, Target } from "../../api/analysis";
import type { AddressFacts, BranchShape, Facts, MissEvidence, MissKind } from "../../api/facts";
import { countOf, formatCount, formatShare } from "../../base/text";
import { idiomsOf } from "./idioms";
import { cite, type FindingWords, type Fix, sentences, wholeOf } from "./phrases";

const CACHE_LINE_BYTES = 64;
const PAGE_BYTES = 4096;
/** About as many misses as a core keeps in flight. */
const LOOK_AHEAD = 8;

const MISSED: Record<MissKind, string> = {
  cacheMiss: "missed L1",
  tlbMiss: "missed the TLB",
  branchMiss: "were mispredicted",
};
const GROUPING =
  "If the items may come in any order, and are used many times, group those that go the same way.";

export function missSentence(evidence: MissEvidence): string {
  if (evidence.source === "counter")
    return `It has ${formatShare(evidence.share, 0)} of ${wholeOf(evidence.basis)}.`;
  const { kind, misses, operations, meanCycles } = evidence;
  const counts = `${formatCount(misses)} of its ${countOf(operations, "sampled operation")} ${MISSED[kind]}`;
  return meanCycles === undefined
    ? `${counts}.`
    : `${counts}, and it took ${meanCycles.toFixed(0)} cycles on average.`;
}

export function pointerChase({ at, facts, target }: FindingOf<"pointer-chase">): FindingWords {
  const { link, misses, canShowMisses, prefetch } = facts;
  const dependence =
    at.index === link.index
      ? "The address of this load comes from its own result in the iteration before."
      : `The address of this load comes from ${cite(link)}, whose own address comes from its result in the iteration before.`;
  const unseen = canShowMisses
    ? "Few cache misses were seen here, so this is the latency of hits."
    : "The recording has no miss events to tell which cache answers.";
  return {
    summary: "Pointer chase: each step must wait for the load of the step before.",
    evidence: sentences(dependence, ...(misses ?? []).map(missSentence), misses?.length === 0 && unseen),
    fix: {
      assembly:
        "Walk several independent chains in one loop, so that their loads overlap. " +
        `A \`${prefetch}\` helps only if a node holds the address of one about ${LOOK_AHEAD} steps on.`,
      source:
        "Keep the elements in an array, or allocate the nodes in the order that they are visited. " +
        `Batch independent lookups and interleave their steps. Above a few MiB, use huge pages (${idiomsOf(target).hugePages}).`,
    },
  };
}

export function missingLoad(finding: FindingOf<"missing-load">): FindingWords {
  const { isLoad, address, seen } = finding.facts;
  const [claim, ...reasons] = missClaim(seen);
  const { assembly, source } = missFix(finding);
  const missesTlb = seen.kind === "measured" && seen.misses.some(({ kind }) => kind === "tlbMiss");
  const needsHugePages = missesTlb || Math.abs(address.stride ?? 0) >= PAGE_BYTES;
  return {
    summary: `This ${isLoad ? "load" : "store"} ${claim}.`,
    evidence: sentences(addressSentence(address), ...reasons),
    fix: {
      assembly,
      source: sentences(
        source,
        needsHugePages &&
          `Put the data on huge pages (${idiomsOf(finding.target).hugePages}), so that it needs fewer TLB entries.`,
      ),
    },
  };
}

function missClaim(seen: Facts["missing-load"]["seen"]): [claim: string, ...reasons: string[]] {
  if (seen.kind === "expected")
    return [
      "needs a new cache line in every iteration",
      "It will miss if the data is larger than the cache.",
    ];
  if (seen.kind === "inferred")
    return [
      "probably misses the cache",
      `It takes ${formatShare(seen.loopShare, 0)} of its loop's time. The recording has no miss events to confirm why.`,
    ];
  const places = seen.misses.map(({ kind }) => (kind === "tlbMiss" ? "the TLB" : "the cache"));
  return [`misses ${places.join(" and ")}`, ...seen.misses.map(missSentence)];
}

function addressSentence({ kind, stride, source }: AddressFacts): string | undefined {
  if (stride !== undefined)
    return `Its address moves by ${formatCount(Math.abs(stride))} bytes in each iteration.`;
  if (kind === "strided") return "Its address moves by the same amount in each iteration.";
  if (source) return `Its address comes from ${cite(source)}.`;
  if (kind === "scattered") return "Its address follows no stride, so no prefetcher can foresee it.";
  return kind === "fixed" ? "Its address does not change." : undefined;
}

function missFix(finding: FindingOf<"missing-load">): Fix {
  const { address, isContended, hasPrefetch, prefetch, distance } = finding.facts;
  const ahead = `about ${distance} iterations ahead`;
  const idioms = idiomsOf(finding.target);
  if (isContended)
    return {
      assembly:
        "Most of its misses are served by another core's cache. If that core keeps writing the line, a prefetch will not help.",
      source: "Find False Sharing, or `asmheat sharing`, shows who else uses the line, and how to part them.",
    };
  if (hasPrefetch)
    return {
      assembly: `The loop's prefetch does not cover it. Check that it names this address ${ahead}.`,
      source:
        "If it does, memory bandwidth is the limit: make the data smaller, or reuse it while it is cached.",
    };
  if (address.kind === "strided" || address.isStream) return strideFix(finding);
  if (address.kind === "indirect" || address.kind === "scattered")
    return {
      assembly: `Work out the address ${ahead}, and issue a \`${prefetch}\` for it.`,
      source: `Sort or partition the accesses so that neighbours come together, or ${idioms.prefetch} the element ${ahead}.`,
    };
  if (address.kind === "fixed")
    return {
      assembly: "Keep the value in a register, and touch memory once after the loop.",
      source:
        "Another thread probably writes to this cache line. Give each thread its own copy, aligned to a line of its own.",
    };
  return {
    assembly: `Issue a \`${prefetch}\` as soon as the address is known.`,
    source:
      "Keep the fields that are used together in one cache line, " +
      `and ${idioms.prefetch} the data as soon as its address is known.`,
  };
}

function strideFix({ facts: { address, prefetch, distance }, rewrite }: FindingOf<"missing-load">): Fix {
  const assembly = `Prefetch ${distance} iterations ahead${rewrite ? ":" : ` with a \`${prefetch}\` through a second pointer.`}`;
  const conflicts = address.stride !== undefined && address.stride % PAGE_BYTES === 0;
  const source = address.isStream
    ? "The hardware already prefetches such a stream, so expect more from less data: " +
      "narrower types, or blocks that are reused while cached."
    : sentences(
        "Walk the data in the order that it is stored: swap the loops, or keep this field in an array of its own.",
        conflicts && `Pad each row by ${CACHE_LINE_BYTES} bytes, as this stride keeps to one cache set.`,
      );
  return { assembly, source };
}

export function unpredictableBranch({ facts, target }: FindingOf<"unpredictable-branch">): FindingWords {
  const { seen, mispredictCycles, shape } = facts;
  const reason =
    seen.kind === "measured"
      ? missSentence(seen.misses)
      : `An estimated ${formatShare(seen.loopShare, 0)} of its loop's time falls where the pipeline refills after it. ` +
        "The recording has no branch misses to confirm this.";
  return {
    summary: `This branch is ${seen.kind === "measured" ? "often" : "probably often"} mispredicted.`,
    evidence: `${reason} Each misprediction costs about ${mispredictCycles} cycles on this core.`,
    fix: branchFix(shape, target),
  };
}

function branchFix(shape: BranchShape, target: Target): Fix {
  const isArm = target.architecture === "aarch64";
  const select = isArm ? "`csel` (or `csinc`, `fcsel`)" : "`cmov` (or `setcc`, `adc`)";
  switch (shape.kind) {
    case "indirect":
      return {
        assembly:
          "Where the cases differ only in a value, load that from a table. Test for the commonest target first, with a direct branch.",
        source: "Group the items by case or by type, and handle each group in a loop of its own.",
      };
    case "guardsStore":
      return {
        assembly: `Store every time, if the place is yours to write, and keep or drop the result by advancing the pointer with ${select}.`,
        source: `Write it without a branch, as in \`out[n] = x; n += condition;\`, with one spare element in \`out\`. ${GROUPING}`,
      };
    case "shortArms":
      return {
        assembly: sentences(
          `Compute both ways, and pick the result with ${select}.`,
          shape.hasLoads && "The loads in it must be safe to run either way.",
        ),
        source: `${idiomsOf(target).select} ${GROUPING}`,
      };
    case "compound":
      return {
        assembly: `Join its test with that of ${cite(shape.twin)} by ${isArm ? "`ccmp`" : "`setcc` and `or`"}, and branch once.`,
        source: `Join the conditions with \`&\` or \`|\` in place of \`&&\` or \`||\`, if both are safe to evaluate. ${GROUPING}`,
      };
    case "loopExit":
      return {
        assembly:
          "The number of iterations varies. Run a fixed number with the surplus masked off, or test a whole vector at once.",
        source:
          "If the loop is short and its items may come in any order, take those of one length together.",
      };
    case "other":
      return {
        assembly:
          "Gather the items for each way into a list of their own without branching, then run each list.",
        source: GROUPING,
      };
  }
}
