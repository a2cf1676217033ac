// Two passes over a recording's accesses: one finds the cache lines that several threads use, and one counts who
// did what to those. Memory has a fixed bound, however many lines the program touches.

import { type Candidate, LineSieve } from "../../analysis/sharing/sieve";
import { MIN_SAMPLES } from "../../analysis/sharing/verdict";
import { DATA_SOURCES } from "../../api/spe";
import type { FileOffset } from "../../base/address";
import { getOrCreate } from "../../base/collections";
import type { Rereader, AccessVisitor } from "../../read/perf/rereader";
import type { DataSpaces } from "../../read/perf/dataSpaces";
import { MISSING, Operation, Snoop, SpeEvent, type SpeRecord } from "../../read/perf/spe/record";
import type { Thread } from "../../read/perf/threads";

/** The samples of one instruction at one offset, by one thread on one CPU. */
export interface Cell {
  thread: Thread;
  user: number;
  cpu: number | undefined;
  module: number;
  codeOffset: FileOffset;
  offset: number;
  isStore: boolean;
  samples: number;
  peerHits: number;
  modifiedHits: number;
  ownHits: number;
  misses: number;
  /** Total latency, summed over the `timed` samples that have one. */
  cycles: number;
  timed: number;
  firstTime: number;
  lastTime: number;
}

export interface LineTally {
  /** Where and when one process saw the line. */
  seen?: { pid: number; time: number; address: number };
  /** By a hash of what tells them apart, or the next free key in a fixed sequence. */
  cells: Map<number, Cell>;
}

export interface Tallies {
  lines: LineTally[];
  /** Counts for the whole recording: accesses with a data address, and those of them that were stores or peer hits. */
  totals: { samples: number; stores: number; peerHits: number; threadless: number };
  /** Lines that seemed contended, but were beyond the limit. */
  linesLeftOut: number;
  /** Samples of the tallied lines that no cell was left for. */
  samplesLeftOut: number;
}

export const MAX_LINES = 1024;
/** Each line may have so many cells. Beyond that, all lines draw on one pool. */
const OWN_CELLS = 128;
const POOLED_CELLS = 2 ** 17;
/** Keys stay small integers, which a Map takes without allocating. */
const KEY_MASK = 2 ** 30 - 1;
const KEY_MIXER = 0x2545f491;
const OFFSET_BITS = 8;
const OWN_CACHES = [DATA_SOURCES.indexOf("l1"), DATA_SOURCES.indexOf("l2")];

export async function tallyLines(reader: Rereader, spaces: DataSpaces, lineSize: number): Promise<Tallies> {
  const totals = { samples: 0, stores: 0, peerHits: 0, threadless: 0 };
  const sieve = new LineSieve();
  await reader.forEach("Finding shared lines", (_module, _offset, record, thread) => {
    if (!locate(spaces, record, thread)) return;
    const isStore = record.operation === Operation.Store;
    const isPeerHit = record.snoop !== Snoop.None;
    totals.samples++;
    if (isStore) totals.stores++;
    if (isPeerHit) totals.peerHits++;
    if (thread.tid < 0) totals.threadless++;
    sieve.add(
      spaces.space,
      Math.floor(spaces.position / lineSize),
      userOf(thread, record),
      isStore,
      isPeerHit,
    );
  });
  const candidates = sieve.candidates();
  const counter = new CellCounter(candidates.slice(0, MAX_LINES), spaces, lineSize);
  if (candidates.length > 0) await reader.forEach("Counting accesses to shared lines", counter.add);
  const isMissed = ({ seemsWritten, weight }: Candidate): boolean => seemsWritten && weight >= MIN_SAMPLES;
  const linesLeftOut = candidates.slice(MAX_LINES).filter(isMissed).length;
  return { lines: counter.lines, totals, linesLeftOut, samplesLeftOut: counter.samplesLeftOut };
}

/** False for an access that cannot be placed: with no address, or in no known process. */
function locate(spaces: DataSpaces, { virtualAddress, time }: SpeRecord, { pid }: Thread): boolean {
  if (Number.isNaN(virtualAddress) || (pid < 0 && virtualAddress >= 0)) return false;
  spaces.find(pid, time, virtualAddress);
  return true;
}

/** Where the thread is not known, its CPU stands for it. So it does for the idle threads, which all have id 0. */
function userOf({ tid }: Thread, { cpu }: SpeRecord): number {
  return tid > 0 ? tid : MISSING - 1 - cpu;
}

class CellCounter {
  readonly lines: LineTally[] = [];
  samplesLeftOut = 0;
  private readonly bySpace = new Map<number, Map<number, LineTally>>();
  private pooled = 0;

  constructor(
    candidates: Candidate[],
    private readonly spaces: DataSpaces,
    private readonly lineSize: number,
  ) {
    for (const { space, line } of candidates) {
      const tally: LineTally = { cells: new Map() };
      getOrCreate(this.bySpace, space, () => new Map<number, LineTally>()).set(line, tally);
      this.lines.push(tally);
    }
  }

  readonly add: AccessVisitor = (module, codeOffset, record, thread) => {
    const { spaces, lineSize } = this;
    if (!locate(spaces, record, thread)) return;
    const index = Math.floor(spaces.position / lineSize);
    const line = this.bySpace.get(spaces.space)?.get(index);
    if (!line) return;
    const offset = spaces.position - index * lineSize;
    line.seen ??= { pid: thread.pid, time: record.time, address: record.virtualAddress - offset };
    const user = userOf(thread, record);
    const isStore = record.operation === Operation.Store;
    let key =
      (Math.imul(Math.imul(user, KEY_MIXER) + record.cpu, KEY_MIXER) + (codeOffset << OFFSET_BITS) + offset) &
      KEY_MASK;
    let cell = line.cells.get(key);
    while (
      cell &&
      !(
        cell.user === user &&
        (cell.cpu ?? MISSING) === record.cpu &&
        cell.module === module &&
        cell.codeOffset === codeOffset &&
        cell.offset === offset &&
        cell.isStore === isStore
      )
    )
      cell = line.cells.get((key = (key + KEY_MIXER) & KEY_MASK));
    if (!cell) {
      if (line.cells.size >= OWN_CELLS && this.pooled++ >= POOLED_CELLS) return void this.samplesLeftOut++;
      line.cells.set(key, (cell = newCell(thread, record, module, codeOffset, offset)));
    }
    count(cell, record);
  };
}

function newCell(
  thread: Thread,
  record: SpeRecord,
  module: number,
  codeOffset: FileOffset,
  offset: number,
): Cell {
  return {
    thread,
    user: userOf(thread, record),
    cpu: record.cpu === MISSING ? undefined : record.cpu,
    module,
    codeOffset,
    offset,
    isStore: record.operation === Operation.Store,
    samples: 0,
    peerHits: 0,
    modifiedHits: 0,
    ownHits: 0,
    misses: 0,
    cycles: 0,
    timed: 0,
    firstTime: Infinity,
    lastTime: -Infinity,
  };
}

function count(cell: Cell, { snoop, events, totalLatency, source, time }: SpeRecord): void {
  cell.samples++;
  if (snoop !== Snoop.None) cell.peerHits++;
  if (snoop === Snoop.Modified) cell.modifiedHits++;
  if (OWN_CACHES.includes(source)) cell.ownHits++;
  else if (events & SpeEvent.l1Miss) cell.misses++;
  cell.firstTime = Math.min(cell.firstTime, time);
  cell.lastTime = Math.max(cell.lastTime, time);
  if (totalLatency === MISSING) return;
  cell.cycles += totalLatency;
  cell.timed++;
}
