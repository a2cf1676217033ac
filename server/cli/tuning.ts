// V8's defaults suit a process that lives for minutes. A command is over in a second.

import v8 from "node:v8";

/** Node.js 20's. Later versions have another compiler for warm code, and complain of flags that they have dropped. */
const IS_V8_11 = process.versions.v8.startsWith("11.");

/** Call it before capstone is loaded. */
export function tuneForOneListing(): void {
  if (!IS_V8_11) return;
  // One function is disassembled before capstone's second compilation is done.
  v8.setFlagsFromString("--no-wasm-dynamic-tiering --no-wasm-tier-up");
  // Warm code need not wait for a batch to fill, and memory need not be given back.
  v8.setFlagsFromString("--no-baseline-batch-compilation --no-memory-reducer");
}

/**
 * Call it once the samples are read. What follows passes briefly through hundreds of functions, and optimising them
 * in full would take longer than they run, on a core that they could use.
 */
export function tuneForBriefWork(): void {
  v8.setFlagsFromString("--no-turbo-inlining");
  if (IS_V8_11) v8.setFlagsFromString("--interrupt-budget=1000000");
}
