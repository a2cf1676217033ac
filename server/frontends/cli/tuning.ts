// V8's defaults suit code that runs for minutes. A command, or an answer to the editor, is over in a second.
// Not every flag can be changed once V8 runs: those for concurrent and parallel marking crash it.

import v8 from "node:v8";

const BY_CALL_COUNT = "--invocation-count-for-turbofan=60000 --invocation-count-for-osr=10000";
/**
 * Flags that put off optimising, for the V8 of Node.js 20, 22 and 24. V8 complains of one that it lacks, so other
 * versions get none. Node's own version would mislead: VS Code's Electron pairs it with a later V8.
 */
const OPTIMISE_LATE: Partial<Record<number, { reading?: string; listing: string }>> = {
  11.3: { reading: "--interrupt-budget=350000", listing: "--interrupt-budget=1000000" },
  12.4: { listing: BY_CALL_COUNT },
  13.6: { listing: BY_CALL_COUNT },
};
const optimiseLate = OPTIMISE_LATE[parseFloat(process.versions.v8)];
const LONG_FUNCTION_BYTES = 2 ** 18;

/** The server too passes briefly through much code, and with two cores its answers would wait for the optimiser. */
export function tuneForServer(): void {
  if (optimiseLate) v8.setFlagsFromString(optimiseLate.listing);
}

/** Call it before capstone is loaded, and after the loops that count samples are, since those must be optimised early. */
export function tuneForOneListing(): void {
  if (!optimiseLate) return;
  // One function needs little of capstone, and is disassembled before a second compilation is done.
  v8.setFlagsFromString("--wasm-lazy-validation --wasm-tiering-budget=2000000000");
  // Warm code need not wait for a batch to fill, and memory need not be given back, or collected ahead of need.
  v8.setFlagsFromString("--no-baseline-batch-compilation --no-memory-reducer --no-minor-gc-task");
  // What meets every sample is optimised all the same, but not what runs only once for each address.
  if (optimiseLate.reading) v8.setFlagsFromString(optimiseLate.reading);
}

/** For work that passes through hundreds of functions. Optimising them in full would take longer than they run, on a core that they could use. */
export function tuneForVariedWork(): void {
  v8.setFlagsFromString("--no-turbo-inlining");
}

/** Call it once the samples are read. Nothing that follows runs for long. */
export function tuneForBriefWork(): void {
  tuneForVariedWork();
  if (!optimiseLate) return;
  v8.setFlagsFromString(optimiseLate.listing);
  // A larger nursery would cost more in fresh pages and cache misses than it saves in copying.
  v8.setFlagsFromString("--semi-space-growth-factor=1");
}

/** Call it once the function is known. The work on a generated one of this size is not brief after all. */
export function tuneForFunctionOf(bytes: number): void {
  if (bytes >= LONG_FUNCTION_BYTES) v8.setFlagsFromString("--turbo-inlining --semi-space-growth-factor=4");
}
