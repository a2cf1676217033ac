// The events that take copies of the stack beside the samples, for code that keeps no frame pointer.
//
// The kernel stores a copy at its full size however short the stack is, so one size cannot serve. Small copies are
// frequent and give the nearest callers. Larger, rarer ones give the outer frames, which change more slowly.
// AArch64 keeps frame pointers, and takes one small copy only for the values in it and the registers that come with it.

import { type Capacity, PAGE_KIBIBYTES } from "./capacity";

/** Each is called this, and then the size of its copies. */
export const COPY_EVENT_PREFIX = "asmheat-stack-";

/** About 2.9 MB a second for each busy thread. No rate is round, so that none keeps step with periodic work. */
const COPIES = [
  { bytes: 1536, frequency: 499 },
  { bytes: 10240, frequency: 71 },
  /** The most that the kernel takes. */
  { bytes: 65528, frequency: 19 },
];
/**
 * A timer takes no samples in the kernel, so only these tell page faults from system calls, and say where they arise. They
 * have a fixed period, since at a frequency the first burst of faults would get the weight of all that follow.
 */
const FAULT_COPY = { bytes: 2048, period: 401 };
const AARCH64_COPY = { bytes: 512, frequency: 499 };
/** Below this frequency of the other events, its rate falls with theirs. */
const FULL_RATE_FREQUENCY = 999;
/**
 * Beside `--call-graph fp`, perf gives a copy only the registers that all events are asked for. These leave out SVE's
 * vector length, which the kernel refuses for a timer and for SPE.
 */
const AARCH64_REGISTERS = [...Array.from({ length: 30 }, (_, number) => `x${number}`), "lr", "sp"];
/** Those add 248 bytes to every sample. This limits each event's samples a second on all CPUs: 16 at the usual frequency. */
const MAX_REGISTER_RATE = 64_000;
/** It gives each sample its stack pointer, and marks a recording as one whose copies are to be taken out. */
const STACK_POINTER = "--intr-regs=sp";
/** With more CPUs than this the rates fall, since all of them may be busy at once. */
const FULL_RATE_CPUS = 2;
/** For each CPU, largest first. perf's default of 512 KiB lasts a tenth of a second, and then heat is lost too. */
const BUFFER_KIBIBYTES = [4096, 2048, 1024];

/**
 * The arguments to add after the other events, best first: root in a container may not lock a large buffer. `share` is the
 * part of the usual rates to take, since someone who samples less often wants a smaller file.
 */
export function stackCopyChoices(capacity: Capacity, share: number): string[][] {
  // By the square root, one thread on a large machine still gets enough copies, and all together not too many.
  const scale = share * Math.min(1, Math.sqrt(FULL_RATE_CPUS / capacity.cpus));
  const copies = COPIES.flatMap((copy) => copyEvent(copy, scale));
  return withBuffers([STACK_POINTER, ...copies, ...faultEvent(scale)], capacity);
}

/**
 * The same for AArch64, whose other events take `frequency` samples a second. SPE has chosen the buffers already, and
 * writes many times as much as the registers add.
 */
export function registerChoices(capacity: Capacity, frequency: number, isBesideSpe: boolean): string[][] {
  const scale = Math.min(1, frequency / FULL_RATE_FREQUENCY);
  const copies = [...copyEvent(AARCH64_COPY, scale), ...faultEvent(scale)];
  const args = [STACK_POINTER, `--user-regs=${AARCH64_REGISTERS.join(",")}`, ...copies];
  if (isBesideSpe) return [args];
  return capacity.cpus * frequency <= MAX_REGISTER_RATE ? withBuffers(args, capacity) : [];
}

function withBuffers(args: string[], { ownKibibytes }: Capacity): string[][] {
  // Another recording may take the shared allowance between the trial and the run, so it is not counted on.
  const buffer = BUFFER_KIBIBYTES.find((size) => size + PAGE_KIBIBYTES <= ownKibibytes);
  return buffer ? [[...args, "-m", `${buffer}K`], args] : [args];
}

function copyEvent({ bytes, frequency }: typeof AARCH64_COPY, scale: number): string[] {
  return withCopies("cpu-clock", `freq=${Math.ceil(frequency * scale)}`, bytes);
}

/** An odd period does not keep step with buffers whose sizes are powers of two. */
function faultEvent(scale: number): string[] {
  return withCopies("page-faults", `period=${Math.ceil(FAULT_COPY.period / scale) | 1}`, FAULT_COPY.bytes);
}

function withCopies(event: string, rate: string, bytes: number): string[] {
  return [
    "-e",
    `${event}/${rate},call-graph=dwarf,stack-size=${bytes},name='${COPY_EVENT_PREFIX}${bytes}'/u`,
  ];
}
