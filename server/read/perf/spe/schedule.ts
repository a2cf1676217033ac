// Which process a thread belongs to, and which process had a CPU at a given time. An SPE record names at most
// its thread, and only for a privileged user, yet its PC means nothing without its process.

import { getOrCreate, lastIndexAtMost } from "../../../base/collections";

/** A moment at which a process gained a thread id or a CPU, or left the CPU. */
interface Change {
  time: number;
  pid: number;
  tid: number;
  isOut: boolean;
}

/** The times for which an answer holds. Each look-up narrows it. */
export interface Span {
  from: number;
  until: number;
}

/** Takes changes in any order. They are sorted on the first look-up, which comes after the last was added. */
class History {
  readonly changes: Change[] = [];
  private times?: number[];

  /** The index of the last change up to `time`, or -1. */
  indexAt(time: number, holds: Span): number {
    this.times ??= this.changes
      .sort((a, b) => (a.time === b.time ? 0 : a.time - b.time))
      .map((change) => change.time);
    const index = lastIndexAtMost(this.times, time);
    if (index >= 0) holds.from = Math.max(holds.from, this.times[index]);
    holds.until = Math.min(holds.until, this.times.at(index + 1) ?? Infinity);
    return index;
  }
}

export class Schedule {
  private readonly processesByThread = new Map<number, number>();
  /** The kernel hands out a thread id again once its thread has ended. */
  private readonly birthsByThread = new Map<number, History>();
  private readonly switchesByCpu = new Map<number, History>();

  addThread(pid: number, tid: number): void {
    // A thread that is nearly gone reports -1.
    if (pid >= 0) this.processesByThread.set(tid, pid);
  }

  addBirth(pid: number, tid: number, time: number): void {
    this.addThread(pid, tid);
    getOrCreate(this.birthsByThread, tid, () => new History()).changes.push({ time, pid, tid, isOut: false });
  }

  addSwitch(cpu: number, change: Change): void {
    getOrCreate(this.switchesByCpu, cpu, () => new History()).changes.push(change);
  }

  processOf(tid: number, time: number, holds: Span): number | undefined {
    const births = this.birthsByThread.get(tid);
    const index = births?.indexAt(time, holds) ?? -1;
    return births && index >= 0 ? births.changes[index].pid : this.processesByThread.get(tid);
  }

  threadOn(cpu: number, time: number, holds: Span): Pick<Change, "pid" | "tid"> | undefined {
    const history = this.switchesByCpu.get(cpu);
    if (!history) return undefined;
    const index = history.indexAt(time, holds);
    const switches = history.changes;
    if (index >= 0 && !switches[index].isOut) return switches[index];
    // A process that had the CPU when recording began is first heard of when it leaves.
    const next = switches.at(index + 1);
    return next?.isOut ? next : undefined;
  }
}
