// The latencies of some code's loads, by where their data came from and whether they missed the TLB.

import { Distribution } from "../../analysis/distribution";
import type { Loop } from "../../analysis/flow/loops";
import { DATA_SOURCES, type DataSource } from "../../api/spe";
import { type ElfAddress, type FileOffset, hexDigits } from "../../base/address";
import { getOrCreate, maxBy } from "../../base/collections";
import { UserError } from "../../base/errors";
import type { Task } from "../../base/task";
import type { ProfiledFunction, ProfiledModule } from "../../profile/module";
import type { Profile } from "../../profile/profile";
import { UNNAMED_SOURCE } from "../../read/perf/spe/cores";
import { MISSING, Operation, SpeEvent, type SpeRecord } from "../../read/perf/spe/record";
import { type Accessor, Accessors } from "./accessors";
import { modulesByIndex, readAccesses } from "./reading";

/** Where a load has no named source, its miss events still say how far it went. */
export type TierName = DataSource | "pastL1" | "pastLastLevel";

/** Nearest first. */
const TIER_NAMES: TierName[] = [
  ...(["l1", "fillBuffer", "l2", "pastL1", "cluster", "systemCache", "peer", "peerCluster"] as const),
  ...(["pastLastLevel", "dram", "remote", "unnamed"] as const),
];

/** Some code. With no `subject`, all of it. */
export interface Scope {
  kind: "recording" | "function" | "loop" | "line" | "load";
  title: string;
  subject?: ProfiledFunction;
  holds(address: ElfAddress): boolean;
}

export interface Tier {
  name: TierName;
  missedTlb: boolean;
  loads: number;
  /** From issue to completion where the wait to issue is known, as with SPE, and else the whole latency. */
  latency: Distribution;
  total: Distribution;
}

export interface Tiers {
  scope: Scope;
  loads: number;
  /** Those that have loads, nearest first. */
  tiers: Tier[];
  /** The loads with the most cycles. */
  costliest: { accessor: Accessor; loads: number; cycles: number; timed: number; mainTier: TierName }[];
  /** Whether the wait to issue was taken off any latency. */
  leavesOutWait: boolean;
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
  tiers: Tier[];
  sites: LoadSite[];
  leavesOutWait: boolean;
}

const MAX_COSTLIEST = 10;
const TIER_OF_SOURCE = DATA_SOURCES.map((source) => TIER_NAMES.indexOf(source));

export const WHOLE_RECORDING: Scope = { kind: "recording", title: "the whole recording", holds: () => true };

export function functionScope(subject: ProfiledFunction): Scope {
  const { label, routine } = subject;
  const holds = (address: ElfAddress): boolean => subject.module.binary?.routineAt(address) === routine;
  return { kind: "function", title: label, subject, holds };
}

export function loopScope(subject: ProfiledFunction, loop: Loop): Scope {
  const addresses = new Set(loop.ops().map(({ address }) => address));
  const title = `the loop at ${hexDigits(loop.first.address)}-${hexDigits(loop.last.address)}`;
  return { kind: "loop", title, subject, holds: (address) => addresses.has(address) };
}

export function loadScope(subject: ProfiledFunction, load: ElfAddress): Scope {
  return {
    kind: "load",
    title: `the load at ${hexDigits(load)}`,
    subject,
    holds: (address) => address === load,
  };
}

export function requireLoads({ recording }: Profile): void {
  if (recording.operations) return;
  throw new UserError(
    "The recording does not say where loads got their data. That takes Arm SPE, " +
      'Intel PEBS or AMD IBS: record with the mode "sharing", or with "perf mem record".',
  );
}

/** One pass over the recording serves all the scopes. */
export async function findTiers(profile: Profile, scopes: Scope[], task: Task = {}): Promise<Tiers[]> {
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
  const accessors = new Accessors(profile);
  return Promise.all(tallies.map((tally, place) => summarize(scopes[place], tally, accessors)));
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
  scope: Scope,
  { tiers, sites, leavesOutWait }: Tally,
  accessors: Accessors,
): Promise<Tiers> {
  const worst = sites.toSorted((a, b) => b.cycles - a.cycles || b.loads - a.loads).slice(0, MAX_COSTLIEST);
  const costliest = await Promise.all(
    worst.map(async ({ module, offset, loads, cycles, timed, cyclesByTier }) => ({
      accessor: await accessors.at(module, offset),
      ...{ loads, cycles, timed },
      mainTier: TIER_NAMES[maxBy(cyclesByTier.keys(), (place) => cyclesByTier[place]) ?? 0],
    })),
  );
  const used = tiers.filter(({ loads }) => loads > 0);
  return {
    scope,
    loads: used.reduce((sum, { loads }) => sum + loads, 0),
    tiers: used,
    costliest,
    leavesOutWait,
  };
}
