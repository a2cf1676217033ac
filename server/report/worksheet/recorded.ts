// What was recorded, and where.

import { join } from "shlex";
import type { QuickOverview, Recorded } from "../../api/overview";
import type { ThreadInfo } from "../../api/profile";
import { timesText } from "../../api/runText";
import { countOf, formatCount } from "../../base/text";
import { warning } from "../page/content";
import type { Section, Text } from "../page/model";

/** What to know before any share. */
export function headlineSection({ top }: QuickOverview): Section {
  return {
    title: "",
    blocks: [...top.profile.headlines, ...top.profile.narrowing].map(({ message }) => warning(message)),
  };
}

export function recordedSection({ recorded, top: { profile, threads } }: QuickOverview): Section {
  const { run, machine, time, frequencies, path } = recorded;
  const events = profile.events.map(({ index, label, samples }) => {
    const frequency = frequencies.at(index);
    return `${label}, ${countOf(samples, "sample")}${frequency ? ` at ${formatCount(frequency)} Hz` : ""}`;
  });
  const facts: Record<string, Text | undefined> = {
    Command: commandOf(recorded),
    Time: timesText(profile.outcome.time),
    Host: machine.join(" · "),
    // In UTC, since a report is read in other places than it is made.
    [run ? "Recorded" : "File date"]: `${time.replace("T", " ").replace(/:\d\d\.\d+Z$/, "")} UTC`,
    Events: events.join("; "),
    Threads: threadsText(threads),
    [run ? "Run" : "File"]: run ? [run.id, run.name ? ` (${run.name})` : ""] : { text: path, style: "code" },
  };
  const rows = Object.entries(facts).flatMap(([name, value]) => (value ? { name, value } : []));
  return {
    title: "What was recorded",
    blocks: [{ kind: "facts", rows }],
  };
}

function commandOf({ command: words, isAttached }: Recorded): Text | undefined {
  const command = words && { text: join(words).replaceAll("\n", "↵"), style: "code" as const };
  if (!isAttached) return command;
  return command
    ? [command, ". perf watched what was already running."]
    : "None: perf watched what was already running.";
}

function threadsText(threads: ThreadInfo[]): string | undefined {
  if (threads.length < 2) return undefined;
  const processes = new Set(threads.map(({ pid }) => pid)).size;
  return `${formatCount(threads.length)} with samples, in ${formatCount(processes)} ${processes === 1 ? "process" : "processes"}`;
}
