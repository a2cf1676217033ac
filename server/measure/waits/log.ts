// Sums up looks at a program's threads. A look stands for the time that is nearer to it than to any other.

import { getOrCreate, groupBy } from "../../base/collections";
import { lengthOf, type Spans, TIMED_FUTEX, type Waits, type WaitSite } from "../../model/waits";

/** One thread at one look, as /proc shows it. */
export interface ThreadLook {
  pid: number;
  tid: number;
  name: string;
  state: string;
  /** Its `syscall` file, which is undefined if that may not be read. */
  syscall?: string;
  /** Its `wchan` file. */
  channel?: string;
  /** Its `schedstat` file, which changes whenever it has run. */
  ran: string;
  /** From its stack pointer up. It is read only if the thread has run since it was last read. */
  stack?: Buffer;
}

/** A thread that is asleep in a system call. `seconds` is when it was seen. */
export interface Sleeper {
  pid: number;
  seconds: number;
  pc: number;
  stackPointer: number;
  stack: Buffer;
}

interface Wait {
  thread: Pick<WaitSite, "pid" | "tid" | "name" | "call">;
  sleeper?: Sleeper;
  spans: Spans;
}

export const STACK_BYTES = 8192;
/** With more, a wait is taken to be where its thread last waited with the same stack pointer. */
const MAX_COPIES = 2000;
const MAX_SITES = 200;
const MAX_SPANS = 100_000;
const FUTEX_TIMEOUT_FIELD = 4;
/** perf gives this name to the process that it starts, until that process runs the program. */
const NOT_STARTED = "perf-exec";

/** Those that can sleep for long, with their numbers on x86-64 and on AArch64. */
const SYSTEM_CALLS: Record<string, [number, number?]> = {
  ...{
    nanosleep: [35, 101],
    clock_nanosleep: [230, 115],
    pause: [34],
    rt_sigsuspend: [130, 133],
    rt_sigtimedwait: [128, 137],
  },
  ...{ futex: [202, 98], flock: [73, 32], fcntl: [72, 25], semop: [65, 193], semtimedop: [220, 192] },
  ...{ wait4: [61, 260], waitid: [247, 95], vfork: [58], clone: [56, 220], clone3: [435, 435] },
  ...{
    read: [0, 63],
    write: [1, 64],
    pread64: [17, 67],
    pwrite64: [18, 68],
    readv: [19, 65],
    writev: [20, 66],
    openat: [257, 56],
  },
  ...{
    fsync: [74, 82],
    fdatasync: [75, 83],
    msync: [26, 227],
    sendfile: [40, 71],
    splice: [275, 76],
    ioctl: [16, 29],
  },
  ...{
    connect: [42, 203],
    accept: [43, 202],
    accept4: [288, 242],
    sendto: [44, 206],
    recvfrom: [45, 207],
    sendmsg: [46, 211],
    recvmsg: [47, 212],
  },
  ...{
    poll: [7],
    ppoll: [271, 73],
    select: [23],
    pselect6: [270, 72],
    epoll_wait: [232],
    epoll_pwait: [281, 22],
    epoll_pwait2: [441, 441],
  },
  ...{ io_getevents: [208, 4], io_uring_enter: [426, 426] },
};

export function isAsleep(state: string): boolean {
  return state === "S" || state === "D";
}

/** From a `syscall` file: the call's number, its six arguments, and then the stack pointer and the program counter. */
export function registersIn(syscall = ""): { number: number; stackPointer: number; pc: number } | undefined {
  const fields = syscall.trim().split(" ").map(Number);
  const [stackPointer, pc] = fields.slice(-2);
  return fields.length >= 3 && pc > 0 ? { number: fields[0], stackPointer, pc } : undefined;
}

export class WaitLog {
  private readonly waits: Wait[] = [];
  /** Each thread's latest wait, and its latest at each stack pointer and call. */
  private readonly latest = new Map<number, { ran: string; wait: Wait }>();
  private readonly byPlace = new Map<string, Wait>();
  private readonly idle: Spans = [];
  /** Those that the last look added to. Their ends are guesses until the next one. */
  private open: Spans[] = [];
  private start?: number;
  private last?: number;
  private copies = 0;
  private spanCount = 0;
  private isDenied = false;

