// What is learned by looking at a program's threads in /proc while perf records it.

import type { RunTime } from "../../api/outcome";
import { type ThreadLook, WaitLog } from "../waits/log";
import { ContainerRoots } from "./containerRoots";
import type { Host } from "./host/host";
import { QueueLog } from "./queueing";

export class Watch {
  readonly waits: WaitLog;
  readonly containers: ContainerRoots;
  private readonly queue = new QueueLog();

  /** `architecture` is as `uname -m` names it. */
  constructor(host: Host, architecture: string) {
    this.waits = new WaitLog(architecture);
    this.containers = new ContainerRoots(host);
  }

  /** `clock` is in seconds, from any origin. */
  add(clock: number, threads: ThreadLook[]): void {
    this.waits.add(clock, threads);
    this.queue.add(clock, threads);
  }

  /** For a program that was watched from its start. */
  withQueueing(time: RunTime | undefined): RunTime | undefined {
    const queueing = time && this.queue.queueingIn(time);
    return queueing ? { ...time, queueing } : time;
  }
}
