// A JVM that was running already has no agent of ours. It can be asked for a perf map, which gives its code names.

import type { Problem } from "../../../base/problem";
import type { Task } from "../../../base/task";
import { printable } from "../../../base/text";
import type { Profile } from "../../../profile/profile";
import type { Host } from "../host/host";

/** jcmd itself gives up on a JVM that does not answer within ten. */
const TIMEOUT_MS = 30_000;
const MAX_PROCESSES = 16;

export async function askRunningJvms(
  host: Host,
  { runtime, modules }: Profile,
  task: Task,
): Promise<Problem[]> {
  if (!runtime || !modules.some(({ name }) => name === "libjvm.so")) return [];
  const unnamed = runtime.jit.sampledProcesses.filter(({ dumpPaths }) => dumpPaths.size === 0);
  const problems: Problem[] = [];
  for (const { pid } of unnamed.slice(0, MAX_PROCESSES)) {
    task.report?.("Asking the JVM for the names of its code");
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const cause = await host.ask(askForMap(pid), signal).then(
      ({ reports }) => reports.at(0)?.value,
      (error: unknown) => (signal.aborted ? "it did not answer" : Promise.reject(error as Error)),
    );
    if (cause === undefined) continue;
    const message =
      `The JVM ${pid} could not be asked for the names of its code: ${printable(cause).replace(/\.$/, "")}. ` +
      "That takes jcmd, and Java 17 or later. Or let asmheat start the program.";
    problems.push({ code: "jvm-not-asked", message });
  }
  return problems;
}

/**
 * jcmd wakes a JVM with SIGQUIT, which would kill any process that does not catch it. The jcmd beside another user's
 * JVM is that user's program, and is not run.
 */
function askForMap(pid: number): string {
  return `
grep -q '/libjvm\\.so' /proc/${pid}/maps 2>/dev/null || exit 0
while read -r key value; do [ "$key" = SigCgt: ] && caught=$value; done < /proc/${pid}/status
case $caught in *[4567cdef]) ;; *) report cause "it runs with -Xrs"; exit ;; esac
java=$(readlink /proc/${pid}/exe)
jcmd=\${java%/*}/jcmd
[ -O /proc/${pid} ] && [ -x "$jcmd" ] || jcmd=$(command -v jcmd) || { report cause "there is no jcmd"; exit; }
unset JAVA_TOOL_OPTIONS
said=$("$jcmd" ${pid} Compiler.perfmap 2>&1 | grep Exception | head -n 1)
[ -z "$said" ] || report cause "$said"`;
}
