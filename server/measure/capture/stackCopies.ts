// The events that take copies of the stack beside the samples, for code that keeps no frame pointer.
//
// The kernel stores a copy at its full size however short the stack is, so one size cannot serve. Small copies are
// frequent and give the nearest callers. Larger, rarer ones give the outer frames, which change more slowly.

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
/** With more CPUs than this the rates fall, since all of them may be busy at once. */
const FULL_RATE_CPUS = 2;
/** For each CPU, largest first. perf's default of 512 KiB lasts a tenth of a second, and then heat is lost too. */
const BUFFER_KIBIBYTES = [4096, 2048, 1024];

/**
 * The arguments to add after the other events, best first: root in a container may not lock a large buffer. `share` is the
 * part of the usual rates to take, since someone who samples less often wants a smaller file.
 */
export function stackCopyChoices({ cpus, ownKibibytes }: Capacity, share: number): string[][] {
  const args = ["--intr-regs=sp", ...copyEvents(cpus, share).flatMap((event) => ["-e", event])];
  // Another recording may take the shared allowance between the trial and the run, so it is not counted on.
  const buffer = BUFFER_KIBIBYTES.find((size) => size + PAGE_KIBIBYTES <= ownKibibytes);
  return buffer ? [[...args, "-m", `${buffer}K`], args] : [args];
}

/** By the square root, one thread on a large machine still gets enough copies, and all together not too many. */
function copyEvents(cpus: number, share: number): string[] {
  const scale = share * Math.min(1, Math.sqrt(FULL_RATE_CPUS / cpus));
  return COPIES.map(({ bytes, frequency }) => {
    const rate = Math.ceil(frequency * scale);
    return `cpu-clock/freq=${rate},call-graph=dwarf,stack-size=${bytes},name='${COPY_EVENT_PREFIX}${bytes}'/u`;
  });
}
