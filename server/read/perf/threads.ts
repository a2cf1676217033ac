// The threads of a recording: their names, how many samples each has, and which of them the user chose.

import type { Narrowing } from "../../api/opening";
import { TWO_TO_32 } from "../../base/bits";
import { getOrCreate } from "../../base/collections";
import type { Span } from "./lifetime";

export interface Thread {
  pid: number;
  tid: number;
  /** The thread's last name. Empty if the recording gives none. */
  name: string;
  processName: string;
  /** The thread's samples of all events, whether it was chosen or not. */
  samples: number;
  /** Those that it has besides, outside the chosen time. */
  samplesOutside: number;
  isChosen: boolean;
}

/** The id of a thread or process that the recording does not name. */
export const NO_ID = -1;
/** Names are inherited, but a damaged recording could make a thread its own ancestor. */
const MAX_ANCESTORS = 1000;

export class Threads {
  private readonly names = new Map<number, { time: number; name: string }>();
  private readonly parents = new Map<number, number>();
  private readonly byIds = new Map<number, Thread>();
  /** Neighbouring samples nearly always share a thread. */
  private last?: Thread;

  /** The chosen times, by the recording's clock. Undefined if all are. */
  times?: Span;

  constructor(readonly choice: Narrowing = {}) {}

  /** Whether a sample lies outside the chosen time. It is then counted as such. */
  passesOver(thread: Thread, time: number): boolean {
    const { times } = this;
    if (!times || (time >= times.start && time < times.end)) return false;
    thread.samplesOutside++;
    return true;
  }

  /** Busiest first. */
  get sampled(): Thread[] {
    return [...this.byIds.values()]
      .filter(({ samples, samplesOutside }) => samples + samplesOutside > 0)
      .sort((a, b) => b.samples - a.samples);
  }

  rename(tid: number, name: string, time: number): void {
    if (time >= (this.names.get(tid)?.time ?? -Infinity)) this.names.set(tid, { time, name });
  }

  addChild(tid: number, parentTid: number): void {
    this.parents.set(tid, parentTid);
  }

  /** Call it only once every name is known. */
  get(pid: number, tid: number): Thread {
    const { last } = this;
    return last?.tid === tid && last.pid === pid ? last : this.switchTo(pid, tid);
  }

  private switchTo(pid: number, tid: number): Thread {
    return (this.last = getOrCreate(this.byIds, pid * TWO_TO_32 + tid, () => {
      const [name, processName] = [this.nameOf(tid), this.nameOf(pid)];
      const { processes = [], threads = [] } = this.choice;
      const isChosen =
        processes.length + threads.length === 0 ||
        isAmong(processes, pid, processName) ||
        isAmong(threads, tid, name);
      return { pid, tid, name, processName, samples: 0, samplesOutside: 0, isChosen };
    }));
  }

  private nameOf(tid: number): string {
    let ancestor: number | undefined = tid;
    for (let step = 0; ancestor !== undefined && step < MAX_ANCESTORS; step++) {
      const known = this.names.get(ancestor);
      if (known) return known.name;
      ancestor = this.parents.get(ancestor);
    }
    return "";
  }
}

/** The kernel keeps only the start of a name. */
const NAME_LENGTH = 15;

export function isAmong(wanted: string[], id: number, name: string): boolean {
  return wanted.some((text) => text === String(id) || (name !== "" && text.slice(0, NAME_LENGTH) === name));
}
