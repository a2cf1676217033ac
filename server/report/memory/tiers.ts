// Memory tiers as the sections of a page.

import { bucketsFor } from "../../analysis/distribution";
import { sumBy } from "../../base/collections";
import type { Task } from "../../base/task";
import { countOf, formatCount, formatShare } from "../../base/text";
import { findTiers, type Tier, type TierName, type Tiers, WHOLE_RECORDING } from "../../engine/memory/tiers";
import type { Profile } from "../../profile/profile";
import { note, numeric, shareCell } from "../page/content";
import type { Block, Cell, Histogram, Section, Table } from "../page/model";
import { ACCESSOR_COLUMNS, accessorCells, meanCyclesText } from "./accessors";

export const MEDIAN = 0.5;
export const TAIL = 0.9;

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

const overviews = new WeakMap<Profile, Tiers[]>();

/** For the overview and reports. Empty unless the recording describes its loads. */
export async function tiersOverview(profile: Profile, task: Task = {}): Promise<Section[]> {
  if (!profile.recording.operations) return [];
  const found = overviews.get(profile) ?? (await findTiers(profile, [WHOLE_RECORDING], task));
  overviews.set(profile, found);
  return found[0].loads > 0 ? tiersSections(profile, found) : [];
}

/** A section for each scope. How to read them is said once, in the first. */
export function tiersSections(profile: Profile, found: Tiers[]): Section[] {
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
            ...(index === 0 ? caveats(profile, tiers) : []),
          ],
  }));
}

function headline({ loads, tiers }: Tiers): string {
  const [worst] = tiers.toSorted((a, b) => b.latency.sum - a.latency.sum);
  const cycles = cyclesOf(tiers);
  const counted = `${countOf(loads, "sampled load")}.`;
  if (cycles === 0) return counted;
  return (
    `${counted} ${titleOf(worst)} has ${formatShare(worst.loads / loads)} of them, ` +
    `and ${formatShare(worst.latency.sum / cycles)} of their cycles.`
  );
}

function tierTable({ loads, tiers, leavesOutWait }: Tiers): Table {
  const cycles = cyclesOf(tiers);
  const figure = (value: number | undefined): string => (value === undefined ? "" : formatCount(value));
  const titles = ["Loads", "Share", "Median cycles", "90th percentile", "Share of cycles"];
  return {
    kind: "table",
    columns: [
      { title: "Data from" },
      ...[...titles, ...(leavesOutWait ? ["Median with wait"] : [])].map(numeric),
    ],
    rows: tiers.map((tier): Cell[] => [
      titleOf(tier),
      formatCount(tier.loads),
      shareCell(tier.loads / loads),
      figure(tier.latency.quantile(MEDIAN)),
      figure(tier.latency.quantile(TAIL)),
      tier.latency.count > 0 ? shareCell(tier.latency.sum / (cycles || 1)) : "",
      ...(leavesOutWait ? [figure(tier.total.quantile(MEDIAN))] : []),
    ]),
  };
}

function histogramOf({ tiers }: Tiers): Histogram[] {
  const timed = tiers.filter(({ latency }) => latency.count > 0);
  const buckets = bucketsFor(timed.map(({ latency }) => latency));
  const series = timed.map((tier) => ({
    name: titleOf(tier),
    counts: buckets.map(({ from, to }) => tier.latency.countBetween(from, to)),
  }));
  const labels = buckets.map(({ from, to }) => (from === to ? `${from}` : `${from}–${to}`));
  return timed.length > 0
    ? [{ kind: "histogram", axis: "Cycles", counted: "loads", buckets: labels, series }]
    : [];
}

function loadTable({ costliest, tiers }: Tiers): Table {
  const cycles = cyclesOf(tiers) || 1;
  return {
    kind: "table",
    columns: [
      ...["Share of cycles", "Loads", "Mean cycles"].map(numeric),
      { title: "Most cycles from" },
      ...ACCESSOR_COLUMNS,
    ],
    rows: costliest.map((load) => [
      shareCell(load.cycles / cycles),
      formatCount(load.loads),
      meanCyclesText([load]),
      TITLES[load.mainTier],
      ...accessorCells(load.accessor),
    ]),
  };
}

function caveats({ recording }: Profile, { tiers, leavesOutWait }: Tiers): Block[] {
  const untimed = sumBy(tiers, ({ loads, latency }) => loads - latency.count);
  const sentences = [
    leavesOutWait && 'Cycles run from issue to completion. "With wait" adds the wait to issue, as perf does.',
    "Loads overlap, so their cycles do not add up to time.",
    untimed > 0 &&
      `The hardware gave no latency for ${countOf(untimed, "load")}, which only the counts include.`,
    recording.operations?.isFilteredByOutcome &&
      "The recording was filtered, so fast loads are missing: these are not the program's hit rates.",
  ];
  return [note(sentences.filter(Boolean).join(" "))];
}

function titleOf({ name, missedTlb }: Tier): string {
  return missedTlb ? `${TITLES[name]} + TLB miss` : TITLES[name];
}

function cyclesOf(tiers: Tier[]): number {
  return sumBy(tiers, ({ latency }) => latency.sum);
}
