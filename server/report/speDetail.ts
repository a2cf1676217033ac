// An SPE tally in words, the same in a hover and in the terminal.

import { DATA_SOURCES, type DataSource, LATENCIES, type Miss, MISSES, quotientOf } from "../api/spe";
import { formatCount, formatShare } from "../base/text";
import type { SpeTally } from "../model/speTally";
import type { Recording } from "../read/perf/recording";
import { formatCycles } from "./figures";

export interface Detail {
  title: string;
  text: string;
}

const NOT_TIME = "SPE samples operations: its shares are not shares of time.";

/** What a reader must know of the shares of operations, and of their rates. Nothing where there are none. */
export function operationCaveats({ operations }: Recording): { shares: string[]; rates: string[] } {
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
export function speDetails(tally: SpeTally): Detail[] {
  return [
    ...MISSES.map((kind) => ({ title: MISS_TITLES[kind], text: missText(tally, kind) })),
    { title: "Mean cycles", text: latencyText(tally) },
    { title: "Data from", text: sourceText(tally) },
  ].filter(({ text }) => text);
}

/** Rows of text bars for the total latency, to be shown in a fixed-width font. */
export function histogramRows(tally: SpeTally): string[] {
  const buckets = tally.histogram();
  const most = Math.max(...buckets.map(({ records }) => records));
  const ranges = buckets.map(({ from, to }) => (from === to ? `${from}` : `${from}-${to}`));
  const width = Math.max(...ranges.map(({ length }) => length));
  return buckets.map(({ records }, index) => {
    const bar = "█".repeat(Math.ceil((records / most) * BAR_WIDTH));
    return `${ranges[index].padStart(width)} ${bar.padEnd(BAR_WIDTH)} ${formatCount(records)}`;
  });
}

function missText(tally: SpeTally, kind: Miss): string {
  const misses = tally.misses(kind);
  if (misses.records === 0) return "";
  const noun = (kind === "mispredict" ? "branch" : "access") + (misses.records === 1 ? "" : "es");
  return `${formatCount(misses.amount)} of ${formatCount(misses.records)} ${noun} (${formatShare(quotientOf(misses))})`;
}

function latencyText(tally: SpeTally): string {
  return LATENCIES.filter((kind) => tally.latency(kind).records > 0)
    .map((kind) => `${formatCycles(quotientOf(tally.latency(kind)))} ${kind}`)
    .join(", ");
}

function sourceText(tally: SpeTally): string {
  const used = DATA_SOURCES.filter((source) => tally.loadsFrom(source) > 0);
  const loads = used.reduce((sum, source) => sum + tally.loadsFrom(source), 0);
  return used
    .map((source) => {
      const count = tally.loadsFrom(source);
      return `${SOURCE_NAMES[source]} ${formatCount(count)} (${formatShare(count / loads)})`;
    })
    .join(", ");
}
