// Tracepoints and uprobes are reached through tracefs. Where it is not mounted, perf would mount it and leave
// it so. We mount it in a namespace of our own, which ends with our script.

import type { Facts } from "./facts";
import type { Host } from "./host/host";
import { quote } from "./host/shell";

export const USUAL_TRACEFS = "/sys/kernel/tracing";

/** If the mount is refused, scripts still run, and find no tracefs. */
export function withTracefs(host: Host, { tracefs }: Facts): Host {
  if (tracefs !== undefined) return host;
  const mount = `mount -t tracefs tracefs ${USUAL_TRACEFS} 2>/dev/null; eval "$0"`;
  return host.wrapping(
    (script) => `set -- ${quote(script)}
unshare -m true 2>/dev/null && exec unshare -m /bin/sh -c ${quote(mount)} "$1"
exec /bin/sh -c "$1"`,
  );
}
