// The latencies of some code's loads, by where their data came from and whether they missed the TLB.

import { bucketsFor, Distribution } from "../../analysis/distribution";
import type { Tier, TierName, Tiers } from "../../api/memory";
import { DATA_SOURCES } from "../../api/spe";
import type { FileOffset } from "../../base/address";
import { getOrCreate, maxBy, sumBy } from "../../base/collections";
import { UserError } from "../../base/errors";
import type { Task } from "../../base/task";
import type { ProfiledModule } from "../../profile/module";
import type { Profile } from "../../profile/profile";
import { UNNAMED_SOURCE } from "../../read/perf/spe/cores";
import { MISSING, Operation, SpeEvent, type SpeRecord } from "../../read/perf/spe/record";
import type { OpenProfile } from "../open/openProfile";
import { Accessors } from "./accessors";
import { modulesByIndex, readAccesses } from "./reading";
import type { Scope } from "./scopes";

/** Nearest first. */
const TIER_NAMES: TierName[] = [
  ...(["l1", "fillBuffer", "l2", "pastL1", "cluster", "systemCache", "peer", "peerCluster"] as const),
  ...(["pastLastLevel", "dram", "remote", "unnamed"] as const),
];

interface TierTally extends Pick<Tier, "name" | "missedTlb" | "loads"> {
  /** From issue to completion where the wait to issue is known, as with SPE, and else the whole latency. */
  latency: Distribution;
  total: Distribution;
}

interface LoadSite {
  module: ProfiledModule;
  offset: FileOffset;
  tallies: Tally[];
  loads: number;
  cycles: number;
  timed: number;
  /** In the order of `TIER_NAMES`. */
  cyclesByTier: number[];
}

interface Tally {
  /** Two for each name: without a TLB miss, and with one. */
  tiers: TierTally[];
  sites: LoadSite[];
  leavesOutWait: boolean;
}

const MAX_COSTLIEST = 10;
const TIER_OF_SOURCE = DATA_SOURCES.map((source) => TIER_NAMES.indexOf(source));

export function requireLoads({ recording }: Profile): void {
  if (recording.operations) return;
  throw new UserError(
    "The recording does not say where loads got their data. That takes Arm SPE, " +
      'Intel PEBS or AMD IBS: record with the mode "sharing", or with "perf mem record".',
  );
}

/** One pass over the recording serves all the scopes. */
export async function findTiers(open: OpenProfile, scopes: Scope[], task: Task): Promise<Tiers[]> {
  const { profile } = open;
  const tallies = scopes.map(newTally);
  const modules = modulesByIndex(profile);
  const sites = new Map<number, Map<FileOffset, LoadSite | undefined>>();
  const addSite = (index: number, offset: FileOffset): LoadSite | undefined => {
    const module = modules.get(index);
    const own = tallies.filter((_, place) => module && isIn(scopes[place], module, offset));
    const site = module && own.length > 0 ? newSite(module, offset, own) : undefined;
    getOrCreate(sites, index, () => new Map<FileOffset, LoadSite | undefined>()).set(offset, site);
    return site;
  };
  await readAccesses(profile, task, (reader) =>
    reader.forEach("Reading latencies", (module, offset, record) => {
      if (record.operation !== Operation.Load) return;
      const known = sites.get(module);
      const site = known?.has(offset) ? known.get(offset) : addSite(module, offset);
      if (site) count(site, record, tierOf(record));
    }),
  );
  const accessors = new Accessors(open);
  return Promise.all(tallies.map((tally, place) => summarize(open, scopes[place], tally, accessors)));
}

function isIn(scope: Scope, module: ProfiledModule, offset: FileOffset): boolean {
  if (!scope.subject) return true;
  const address = scope.subject.module === module ? module.binary?.addressOf(offset) : undefined;
  return address !== undefined && scope.holds(address);
}

function newTally(): Tally {
  const tiers = TIER_NAMES.flatMap((name) =>
    [false, true].map((missedTlb) => ({
      name,
      missedTlb,
      loads: 0,
      latency: new Distribution(),
      total: new Distribution(),
    })),
  );
  return { tiers, sites: [], leavesOutWait: false };
}

function newSite(module: ProfiledModule, offset: FileOffset, tallies: Tally[]): LoadSite {
  const site = {
    module,
    offset,
    tallies,
    loads: 0,
    cycles: 0,
    timed: 0,
    cyclesByTier: TIER_NAMES.map(() => 0),
  };
  for (const { sites } of tallies) sites.push(site);
  return site;
}

/** An index into `TIER_NAMES`. */
function tierOf({ events, source }: SpeRecord): number {
  if (source !== MISSING && source !== UNNAMED_SOURCE) return TIER_OF_SOURCE[source];
  if (events & SpeEvent.llcMiss) return TIER_NAMES.indexOf("pastLastLevel");
  if (events & SpeEvent.l1Miss) return TIER_NAMES.indexOf("pastL1");
  return TIER_NAMES.indexOf(events & SpeEvent.l1Access ? "l1" : "unnamed");
}

function count(site: LoadSite, { events, totalLatency, issueLatency }: SpeRecord, place: number): void {
  // In a pointer chase, a load waits to issue for as long as all those before it take. That would blur the tiers.
  const cycles = issueLatency === MISSING ? totalLatency : Math.max(0, totalLatency - issueLatency);
  const isTimed = totalLatency !== MISSING;
  site.loads++;
  // A load with no latency still has a say in which tier is the main one.
  site.cyclesByTier[place] += isTimed ? Math.max(cycles, 1) : 1;
  if (isTimed) site.cycles += cycles;
  if (isTimed) site.timed++;
  for (const tally of site.tallies) {
    const tier = tally.tiers[2 * place + Number((events & SpeEvent.tlbMiss) !== 0)];
    tier.loads++;
    if (!isTimed) continue;
    tier.latency.add(cycles);
    tier.total.add(totalLatency);
    tally.leavesOutWait ||= issueLatency !== MISSING;
  }
}

async function summarize(
  { profile, handles }: OpenProfile,
  { kind, title, subject }: Scope,
  { tiers, sites, leavesOutWait }: Tally,
  accessors: Accessors,
): Promise<Tiers> {
  const worst = sites.toSorted((a, b) => b.cycles - a.cycles || b.loads - a.loads).slice(0, MAX_COSTLIEST);
  const costliest = await Promise.all(
    worst.map(async ({ module, offset, loads, cycles, timed, cyclesByTier }) => ({
      accessor: (await accessors.at(module, offset)).accessor,
      ...{ loads, cycles, timed },
      mainTier: TIER_NAMES[maxBy(cyclesByTier.keys(), (place) => cyclesByTier[place]) ?? 0],
    })),
  );
  const used = tiers.filter(({ loads }) => loads > 0);
  const buckets = bucketsFor(used.map(({ latency }) => latency));
  return {
    scope: { kind, title, function: subject && handles.ref(subject) },
    loads: sumBy(used, ({ loads }) => loads),
    buckets,
    tiers: used.map((tier) => tierFrom(tier, buckets)),
    costliest,
    leavesOutWait,
    isFiltered: profile.recording.operations?.isFilteredByOutcome === true,
  };
}

function tierFrom({ name, missedTlb, loads, latency, total }: TierTally, buckets: Tiers["buckets"]): Tier {
  return {
    name,
    missedTlb,
    loads,
    cycles: latency.sum,
    timed: latency.count,
    median: latency.quantile(0.5),
    p90: latency.quantile(0.9),
    medianTotal: total.quantile(0.5),
    histogram: buckets.map(({ from, to }) => latency.countBetween(from, to)),
  };
}
