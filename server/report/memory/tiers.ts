// Memory tiers as the sections of a page.

import type { Tier, TierName, Tiers } from "../../api/memory";
import { sumBy } from "../../base/collections";
import { countOf, formatShare } from "../../base/text";
import { count, countCell, quotient, shareCell } from "../page/amounts";
import { note, numeric } from "../page/content";
import type { Block, Cell, Histogram, Section, Table } from "../page/model";
import { ACCESSOR_COLUMNS, accessorCells, meanCyclesCell } from "./accessors";

const TITLES: Record<TierName, string> = {
  l1: "L1",
  fillBuffer: "Fetch under way",
  l2: "L2",
  pastL1: "Beyond L1",
  cluster: "Local cluster",
  systemCache: "System cache",
  peer: "Peer core",
  peerCluster: "Peer cluster",
  pastLastLevel: "Beyond the last level",
  dram: "DRAM",
  remote: "Remote chip",
  unnamed: "Unknown source",
};

/** A section for each scope. How to read them is said once, in the first. */
export function tiersSections(found: Tiers[]): Section[] {
  return found.map((tiers, index) => ({
    title: `Memory tiers of ${tiers.scope.title}`,
    blocks:
      tiers.loads === 0
        ? [{ kind: "paragraph", text: "No load was sampled here." }]
        : [
            { kind: "paragraph", text: headline(tiers) },
            tierTable(tiers),
            ...histogramOf(tiers),
            ...(tiers.costliest.length > 1 ? [loadTable(tiers)] : []),
            ...(index === 0 ? caveats(tiers) : []),
          ],
  }));
}

function headline({ loads, tiers }: Tiers): string {
  const [worst] = tiers.toSorted((a, b) => b.cycles - a.cycles);
  const cycles = cyclesOf(tiers);
  const counted = `${countOf(loads, "sampled load")}.`;
  if (cycles === 0) return counted;
  return (
    `${counted} ${titleOf(worst)} has ${formatShare(worst.loads / loads)} of them, ` +
    `and ${formatShare(worst.cycles / cycles)} of their cycles.`
  );
}

function tierTable({ loads, tiers, leavesOutWait }: Tiers): Table {
  const [cycles, allLoads] = [count(cyclesOf(tiers), "All cycles"), count(loads, "All loads")];
  const counts = tiers.map((tier) => count(tier.loads));
  const figure = (value: number | undefined): Cell => (value === undefined ? "" : countCell(value));
  const titles = ["Loads", "Share", "Median cycles", "90th percentile", "Share of cycles"];
  return {
    kind: "table",
    columns: [
      { title: "Data from" },
      ...[...titles, ...(leavesOutWait ? ["Median with wait"] : [])].map(numeric),
    ],
    rows: tiers.map((tier, index): Cell[] => [
      titleOf(tier),
      countCell(counts[index]),
      shareCell(quotient(counts[index], allLoads)),
      figure(tier.median),
      figure(tier.p90),
      tier.timed > 0 ? shareCell(quotient(count(tier.cycles, "Cycles"), cycles)) : "",
      ...(leavesOutWait ? [figure(tier.medianTotal)] : []),
    ]),
  };
}

function histogramOf({ tiers, buckets }: Tiers): Histogram[] {
  const timed = tiers.filter((tier) => tier.timed > 0);
  const series = timed.map((tier) => ({
    name: titleOf(tier),
    counts: tier.histogram,
  }));
  const labels = buckets.map(({ from, to }) => (from === to ? `${from}` : `${from}–${to}`));
  return timed.length > 0
    ? [{ kind: "histogram", axis: "Cycles", counted: "loads", buckets: labels, series }]
    : [];
}

function loadTable({ costliest, tiers }: Tiers): Table {
  const cycles = count(cyclesOf(tiers), "All cycles");
  return {
    kind: "table",
    columns: [
      ...["Share of cycles", "Loads", "Mean cycles"].map(numeric),
      { title: "Most cycles from" },
      ...ACCESSOR_COLUMNS,
    ],
    rows: costliest.map((load) => [
      shareCell(quotient(count(load.cycles, "Cycles"), cycles)),
      countCell(load.loads),
      meanCyclesCell([load]),
      TITLES[load.mainTier],
      ...accessorCells(load.accessor),
    ]),
  };
}

function caveats({ tiers, leavesOutWait, isFiltered }: Tiers): Block[] {
  const untimed = sumBy(tiers, ({ loads, timed }) => loads - timed);
  const sentences = [
    leavesOutWait && 'Cycles run from issue to completion. "With wait" adds the wait to issue, as perf does.',
    "Loads overlap, so their cycles do not add up to time.",
    untimed > 0 &&
      `The hardware gave no latency for ${countOf(untimed, "load")}, which only the counts include.`,
    isFiltered &&
      "The recording was filtered, so fast loads are missing: these are not the program's hit rates.",
  ];
  return [note(sentences.filter(Boolean).join(" "))];
}

function titleOf({ name, missedTlb }: Tier): string {
  return missedTlb ? `${TITLES[name]} + TLB miss` : TITLES[name];
}

function cyclesOf(tiers: Tier[]): number {
  return sumBy(tiers, ({ cycles }) => cycles);
}
