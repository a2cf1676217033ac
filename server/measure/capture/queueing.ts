// How long a program was ready to run while other work had the CPUs. Its wall time grows by that on a busy machine,
// and would pass for time asleep. The kernel tells it only for threads that are alive, so they are watched as they run.

import fs from "node:fs";
import type { Queueing, RunTime } from "../../api/outcome";
import { maxBy, sumBy } from "../../base/collections";
import { unlessUnreadable } from "../../base/inputFile";

/** What a thread has done so far, in seconds. */
interface Schedule {
  ran: number;
  queued: number;
}

const NANOSECONDS = 1e9;
/** What happens after the last look is missed, so the looks are a small part of the run's length apart. */
const PAUSE = { leastMs: 20, shareOfRun: 0.02, msPerThread: 2 };
/** Threads past this many are left out, and the others stand for them. */
const MAX_THREADS = 256;
const MAX_REMEMBERED = 10_000;
/** A program is serial if one thread had this much of its CPU time, but for the time after the last look. */
const SERIAL_SHARE = 0.9;

/** Watches what runs under `leader`. The function ends that, and adds what was seen to the run's time. */
export function watchQueueing(leader: number): (time: RunTime | undefined) => RunTime | undefined {
  const threads = new Map<string, Schedule>();
  const started = performance.now();
  let pauseMs = PAUSE.leastMs;
  const look = (): void => {
    const alive = threadsUnder(leader);
    for (const folder of alive) {
      const [ran, queued] = numbersIn(`${folder}/schedstat`).map((each) => each / NANOSECONDS);
      if (ran > 0 && (threads.has(folder) || threads.size < MAX_REMEMBERED))
        threads.set(folder, { ran, queued });
    }
    const ofRun = PAUSE.shareOfRun * (performance.now() - started);
    pauseMs = Math.max(PAUSE.leastMs, ofRun, PAUSE.msPerThread * alive.length);
    timer = setTimeout(look, pauseMs).unref();
  };
  let timer = setTimeout(look, pauseMs).unref();
  return (time) => {
    clearTimeout(timer);
    const queueing = time && queueingOf([...threads.values()], time, pauseMs / 1000);
    return queueing ? { ...time, queueing } : time;
  };
}

function queueingOf(threads: Schedule[], { user, system }: RunTime, unseen: number): Queueing | undefined {
  const busiest = maxBy(threads, ({ ran }) => ran);
  if (!busiest || user === null || system === null) return undefined;
  const seen = sumBy(threads, ({ ran }) => ran);
  const isSerial = busiest.ran >= SERIAL_SHARE * Math.max(seen, user + system - 2 * unseen);
  const seconds = isSerial
    ? busiest.queued
    : sumBy(threads, ({ queued }) => queued) * Math.max(1, (user + system) / seen);
  return { seconds: Number(seconds.toFixed(4)), isSerial };
}

/** Their folders in /proc, without the leader's own. */
function threadsUnder(leader: number): string[] {
  const threads: string[] = [];
  const processes = numbersIn(`/proc/${leader}/task/${leader}/children`);
  for (const pid of processes) {
    const ids = unlessUnreadable(() => fs.readdirSync(`/proc/${pid}/task`)) ?? [];
    for (const id of ids.slice(0, MAX_THREADS - threads.length)) {
      threads.push(`/proc/${pid}/task/${id}`);
      processes.push(...numbersIn(`/proc/${pid}/task/${id}/children`).slice(0, MAX_THREADS));
    }
    if (threads.length === MAX_THREADS) break;
  }
  return threads;
}

/** Empty for a thread that has ended. */
function numbersIn(file: string): number[] {
  return (unlessUnreadable(() => fs.readFileSync(file, "latin1"))?.match(/\d+/g) ?? []).map(Number);
}
