// A tiny program that times one run of a shell script, on a host that needs neither a compiler nor perf.
//
// On a busy machine, most of the noise in wall time is waiting for a CPU. The kernel counts that for each thread, and forgets
// it once the process has been waited for, which a shell does at once. The stopwatch reads it just before.

import { Machine } from "../../read/binary/elf";
import { hex, tinyProgram, words } from "../tinyProgram";

/** What one run took, in seconds. */
export interface Timing {
  wall: number;
  /** Of all its threads, and of the children that it waited for. */
  cpu: number;
  /** How long its first thread ran. */
  ownCpu: number;
  /** How long that thread, and the stopwatch, were ready to run while other work had the CPUs. */
  queued: number;
  /** How often any of its threads gave up the CPU to wait for something. Ending counts as once. */
  waits: number;
  /** How often one was made to give it up. */
  preemptions: number;
  /** As a shell gives it: the exit status, or 128 more than the signal that killed it. */
  status: number;
}

/** The script follows these. The stopwatch writes its reading to descriptor 3, and needs 4 and 5 to be closed. */
export const STOPWATCH_ARGUMENTS = ["/proc/self/schedstat", "/bin/sh", "-c"];
const Descriptor = { reading: 3, ownSchedule: 4, childSchedule: 5 };

/** A reading is built below the stack pointer. These are the offsets of its parts. */
const READING_BYTES = 384;
const At = { start: 0, end: 16, status: 32, usage: 40, before: 192, after: 256, child: 320 };
const SCHEDULE_BYTES = 64;
/** In `struct rusage`. */
const Usage = { user: 0, system: 16, waits: 128, preemptions: 136 };

/** A number, an address from the stack pointer, or the word at such an address. */
type Argument = number | { address: number } | { wordAt: number };
type Call = [name: keyof typeof CALL_NUMBERS, ...Argument[]];

/** On x86-64, and on AArch64. */
const CALL_NUMBERS = {
  openat: [257, 56],
  pread: [17, 67],
  write: [1, 64],
  clockGettime: [228, 113],
  clone: [56, 220],
  execve: [59, 221],
  waitid: [247, 95],
  wait4: [61, 260],
  exit: [60, 93],
};
const O_CLOEXEC = 0x80000;
const CLOCK_MONOTONIC = 1;
const CLONE_FILES_AND_SIGCHLD = 0x411;
const WEXITED_AND_WNOWAIT = 0x1000004;
const NOT_STARTED = 127;

const inReading = (offset: number): Argument => ({ address: offset - READING_BYTES });
/** A process starts with the count of its arguments on top of the stack, then those, a null, and its environment. */
const argumentAt = (index: number): number => 8 * (index + 1);
const OPEN_SCHEDULE: Call = ["openat", 0, { wordAt: argumentAt(1) }, O_CLOEXEC];
const readSchedule = (from: number, to: number): Call => ["pread", from, inReading(to), SCHEDULE_BYTES, 0];

/** The child shares the stopwatch's descriptors until it runs the script, so what it opens stays open for both. */
const BEFORE: Call[] = [
  OPEN_SCHEDULE,
  readSchedule(Descriptor.ownSchedule, At.before),
  ["clockGettime", CLOCK_MONOTONIC, inReading(At.start)],
  ["clone", CLONE_FILES_AND_SIGCHLD, 0],
];
const IN_CHILD: Call[] = [
  OPEN_SCHEDULE,
  ["execve", { wordAt: argumentAt(2) }, { address: argumentAt(2) }, { address: argumentAt(6) }],
  ["exit", NOT_STARTED],
];
const AFTER: Call[] = [
  ["waitid", 0, 0, 0, WEXITED_AND_WNOWAIT, 0],
  ["clockGettime", CLOCK_MONOTONIC, inReading(At.end)],
  readSchedule(Descriptor.ownSchedule, At.after),
  readSchedule(Descriptor.childSchedule, At.child),
  ["wait4", 0, inReading(At.status), 0, inReading(At.usage)],
  ["write", Descriptor.reading, inReading(0), READING_BYTES],
  ["exit", 0],
];