  /** `architecture` is as `uname -m` names it. */
  constructor(private readonly architecture: string) {}

  /** Whether a thread's stack would say anything new. */
  wantsStack({ tid, ran }: Pick<ThreadLook, "tid" | "ran">): boolean {
    return this.copies < MAX_COPIES && this.latest.get(tid)?.ran !== ran;
  }

  /** `clock` is in seconds, from any origin. */
  add(clock: number, all: ThreadLook[]): void {
    const threads = all.filter(({ name, state }) => name !== NOT_STARTED && state !== "Z");
    const [before, middle] = [this.last ?? clock, ((this.last ?? clock) + clock) / 2];
    this.last = clock;
    if (threads.length > 0) this.start ??= middle;
    if (this.start === undefined) return;
    const [from, seconds, to] = [middle, clock, clock + (clock - before) / 2].map((time) =>
      Number((time - (this.start ?? 0)).toFixed(3)),
    );
    for (const spans of this.open) spans[spans.length - 1][1] = from;
    const asleep = threads.filter(({ state }) => isAsleep(state));
    const isIdle = threads.length > 0 && asleep.length === threads.length;
    const seen = [
      ...(isIdle ? [this.idle] : []),
      ...asleep.map((thread) => this.waitOf(thread, seconds).spans),
    ];
    this.open = seen.filter((spans) => this.extend(spans, from, to));
  }

  /** With `unwind`, each wait gets its frames. The copies of the stack are never part of the result. */
  async summary(unwind?: (sleeper: Sleeper) => Promise<WaitSite["frames"]>): Promise<Waits> {
    const placed: WaitSite[] = [];
    for (const { thread, sleeper, spans } of this.waits)
      placed.push({ ...thread, spans, frames: (sleeper && (await unwind?.(sleeper))) ?? [] });
    const sites = [
      ...groupBy(placed, ({ tid, call, frames }) => JSON.stringify([tid, call, frames])).values(),
    ]
      .map((same) => ({ ...same[0], spans: same.flatMap(({ spans }) => spans).sort(([a], [b]) => a - b) }))
      .filter(({ spans }) => spans.length > 0)
      .sort((a, b) => lengthOf(b.spans) - lengthOf(a.spans));
    return { sites: sites.slice(0, MAX_SITES), idle: this.idle, isDenied: this.isDenied };
  }

  private waitOf(look: ThreadLook, seconds: number): Wait {
    const { pid, tid, name, ran, syscall, stack } = look;
    const known = this.latest.get(tid);
    if (known?.ran === ran) return known.wait;
    this.isDenied ||= syscall === undefined;
    const [registers, call] = [registersIn(syscall), this.callOf(look)];
    const sleeper =
      registers && stack && this.copies++ < MAX_COPIES ? { pid, seconds, stack, ...registers } : undefined;
    const place = [tid, call, registers?.stackPointer, registers?.pc].join();
    const added = (): Wait =>
      this.waits[this.waits.push({ thread: { pid, tid, name, call }, sleeper, spans: [] }) - 1];
    if (sleeper) this.byPlace.set(place, added());
    const wait = getOrCreate(this.byPlace, place, added);
    this.latest.set(tid, { ran, wait });
    return wait;
  }

  private callOf({ syscall, channel = "" }: ThreadLook): string {
    const number = registersIn(syscall)?.number;
    if (number === -1) return "a page fault";
    const column = ["x86_64", "aarch64"].indexOf(this.architecture);
    const known =
      number === undefined
        ? undefined
        : Object.keys(SYSTEM_CALLS).find((name) => SYSTEM_CALLS[name][column] === number);
    const hasTimeout = known === "futex" && Number(syscall?.split(" ").at(FUTEX_TIMEOUT_FIELD)) !== 0;
    return hasTimeout ? TIMED_FUTEX : (known ?? (channel === "0" ? "" : channel));
  }

  /** False if there is no room for another span. */
  private extend(spans: Spans, from: number, to: number): boolean {
    const last = spans.at(-1);
    if (last?.[1] === from) last[1] = to;
    else if (this.spanCount++ < MAX_SPANS) spans.push([from, to]);
    else return false;
    return true;
  }
}
