// V8's defaults suit a process that lives for minutes. A command is over in a second.

import v8 from "node:v8";

const BY_CALL_COUNT = "--invocation-count-for-turbofan=60000 --invocation-count-for-osr=10000";
/** Flags that put off optimising, by version of Node.js. V8 complains of one that it lacks, so other versions get none. */
const OPTIMISE_LATE: Partial<Record<number, string>> = {
  20: "--interrupt-budget=1000000",
  22: BY_CALL_COUNT,
  24: BY_CALL_COUNT,
};
const optimiseLate = OPTIMISE_LATE[parseInt(process.versions.node)];

/** Call it before capstone is loaded. */
export function tuneForOneListing(): void {
  if (!optimiseLate) return;
  // One function is disassembled before capstone's second compilation is done.
  v8.setFlagsFromString("--no-wasm-dynamic-tiering --no-wasm-tier-up");
  // Warm code need not wait for a batch to fill, and memory need not be given back, or collected ahead of need.
  v8.setFlagsFromString("--no-baseline-batch-compilation --no-memory-reducer --no-minor-gc-task");
}

/**
 * Call it once the samples are read. What follows passes briefly through hundreds of functions, and optimising them
 * in full would take longer than they run, on a core that they could use.
 */
export function tuneForBriefWork(): void {
  v8.setFlagsFromString("--no-turbo-inlining");
  if (optimiseLate) v8.setFlagsFromString(optimiseLate);
}
