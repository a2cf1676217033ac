// What SPE records say, in words, the same in a hover and in the terminal.

import type { ProfileInfo } from "../api/profile";
import { type DataSource, LATENCIES, type Miss, MISSES, quotientOf, type SpeCounts } from "../api/spe";
import { sumBy } from "../base/collections";
import { formatCount, formatShare } from "../base/text";
import { formatCycles } from "./figures";

interface Detail {
  title: string;
  text: string;
}

const NOT_TIME = "SPE samples operations: its shares are not shares of time.";

/** What a reader must know of the shares of operations, and of their rates. Nothing where there are none. */
export function operationCaveats({ operations }: ProfileInfo): { shares: string[]; rates: string[] } {
  if (!operations) return { shares: [], rates: [] };
  const isSpe = operations.source === "spe";
  const filter = isSpe ? "SPE's filter" : "the latency threshold";
  return {
    shares: [isSpe ? NOT_TIME : "Memory samples count accesses: their shares are not of time."],
    rates: operations.isFilteredByOutcome
      ? [`Rates and means cover only the operations that ${filter} kept.`]
      : [],
  };
}

const MISS_TITLES: Record<Miss, string> = {
  l1Miss: "L1 misses",
  llcMiss: "Last-level misses",
  tlbMiss: "TLB misses",
  mispredict: "Mispredictions",
};

const SOURCE_NAMES: Record<DataSource, string> = {
  l1: "L1",
  l2: "L2",
  peer: "peer core",
  cluster: "local cluster",
  systemCache: "system cache",
  peerCluster: "peer cluster",
  remote: "remote chip",
  dram: "DRAM",
  fillBuffer: "a fetch under way",
  unnamed: "unnamed source",
};

const BAR_WIDTH = 20;

/** Leaves out what no record could have had, such as the cache misses of a branch. */
export function speDetails(spe: SpeCounts): Detail[] {
  return [
    ...MISSES.map((kind) => ({ title: MISS_TITLES[kind], text: missText(spe, kind) })),
    { title: "Mean cycles", text: latencyText(spe) },
    { title: "Data from", text: sourceText(spe) },
  ].filter(({ text }) => text);
}

/** Rows of text bars for the total latency, to be shown in a fixed-width font. */
export function histogramRows(spe: SpeCounts): string[] {
  const buckets = spe.histogram;
  const most = Math.max(...buckets.map(({ records }) => records));
  const ranges = buckets.map(({ from, to }) => (from === to ? `${from}` : `${from}-${to}`));
  const width = Math.max(...ranges.map(({ length }) => length));
  return buckets.map(({ records }, index) => {
    const bar = "█".repeat(Math.ceil((records / most) * BAR_WIDTH));
    return `${ranges[index].padStart(width)} ${bar.padEnd(BAR_WIDTH)} ${formatCount(records)}`;
  });
}

function missText(spe: SpeCounts, kind: Miss): string {
  const misses = spe.misses[kind];
  if (misses.records === 0) return "";
  const noun = (kind === "mispredict" ? "branch" : "access") + (misses.records === 1 ? "" : "es");
  return `${formatCount(misses.amount)} of ${formatCount(misses.records)} ${noun} (${formatShare(quotientOf(misses))})`;
}

function latencyText(spe: SpeCounts): string {
  return LATENCIES.filter((kind) => spe.latencies[kind].records > 0)
    .map((kind) => `${formatCycles(quotientOf(spe.latencies[kind]))} ${kind}`)
    .join(", ");
}

function sourceText({ sources }: SpeCounts): string {
  const all = sumBy(sources, ({ loads }) => loads);
  return sources
    .map(({ source, loads }) => `${SOURCE_NAMES[source]} ${formatCount(loads)} (${formatShare(loads / all)})`)
    .join(", ");
}
