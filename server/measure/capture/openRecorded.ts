// What follows a recording: bringing and keeping the files that it needs, and making it a run.

import type { Workload } from "../../api/measuring";
import type { SearchPaths } from "../../api/opening";
import type { Outcome } from "../../api/outcome";
import type { RunLabels } from "../../api/runs";
import { explain, isSystemError, UserError } from "../../base/errors";
import type { Problem } from "../../base/problem";
import type { Task } from "../../base/task";
import { checkedOutcome } from "../../profile/checkedOutcome";
import { runsForFixedTime } from "../../profile/harness";
import { Profile } from "../../profile/profile";
import { keepRun } from "../runs/keep";
import { factsOf } from "../runs/origin";
import type { RunStore } from "../runs/store";
import type { WaitLog } from "../waits/log";
import { keepBinaries, Retrieval } from "./binaries";
import type { Host } from "./host/host";
import { askRunningJvms } from "./jvm/runningJvms";
import { droppedEventProblems } from "./openedEvents";
import type { HostSpeed } from "./registerFindings";
import { keepRuntimeFiles } from "./runtimeFiles";
import { hasCopies, settleStacks } from "./settleStacks";
import type { WalkedLoop } from "./walks/walkedTrips";

/** Where the recording becomes a run, and what that is called. With no `store`, it is only a file. */
export interface Keeping {
  store?: RunStore;
  labels?: RunLabels;
  /** It gets the profile as soon as that can be shown, so that keeping it need not hold up the answer. */
  onOpened?: (profile: Profile) => Promise<void>;
}

interface Recorded extends SearchPaths, Keeping {
  /** The name that the recording will get. */
  output: string;
  outcome: Outcome;
  workload?: Workload;
  /** What perf was asked to record. */
  perfArguments?: string[];
  clockRate?: HostSpeed["clockRate"];
  waits?: WaitLog;
  walks?: WalkedLoop[];
  /** Where the host has the files of the containers that the program was in. */
  roots?: string[];
  startedMs?: number;
  wasStopped?: boolean;
}

/** Opens a recording that has just arrived, with the binaries that it needs. Stop now ends only the wait for debuginfod. */
export async function openRecorded(
  host: Host,
  file: string,
  options: Recorded,
  notes: Problem[],
  { report, signal }: Task,
): Promise<Profile> {
  // The files of a running process or a container may be reachable only through /proc, even on this machine.
  const { workload, roots = [] } = options;
  const isAtHand = host.alias === undefined && !(workload && "pid" in workload) && roots.length === 0;
  // Stack copies are unwound when they are settled. Before that, stacks only tell which binaries to bring.
  const skipsStacks = isAtHand && hasCopies(file);
  let profile = await Profile.read(
    file,
    { ...options, skipsStacks, destination: options.output },
    { report },
  );
  const dropped = droppedEventProblems(options.perfArguments ?? [], profile.recording.events);
  const ofJvms = options.startedMs === undefined ? [] : await askRunningJvms(host, profile, { report });
  const runtime = await keepRuntimeFiles(host, profile, options.startedMs, { report });
  if (runtime.hasJitFiles) profile = await profile.readAgain({ report });
  report?.("Keeping binaries");
  const retrieval = isAtHand ? undefined : new Retrieval(host, workload, roots, { report });
  const brought = (await retrieval?.bringBinaries(profile)) ?? [];
  await profile.fetchDebugFiles({ report, signal: signal?.aborted ? undefined : signal });
  // Only with the binaries can its stacks be unwound.
  const settled = await settleStacks(profile, { report }, options);
  if (settled.isRewritten || skipsStacks || (!isAtHand && profile.recording.stacks?.needsBinaries))
    profile = await profile.readAgain({ report }, { reusesBinaries: isAtHand });
  const fetched = brought.length > 0 ? brought : ((await retrieval?.keep(profile)) ?? []);
  profile.note([...notes, ...dropped, ...ofJvms, ...runtime.problems, ...fetched, ...settled.problems]);
  await options.onOpened?.(profile);
  try {
    if (!retrieval) profile.note(await keepBinaries(profile));
    await keep(host, profile, options, { report });
  } catch (error) {
    profile.note([notKeptProblem(error, options.output)]);
  }
  return profile;
}

async function keep(host: Host, profile: Profile, options: Recorded, task: Task): Promise<void> {
  const { store, labels = {}, workload, wasStopped } = options;
  if (!store) return;
  // A file that perf did not finish has no footer. Its timestamps are finer than our clock all the same.
  const { time, ending } = options.outcome;
  const outcome = { time: { ...time, wall: profile.recording.outcome.time.wall ?? time.wall }, ending };
  const facts = {
    ...factsOf({
      ...labels,
      host: host.alias,
      workload,
      wasStopped: wasStopped === true || runsForFixedTime(profile),
    }),
    outcome: checkedOutcome(outcome, profile),
  };
  await keepRun(store, profile, labels, facts, task);
}

/** A full disk, or a program that was overwritten at once, must not cost the user the recording that was just made. */
function notKeptProblem(error: unknown, file: string): Problem {
  if (!isSystemError(error) && !(error instanceof UserError)) throw error;
  const fix =
    error instanceof UserError && error.remedy?.kind === "reopen"
      ? ""
      : " Make room there, or set XDG_DATA_HOME.";
  const message = `The run was not kept, and is only in ${file}. ${explain(error)}${fix}`;
  return { code: "run-not-kept", message };
}
