// Ends what we started on this machine if we are killed, when none of our own code can run any more.

import { followersFunction } from "./host/family";
import { spawnRaw } from "./spawn";

/** Its standard input closes when we end, however that happens. A line on it means that all is well. */
const SCRIPT = `${followersFunction()}
read -r line && exit
kill -KILL $(followers "$1") "$1"
kill -KILL "-$1"
rm -f -- "$2"`;

/** Until the returned function is called, our death kills `leader`, its descendants and its group, and removes `file`. */
export function guard(leader: number, file: string): () => void {
  const shell = spawnRaw("/bin/sh", ["-c", SCRIPT, "sh", String(leader), file], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  // A guard that is gone costs the run nothing.
  for (const emitter of [shell, shell.stdin]) emitter?.on("error", () => undefined);
  return () => void shell.stdin?.end("\n");
}
