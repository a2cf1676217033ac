// Turns the ways that a run of perf and its workload end into a cause and a fix.

import type { Problem } from "../../base/problem";
import type { Facts } from "./facts";
import { type Obstacle, permissionObstacle } from "./obstacles";
import { DROPPED_EVENT } from "./openedEvents";
import type { Exit } from "./process";

const SEE_DOCTOR = 'See what "asmheat doctor" or Check Host says.';

/** Why a command of perf failed, from what it printed. */
export function perfFailure(
  { errors, code, signal }: Omit<Exit, "wasStopped">,
  facts: Facts,
  command = "record",
): Obstacle {
  const refusal = permissionObstacle(errors, facts);
  if (refusal) return refusal;
  if (/Permission error mapping/.test(errors)) {
    const fix = "End your other recordings, or raise kernel.perf_event_mlock_kb.";
    return { code: "locked-memory", cause: "perf may not lock enough memory for its buffers.", fix };
  }
  const workload = /(?:Failed to collect .* workload|Workload failed): (.*)/.exec(errors)?.[1];
  if (workload) {
    const fix = `Check that it was built for ${facts.architecture}, and that its loader or interpreter exists.`;
    return { code: "program-did-not-start", cause: `The program did not start: ${workload}.`, fix };
  }
  const [, event, reason] = DROPPED_EVENT.exec(errors) ?? [];
  if (event)
    return { code: "perf-failed", cause: `perf cannot open the event ${event}: ${reason}`, fix: SEE_DOCTOR };
  const said = errors.trim().split("\n").slice(-4).join(" ").replace(/\s+/g, " ");
  const cause = `perf ${command} failed (${signal ?? `exit status ${code}`})${said ? `: ${said}` : "."}`;
  return { code: "perf-failed", cause, fix: SEE_DOCTOR };
}

/** perf ends the way its workload did: with the same status, or by the same signal. */
export function workloadProblems({ code, signal, wasStopped }: Exit): Problem[] {
  if (wasStopped || code === 0) return [];
  if (signal) {
    const message =
      `The program crashed or was killed (${signal}). ` +
      "The profile covers the run up to there. Check its output, or run it in a debugger.";
    return [{ code: "program-crashed", message }];
  }
  const message =
    `The program exited with status ${code}, so the profile may not show its normal work. ` +
    "Check its output, arguments and working folder.";
  return [{ code: "program-failed", message }];
}

/** perf's closing lines name a temporary file, and on AArch64 it warns of copies that are not there to be unwound. */
const CHATTER = String.raw`(\[ perf record: |WARNING: The use of --call-graph=dwarf may require)`;
const [CHATTER_LINES, CHATTER_START] = [
  new RegExp(`${CHATTER}.*\n`, "g"),
  new RegExp(`${CHATTER}.{0,4096}$`),
];

/** perf shares stderr with the program. This leaves out the lines of perf's that would only mislead. */
export function withoutPerfChatter(pass: (text: string) => void): (text: string) => void {
  let unfinished = "";
  return (text) => {
    const rest = (unfinished + text).replace(CHATTER_LINES, "");
    unfinished = CHATTER_START.exec(rest)?.[0] ?? "";
    pass(rest.slice(0, rest.length - unfinished.length));
  };
}
