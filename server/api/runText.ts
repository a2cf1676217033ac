// How both front ends speak of a run. It is apart from the requests, which the command line does not load.

import { baseName, countOf, formatSize, printable } from "../base/text";
import type { Ending, RunTime } from "./outcome";
import type { RunSummary, SpeedChange } from "./runs";

export const EXPORT_EXTENSION = "asmheat";
const STOPPED_BY = {
  user: "by the user",
  duration: "after its duration",
  "size-cap": "at the size cap",
  "lost-link": "when the connection was lost",
};

export function exportWarning(hasSource: boolean): string {
  const source = hasSource ? "your source code, " : "";
  return (
    `An exported run holds ${source}your binaries with their debug info, ` +
    "the command line and your notes. Share it only with people who may see those."
  );
}

export function exportedMessage(file: string, bytes: number): string {
  return `Wrote ${file} (${formatSize(bytes)}).`;
}

export function exportFileName({ name, id }: RunSummary): string {
  const stem = name?.replace(/[^\p{L}\p{N}]+/gu, "-").replace(/^-|-$/g, "");
  return `${stem || `run-${id}`}.${EXPORT_EXTENSION}`;
}

/** In the local time zone, and the same in every locale: "2026-03-01 14:05:09". */
export function localTime(time: string): string {
  const date = new Date(time);
  const shifted = new Date(date.getTime() - date.getTimezoneOffset() * 60_000);
  return shifted.toISOString().slice(0, 19).replace("T", " ");
}

/** Today's need no date, and older ones no seconds. */
export function shortTime(time: string): string {
  const [day, clock] = localTime(time).split(" ");
  return localTime(new Date().toISOString()).startsWith(day) ? clock : `${day} ${clock.slice(0, 5)}`;
}

/** Its name, or else its program and time: "blur, 14:02:31". */
export function runTitle({
  name,
  command,
  target,
  time,
}: Pick<RunSummary, "name" | "command" | "target" | "time">): string {
  return name ?? printable(`${baseName(command.at(0) ?? "") || (target ?? "run")}, ${shortTime(time)}`);
}

/** "1.8x faster". Empty where the change is not known. */
export function speedText(change: SpeedChange | undefined): string {
  if (!change) return "";
  if (change.verdict === "noise") return "about the same";
  return `${change.factor.toFixed(change.factor < 1.2 ? 2 : change.factor < 10 ? 1 : 0)}x ${change.verdict === "better" ? "faster" : "slower"}`;
}

/** What was measured: "3,624 samples", "counters". */
export function measuredIn({ recording, results }: RunSummary): string {
  const samples = recording && countOf(recording.samples, "sample");
  return [...(samples ? [samples] : []), ...results].join(", ");
}

export function factsOfRun(run: RunSummary): { name: string; value: string }[] {
  const facts = {
    Id: run.id,
    Name: run.name,
    Time: localTime(run.time),
    Host: run.host,
    Command: run.command.join(" "),
    Target: run.target,
    Function: run.function,
    Measured: measuredIn(run),
    Took: run.outcome && timeTaken(run.outcome.time),
    Ended: run.outcome?.ending && howEnded(run.outcome.ending),
    Event: run.recording?.event,
    Hottest: run.recording?.hottest,
    Kept: marksOf(run),
    Size: formatSize(run.bytes),
    Folder: run.project,
  };
  return Object.entries(facts).flatMap(([name, value]) => (value ? { name, value } : []));
}

function timeTaken({ wall, user, system }: RunTime): string {
  const parts = { "in all": wall, "in its own code": user, "in the kernel": system };
  return Object.entries(parts)
    .flatMap(([where, seconds]) => (seconds === null ? [] : `${seconds.toFixed(2)} s ${where}`))
    .join(", ");
}

function howEnded(ending: Ending): string {
  if (ending.kind === "exited") return `With exit status ${ending.status}`;
  if (ending.kind === "killed") return `Crashed or was killed (${ending.signal})`;
  return ending.kind === "stopped" ? `Stopped ${STOPPED_BY[ending.by]}` : "Was only watched for a while";
}

export function marksOf({ baseline, pinned }: RunSummary): string {
  return [baseline && "baseline", pinned && "pinned"].filter(Boolean).join(", ");
}

/** "2.01 s wall, 48 ms user, 1.96 s system", as far as those are known. */
export function timesText(time: RunTime): string {
  const names = ["wall", "user", "system"] as const;
  return names
    .flatMap((name) => (time[name] === null ? [] : `${secondsText(time[name])} ${name}`))
    .join(", ");
}

function secondsText(seconds: number): string {
  return seconds < 0.9995 ? `${Math.round(seconds * 1000)} ms` : `${seconds.toFixed(2)} s`;
}
