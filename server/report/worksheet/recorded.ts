// What was recorded, and where.

import { join } from "shlex";
import type { ProfileEvent } from "../../api/event";
import { withoutSecrets } from "../../base/secrets";
import { baseName, countOf, formatCount } from "../../base/text";
import { coreOf, parseMidr } from "../../isa/cores/ids";
import { runOf } from "../../measure/runs/openProfile";
import { headlinesOf, timesText } from "../../profile/headlines";
import { narrowingProblems } from "../../profile/narrowing";
import type { Profile } from "../../profile/profile";
import { warning } from "../page/content";
import type { Section, Text } from "../page/model";

/** The run's name, or else the program's. A recording of a whole machine has only its file's. */
export function titleOf(profile: Profile): string {
  const [run, { setup, threads, path }] = [runOf(profile), profile.recording];
  const started = setup?.isAttached ? undefined : (run?.manifest.command.at(0) ?? setup?.command?.at(0));
  const [name, other] = new Set(threads.map(({ processName }) => processName));
  return run?.name ?? baseName(started || (other === undefined && name) || path);
}

/** What to know before any share. */
export function headlineSection(profile: Profile, event: ProfileEvent): Section {
  return { title: "", blocks: headlinesOf(profile, event).map(({ message }) => warning(message)) };
}

export function recordedSection(profile: Profile): Section {
  const { recording } = profile;
  const run = runOf(profile);
  const facts: Record<string, Text | undefined> = {
    Command: commandOf(profile),
    Time: timesText(profile.outcome.time),
    Host: hostOf(profile),
    [run ? "Recorded" : "File date"]: timeOf(run?.manifest.time ?? recording.modifiedMs),
    Events: profile.events.map((event) => eventText(profile, event)).join("; "),
    Threads: threadsOf(profile),
    [run ? "Run" : "File"]: run
      ? [run.id, run.name ? ` (${run.name})` : ""]
      : { text: recording.path, style: "code" },
  };
  const rows = Object.entries(facts).flatMap(([name, value]) => (value ? { name, value } : []));
  const narrowing = narrowingProblems(recording.threads).map(({ message }) => warning(message));
  return { title: "What was recorded", blocks: [{ kind: "facts", rows }, ...narrowing] };
}

function commandOf(profile: Profile): Text | undefined {
  const [run, { setup }] = [runOf(profile), profile.recording];
  const words = run?.manifest.command.length ? run.manifest.command : setup?.command;
  const command = words?.length
    ? { text: join(withoutSecrets(words)).replaceAll("\n", "↵"), style: "code" as const }
    : undefined;
  if (!setup?.isAttached) return command;
  return command
    ? [command, ". perf watched what was already running."]
    : "None: perf watched what was already running.";
}

function hostOf(profile: Profile): string {
  const [run, { setup, cpuId }] = [runOf(profile), profile.recording];
  const midr = parseMidr(cpuId);
  const core = midr === undefined ? setup?.cpuName : coreOf(midr).name;
  const parts = [run?.manifest.host, setup?.hostName, core, setup?.architecture];
  return [...new Set(parts.filter(Boolean))].join(" · ");
}

/** In UTC, since a report is read in other places than it is made. */
function timeOf(time: string | number): string {
  return `${new Date(time)
    .toISOString()
    .replace("T", " ")
    .replace(/:\d\d\.\d+Z$/, "")} UTC`;
}

function eventText({ recording }: Profile, { index, label, samples }: ProfileEvent): string {
  const frequency = recording.setup?.events.at(index)?.frequency;
  return `${label}, ${countOf(samples, "sample")}${frequency ? ` at ${formatCount(frequency)} Hz` : ""}`;
}

function threadsOf({ recording: { threads } }: Profile): string | undefined {
  if (threads.length < 2) return undefined;
  const processes = new Set(threads.map(({ pid }) => pid)).size;
  return `${formatCount(threads.length)} with samples, in ${formatCount(processes)} ${processes === 1 ? "process" : "processes"}`;
}
