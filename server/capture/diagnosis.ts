// Turns the ways that perf and a workload fail into a cause and a fix.

import os from "node:os";
import type { Problem } from "../protocol";
import { UserError } from "../support/errors";
import type { Exit } from "./process";

const INSTALL_HINT =
  'Install it (Debian: "apt install linux-perf"; Ubuntu: "apt install linux-tools-$(uname -r)"; Fedora and Amazon Linux: "dnf install perf"), or give its path with --perf or the asmheat.perfPath setting.';

/** The highest `perf_event_paranoid` at which users may sample their own programs. */
const PARANOID_ALLOWING_USERS = 2;

export function perfMissingError(perf: string, cause: string): UserError {
  return new UserError(`Cannot run ${perf}: ${cause}. Recording needs Linux perf. ${INSTALL_HINT}`);
}

/** Why perf did not record, from what it printed. */
export function perfFailure({ errors, code, signal }: Exit): UserError {
  // Debian and Ubuntu install a script that hands over to a perf for the running kernel.
  if (/perf not found for kernel|linux-perf-\S+ is not installed/.test(errors)) {
    return new UserError(
      `perf here is only a wrapper, with no perf for this kernel behind it. ${INSTALL_HINT}`,
    );
  }
  if (
    /perf_event_paranoid|No permission to enable|perf_event_open.*(not permitted|Permission denied)/i.test(
      errors,
    )
  ) {
    return new UserError(permissionMessage(errors));
  }
  if (/Permission error mapping pages/.test(errors)) {
    return new UserError(
      "perf may not lock enough memory for its buffers. End your other recordings, or raise kernel.perf_event_mlock_kb.",
    );
  }
  const workload = /Failed to collect .* for the '(.*)' workload: (.*)|Workload failed: (.*)/.exec(errors);
  if (workload) {
    return new UserError(
      `The program did not start: ${workload[2] ?? workload[3]}. Check that it was built for this machine, and that its loader or interpreter exists.`,
    );
  }
  const said = errors.trim().split("\n").slice(-4).join(" ").replace(/\s+/g, " ");
  return new UserError(`perf record failed (${signal ?? `exit status ${code}`})${said ? `: ${said}` : "."}`);
}

function permissionMessage(errors: string): string {
  const level = /perf_event_paranoid setting is (-?\d+)|current value is (-?\d+)/
    .exec(errors)
    ?.slice(1)
    .find(Boolean);
  if (level !== undefined && Number(level) > PARANOID_ALLOWING_USERS) {
    return `Permission denied: kernel.perf_event_paranoid is ${level}, which forbids profiling. To let users profile their own programs, run "sudo sysctl kernel.perf_event_paranoid=${PARANOID_ALLOWING_USERS}".`;
  }
  return `Permission denied: the kernel refused perf_event_open. Check that the process is your own and that kernel.perf_event_paranoid is at most ${PARANOID_ALLOWING_USERS}. In a container, add --cap-add PERFMON.`;
}

/** perf ends the way its workload did: with the same status, or by the same signal. */
export function workloadProblems({ code, signal, wasStopped }: Exit): Problem[] {
  if (wasStopped || code === 0) return [];
  if (signal) {
    const message = `The program crashed or was killed (${signal}, signal ${os.constants.signals[signal]}). The profile covers the run up to there. Check its output, or run it in a debugger.`;
    return [{ code: "program-crashed", message }];
  }
  const message = `The program exited with status ${code}, so the profile may not show its normal work. Check its output, arguments and working folder.`;
  return [{ code: "program-failed", message }];
}

/** perf shares stderr with the program. Its closing lines name a temporary file, and would only mislead. */
export function withoutPerfChatter(pass: (text: string) => void): (text: string) => void {
  let unfinished = "";
  return (text) => {
    const rest = (unfinished + text).replace(/\[ perf record: .*\n/g, "");
    unfinished = /\[ perf record: .{0,4096}$/.exec(rest)?.[0] ?? "";
    pass(rest.slice(0, rest.length - unfinished.length));
  };
}
