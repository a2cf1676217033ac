import path from "node:path";
import { ROOT } from "./files";
import { run } from "./tools";

export const CALLS_SOURCES = path.join(ROOT, "test/fixtures/calls");

/** Runs a command where tracefs is mounted, and leaves this machine's mounts alone. */
function inTracefs(command: string) {
  const mount = "[ -e /sys/kernel/tracing/events ] || mount -t tracefs tracefs /sys/kernel/tracing";
  return run("unshare", ["-m", "sh", "-c", `${mount} && cd /sys/kernel/tracing && ${command}`]);
}

/** The names of the groups of uprobes that are set now. */
export function probeGroups(definitions = inTracefs("cat uprobe_events")) {
  return [...new Set(definitions.match(/(?<=^[pr]:)\w+/gm))];
}
