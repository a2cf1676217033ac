// Whether the threads that use a cache line contend for it, and whether they need the same bytes.

import { groupBy, sumBy } from "../../base/collections";

/** Some samples of one thread, on one CPU, at the same bytes. */
export interface Use {
  /** This number tells one thread from another. */
  user: number;
  /** Undefined where the recording does not say. */
  cpu: number | undefined;
  /** Both are offsets within the line, and `end` is just past the last byte. */
  offset: number;
  end: number;
  writes: boolean;
  samples: number;
  peerHits: number;
  /** Peer hits that found the line changed, which only x86 reports. */
  modifiedHits: number;
  /** Loads from the core's own L1 or L2, and other accesses that missed L1. */
  ownHits: number;
  misses: number;
  firstTime: number;
  lastTime: number;
}

export interface Contention {
  kind: "false" | "true";
  /** The part of the contending accesses that padding would spare, from 0 to 1. */
  falseShare: number;
  /** It has a notable part of the other kind too. */
  isMixed: boolean;
  /** No write was sampled, but loads found the line changed. Any of its threads may be the writer. */
  isWriterUnseen: boolean;
}

/** "readOnly" moved between caches, but no write was sampled. "quiet" shows no sign of moving. */
export type Verdict = Contention | "readOnly" | "quiet" | "tooFewSamples";

/** It takes this many samples to tell bytes that a thread never uses from bytes that sampling missed. */
export const MIN_SAMPLES = 8;
/** A conflict takes this many peer hits, or else this many samples on each of its sides. */
const MIN_EVIDENCE = 3;
/** From this part on, a kind of sharing is named. False sharing goes first, as it has the cheaper cure. */
const NOTABLE_SHARE = 0.1;
/** Taking a lock also reads its settings and the data that it guards, so this many other accesses go with each one. */
const ACCESSES_PER_SHARED_ONE = 2;
const CHANCE = 0.01;

export function judge(uses: Use[], lineSize: number): Verdict {
  if (samplesOf(uses) < MIN_SAMPLES) return "tooFewSamples";
  const hasMoved = sumBy(uses, ({ peerHits }) => peerHits) >= MIN_EVIDENCE;
  const isWriterUnseen = !uses.some(({ writes }) => writes);
  if (isWriterUnseen && sumBy(uses, ({ modifiedHits }) => modifiedHits) < MIN_EVIDENCE)
    return hasMoved ? "readOnly" : "quiet";
  const merged = withoutCpus(isWriterUnseen ? uses.map((use) => ({ ...use, writes: true })) : uses);
  if (!hasMoved && (staysInCache(uses) || !isOnSeveralCpus(uses) || !isConcurrent(merged))) return "quiet";

  const spans = spansOf(merged);
  const parts = [...groupBy(merged, ({ user }) => user).values()].map((own) => split(own, spans, lineSize));
  const needless = sumBy(parts, (part) => part.needless);
  const all = needless + sumBy(parts, (part) => part.needed);
  if (all === 0) return "tooFewSamples";
  const falseShare = needless / all;
  const kind = falseShare >= NOTABLE_SHARE ? "false" : "true";
  return { kind, falseShare, isMixed: kind === "false" && 1 - falseShare >= NOTABLE_SHARE, isWriterUnseen };
}

type Span = Pick<Use, "offset" | "end" | "writes" | "samples">;

/** One thread's samples, by whether it would still lose the line to others if their bytes lay elsewhere. */
function split(own: Use[], all: Span[], lineSize: number): { needless: number; needed: number } {
  const others = spansOf([...all, ...own.map((use) => ({ ...use, samples: -use.samples }))]);
  const foreignWrites = others.filter(({ writes }) => writes);
  if (foreignWrites.length === 0) return { needless: 0, needed: 0 };
  const samples = samplesOf(own);
  const needed = samplesOf(own.filter(overlapping(foreignWrites, lineSize)));
  // Until a thread's offsets repeat, it may well have more that were not sampled.
  if (samples < 2 * new Set(own.map(({ offset }) => offset)).size) return { needless: 0, needed };

  const isOwn = overlapping(own, lineSize);
  const shareApart = (spans: Span[]): number => 1 - samplesOf(spans.filter(isOwn)) / samplesOf(spans);
  // Could a thread that does as the others do have missed those bytes by chance?
  const keepsApart = (1 - shareApart(others)) ** samples < CHANCE;
  const needless = Math.max(
    keepsApart ? samples * shareApart(foreignWrites) : 0,
    samples - needed - ACCESSES_PER_SHARED_ONE * needed,
  );
  return { needless, needed: needed > 0 ? samples - needless : 0 };
}

/** Whether a thread wrote in the same stretch of time in which another used the line. */
function isConcurrent(uses: Use[]): boolean {
  const periods = (some: Use[]): (Use | undefined)[] =>
    [...groupBy(some, ({ user }) => user).values()].map((own) => {
      const period = own.reduce(merge);
      return period.samples >= MIN_EVIDENCE ? period : undefined;
    });
  const users = periods(uses).flatMap((period) => period ?? []);
  return periods(uses.filter(({ writes }) => writes)).some(
    (writer) =>
      writer &&
      users.some(
        ({ user, firstTime, lastTime }) =>
          user !== writer.user && firstTime <= writer.lastTime && writer.firstTime <= lastTime,
      ),
  );
}

/** Whether the line stays in one core's cache, as it does for two threads of that core. */
function staysInCache(uses: Use[]): boolean {
  return (
    sumBy(uses, ({ ownHits }) => ownHits) >= MIN_SAMPLES && sumBy(uses, ({ misses }) => misses) < MIN_EVIDENCE
  );
}

/** Threads that take turns on one CPU find the line in its cache. */
function isOnSeveralCpus(uses: Use[]): boolean {
  return uses.some(({ cpu }) => cpu === undefined || cpu !== uses[0].cpu);
}

function overlapping(spans: Span[], lineSize: number): (span: Span) => boolean {
  const bytes = new Uint8Array(lineSize);
  for (const { offset, end } of spans) bytes.fill(1, offset, end);
  return ({ offset, end }) => bytes.subarray(offset, end).includes(1);
}

function withoutCpus(uses: Use[]): Use[] {
  return [...groupBy(uses, (use) => `${use.user} ${spanKey(use)}`).values()].map((same) =>
    same.reduce(merge),
  );
}

function merge(a: Use, b: Use): Use {
  return {
    ...a,
    samples: a.samples + b.samples,
    firstTime: Math.min(a.firstTime, b.firstTime),
    lastTime: Math.max(a.lastTime, b.lastTime),
  };
}

function spansOf(spans: Span[]): Span[] {
  const sums = [...groupBy(spans, spanKey).values()].map((same) => ({
    ...same[0],
    samples: samplesOf(same),
  }));
  return sums.filter(({ samples }) => samples > 0);
}

function spanKey({ offset, end, writes }: Span): string {
  return `${offset} ${end} ${writes}`;
}

export function samplesOf(spans: { samples: number }[]): number {
  return sumBy(spans, ({ samples }) => samples);
}
