// The built JVM agent, which is copied to the machine that runs the program.

import { readFileSync } from "node:fs";

/** `architecture` is as `uname -m` names it. Undefined for one that it is not built for. */
export function jvmAgentFor(architecture: string): Buffer | undefined {
  if (architecture === "x86_64") return readFileSync(require.resolve("./jvm-agent-x86_64.so"));
  return architecture === "aarch64" ? readFileSync(require.resolve("./jvm-agent-aarch64.so")) : undefined;
}
