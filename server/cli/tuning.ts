// V8's defaults suit a process that lives for minutes. A command is over in a second.

import v8 from "node:v8";

/**
 * Call it once the samples are read. What follows passes briefly through hundreds of functions, and optimising them
 * in full would take longer than they run, on a core that they could use.
 */
export function tuneForBriefWork(): void {
  v8.setFlagsFromString("--no-turbo-inlining");
  if (process.versions.v8.startsWith("11.")) v8.setFlagsFromString("--interrupt-budget=1000000");
}