/** `architecture` is as `uname -m` names it. Undefined for one that has no stopwatch. */
export function stopwatchFor(architecture: string): Buffer | undefined {
  if (architecture === "x86_64") return assemble(Machine.x86_64, x86Call, x86SkipUnlessZero);
  return architecture === "aarch64"
    ? assemble(Machine.aarch64, aarch64Call, aarch64SkipUnlessZero)
    : undefined;
}

function assemble(
  machine: number,
  call: (call: Call) => Buffer,
  skipUnlessZero: (bytes: number) => Buffer,
): Buffer {
  const [before, inChild, after] = [BEFORE, IN_CHILD, AFTER].map((calls) => Buffer.concat(calls.map(call)));
  return tinyProgram(machine, Buffer.concat([before, skipUnlessZero(inChild.length), inChild, after]));
}

/** rdi, rsi, rdx, r10 and r8. */
const X86_ARGUMENT_REGISTERS = [7, 6, 2, 10, 8];

function x86Call([name, ...args]: Call): Buffer {
  const loads = args.map((argument, index) => x86Load(X86_ARGUMENT_REGISTERS[index], argument));
  return Buffer.concat([...loads, x86Load(0, CALL_NUMBERS[name][0]), hex("0f05")]); // syscall
}

/** mov r32, N; lea r64, [rsp + N]; or mov r64, [rsp + N]. */
function x86Load(register: number, argument: Argument): Buffer {
  const [high, low] = [register >> 3, register & 7];
  if (typeof argument === "number")
    return Buffer.concat([Buffer.of(0x40 | high, 0xb8 | low), words(argument)]);
  const [opcode, offset] = "address" in argument ? [0x8d, argument.address] : [0x8b, argument.wordAt];
  return Buffer.concat([Buffer.of(0x48 | (high << 2), opcode, 0x84 | (low << 3), 0x24), words(offset >>> 0)]);
}

function x86SkipUnlessZero(bytes: number): Buffer {
  return Buffer.concat([hex("85c00f85"), words(bytes)]); // test eax, eax; jnz
}

function aarch64Call([name, ...args]: Call): Buffer {
  const loads = args.flatMap((argument, register) => aarch64Load(register, argument));
  return words(...loads, ...aarch64Load(8, CALL_NUMBERS[name][1]), 0xd4000001); // svc 0
}

/** movz and movk; add or sub from sp; or ldr from sp. */
function aarch64Load(register: number, argument: Argument): number[] {
  if (typeof argument === "number")
    return [
      0xd2800000 + ((argument & 0xffff) << 5) + register,
      0xf2a00000 + ((argument >> 16) << 5) + register,
    ];
  if ("wordAt" in argument) return [0xf94003e0 + ((argument.wordAt / 8) << 10) + register];
  return [(argument.address < 0 ? 0xd10003e0 : 0x910003e0) + (Math.abs(argument.address) << 10) + register];
}

function aarch64SkipUnlessZero(bytes: number): Buffer {
  return words(0xb5000000 + ((bytes / 4 + 1) << 5)); // cbnz x0
}

/** Undefined if the stopwatch was killed, or could not start a process. A kernel with no `schedstat` gives no queueing. */
export function timingOf(reading: Buffer): Timing | undefined {
  if (reading.length !== READING_BYTES) return undefined;
  const word = (offset: number): number => Number(reading.readBigInt64LE(offset));
  const seconds = (offset: number, parts: number): number => word(offset) + word(offset + 8) / parts;
  const [before, after, child] = [At.before, At.after, At.child].map((offset) => {
    const [ran, queued] = reading.toString("latin1", offset, offset + SCHEDULE_BYTES).split(" ");
    return { ran: Number(ran) / 1e9 || 0, queued: Number(queued) / 1e9 || 0 };
  });
  const [signal, code] = [reading[At.status] & 0x7f, reading[At.status + 1]];
  const timing = {
    wall: seconds(At.end, 1e9) - seconds(At.start, 1e9),
    cpu: seconds(At.usage + Usage.user, 1e6) + seconds(At.usage + Usage.system, 1e6),
    ownCpu: child.ran,
    queued: child.queued + after.queued - before.queued,
    waits: word(At.usage + Usage.waits),
    preemptions: word(At.usage + Usage.preemptions),
    status: signal ? 128 + signal : code,
  };
  return timing.cpu > 0 ? timing : undefined;
}
