// Works out what a recorded run took and how it ended, and writes that into its recording.

import fs from "node:fs";
import { type Ending, type Outcome, type RunTime, type STOP_CAUSES, UNKNOWN_TIME } from "../../api/outcome";
import { unlessUnreadable } from "../../base/inputFile";
import type { Problem } from "../../base/problem";
import { type Footer, footerOf } from "../../read/perf/footer";
import { workloadProblems } from "./diagnosis";
import type { Host } from "./host/host";
import { snapshotOf } from "./host/notes";
import { SILENCE_SECONDS } from "./host/supervisor";
import type { Exit } from "./process";
import { type Snapshot, timeBetween } from "./procStat";

export type StopCause = (typeof STOP_CAUSES)[number];

/** `cause` is why we would have stopped it. */
export function outcomeOf(exit: Exit, cause: StopCause = "user"): Outcome {
  return { time: exit.time ?? UNKNOWN_TIME, ending: endingOf(exit, cause) };
}

/** perf ends the way its workload did: with the same status, or by the same signal. */
function endingOf({ code, signal, wasStopped, hasLostLink, isAttached }: Exit, cause: StopCause): Ending {
  if (isAttached) return { kind: "attached" };
  if (wasStopped) return { kind: "stopped", by: hasLostLink ? "lost-link" : cause };
  return signal ? { kind: "killed", signal } : { kind: "exited", status: code ?? 0 };
}

/** What the user should know about how the run went. */
export function exitProblems(exit: Exit): Problem[] {
  const message =
    `The connection was lost or silent for ${SILENCE_SECONDS} seconds, so the host stopped the recording. ` +
    "It covers the run up to there.";
  return [
    ...(exit.hasLostLink ? [{ code: "link-lost", message }] : []),
    ...workloadProblems(exit),
    ...inputProblems(exit),
  ];
}

export function inputProblems({ hasReadEmptyInput }: Exit): Problem[] {
  const message =
    "The program read its standard input, which was empty, so this may not be its normal work. " +
    'Give it a file with --stdin, or with "stdin" in the target. If it needs none, give it /dev/null.';
  return hasReadEmptyInput ? [{ code: "stdin-empty", message }] : [];
}

/** Starts to time a process that is already running. The function gives what it has taken since. */
export async function startTiming(host: Host, pid: number): Promise<() => Promise<RunTime>> {
  const look = async (): Promise<Snapshot> => {
    const { reports } = await host.ask(
      `read -r line < /proc/${pid}/stat; read -r up < /proc/uptime; report stat "$line"; report uptime "$up"`,
    );
    return snapshotOf(reports.map(({ name, value }) => `${name} ${value}`));
  };
  const before = await look();
  return async () => timeBetween(before, await look());
}

/** A disk that has no room for these few bytes must not cost the recording. A footer that is cut short is ignored. */
export function addFooter(file: string, footer: Footer): void {
  unlessUnreadable(() => fs.appendFileSync(file, footerOf(footer)));
}
