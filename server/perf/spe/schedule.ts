// Which process a thread belongs to, and which process had a CPU at a given time. An SPE record names at most
// its thread, and only for a privileged user, yet its PC means nothing without its process.

import { getOrCreate, lastIndexAtMost } from "../../support/collections";

/** A moment at which a process took a CPU, or left it. */
interface Switch {
  time: number;
  pid: number;
  isOut: boolean;
}

export class Schedule {
  private readonly processesByThread = new Map<number, number>();
  private readonly switchesByCpu = new Map<number, Switch[]>();
  /** Sorted on first use, which comes after the last switch was added. */
  private readonly timesByCpu = new Map<number, number[]>();

  addThread(pid: number, tid: number): void {
    // A thread that is nearly gone reports -1.
    if (pid >= 0) this.processesByThread.set(tid, pid);
  }

  addSwitch(cpu: number, change: Switch): void {
    getOrCreate(this.switchesByCpu, cpu, () => []).push(change);
  }

  processOf(tid: number): number | undefined {
    return this.processesByThread.get(tid);
  }

  processOn(cpu: number, time: number): number | undefined {
    const switches = this.switchesByCpu.get(cpu);
    if (!switches) return undefined;
    const index = lastIndexAtMost(this.timesByCpu.get(cpu) ?? this.sort(cpu, switches), time);
    if (index >= 0 && !switches[index].isOut) return switches[index].pid;
    // A process that had the CPU when recording began is first heard of when it leaves.
    const next = switches.at(index + 1);
    return next?.isOut ? next.pid : undefined;
  }

  private sort(cpu: number, switches: Switch[]): number[] {
    switches.sort((a, b) => (a.time === b.time ? 0 : a.time - b.time));
    const times = switches.map(({ time }) => time);
    this.timesByCpu.set(cpu, times);
    return times;
  }
}
