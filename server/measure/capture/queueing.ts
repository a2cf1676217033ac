// How long a program was ready to run while other work had the CPUs. Its wall time grows by that on a busy machine,
// and would pass for time asleep. The kernel tells it only for threads that are alive, so they are watched as they run.

import type { Queueing, RunTime } from "../../api/outcome";
import { maxBy, sumBy } from "../../base/collections";
import type { ThreadLook } from "../waits/log";

/** What a thread has done so far, in seconds. */
interface Schedule {
  ran: number;
  queued: number;
}

const NANOSECONDS = 1e9;
const MAX_REMEMBERED = 10_000;
/** A program is serial if one thread had this much of its CPU time, but for the time after the last look. */
const SERIAL_SHARE = 0.9;

export class QueueLog {
  private readonly threads = new Map<number, Schedule>();
  private lastClock?: number;
  /** What happens after the last look is missed. It is no longer than the longest pause between two. */
  private unseen = 0;

  add(clock: number, threads: ThreadLook[]): void {
    this.unseen = Math.max(this.unseen, clock - (this.lastClock ?? clock));
    this.lastClock = clock;
    for (const { tid, ran: schedule } of threads) {
      const [ran, queued] = schedule.split(" ").map((each) => Number(each) / NANOSECONDS);
      if (ran > 0 && queued >= 0 && (this.threads.has(tid) || this.threads.size < MAX_REMEMBERED))
        this.threads.set(tid, { ran, queued });
    }
  }

  queueingIn(time: RunTime): Queueing | undefined {
    return queueingOf([...this.threads.values()], time, this.unseen);
  }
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
