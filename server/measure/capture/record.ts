// Records a workload with perf, here or on a host, and opens the result.

import path from "node:path";
import type { Launch } from "../../api/measuring";
import type { SearchPaths } from "../../api/opening";
import { unlessRefused, UserError } from "../../base/errors";
import type { Task } from "../../base/task";
import { printable } from "../../base/text";
import { Profile } from "../../profile/profile";
import { isFinishedRecording } from "../../read/perf/recording";
import { keepUpload } from "./binaries";
import { checkOutput, checkUpload, checkWorkload } from "./checks";
import { measureClockRate } from "./clockRate";
import { clientProblems, runOptionsIn, startContainer } from "./containers";
import { perfFailure } from "./diagnosis";
import { type Facts, gatherFacts } from "./facts";
import type { Host } from "./host/host";
import { RunLimits, sizeCap } from "./limits";
import { asError, speObstacle } from "./obstacles";
import { type Keeping, openRecorded } from "./openRecorded";
import { addFooter, exitProblems, outcomeOf, startTiming } from "./outcome";
import { NewRecording, writeFailure } from "./output";
import type { PerfRun, RecordOptions } from "./perfRun";
import { type Plan, Planner } from "./plan";
import type { Exit } from "./process";
import { runLocally } from "./runLocally";
import { build, fetchFrom, fetchUnfetched, runOnHost } from "./runOnHost";
import { removeRuntimeFolder, withRuntimeSwitches } from "./runtimeSwitches";
import { COPY_EVENT_PREFIX } from "./stackCopies";
import { LiveWalks } from "./walks/liveWalks";
import { Watch } from "./watch";
import { uploadsOf } from "./workloadJob";

/** The task's signal ends the run early. What was recorded until then is still opened. */
export async function record(host: Host, options: RecordOptions & Keeping, task: Task): Promise<Profile> {
  const output = path.resolve(options.output);
  checkOutput(output);
  const { facts, plan } = await prepare(host, options, task);
  const freeOnHost = isDirect(host, options) ? undefined : facts.freeBytes;
  const limits = new RunLimits(plan, sizeCap(host, freeOnHost, output, options.maxMebibytes), options, task);
  options.onOutput?.(announcement(host, facts, plan, options), "stderr");
  const watch = new Watch(host, facts.architecture);
  const switched = await withRuntimeSwitches(host, options, facts.architecture);
  const made = makeRecording(output, async (recording) => {
    const live = canWalk(host, options, plan) ? await LiveWalks.open(host, options) : undefined;
    const startedMs = Date.now();
    const run = {
      ...limits.describe(facts),
      args: [...plan.args, ...(live?.perfArguments ?? [])],
      workload: switched.workload,
      runtimeFolder: switched.folder,
      watch,
      onFile: (file: string) => live?.follow(file),
    };
    const exit = await runPerf(host, run, recording.path, task).finally(() => live?.close());
    const outcome = outcomeOf(exit, limits.stopCause);
    if (isFinishedRecording(recording.path))
      addFooter(recording.path, { ...outcome, waits: await watch.waits.summary() });
    else if (!(await isWorthOpening(recording.path, exit))) {
      task.signal?.throwIfAborted();
      throw (
        writeFailure(exit, isDirect(host, options) ? output : `a temporary file on ${host.name}`) ??
        asError(host.name, perfFailure(exit, facts))
      );
    }
    recording.accept();
    const recorded = {
      ...options,
      output,
      outcome,
      perfArguments: plan.args,
      clockRate: () => measureClockRate(host, facts, plan.args),
      waits: watch.waits,
      walks: live?.walks,
      roots: await watch.containers.paths(),
      startedMs,
      wasStopped: exit.wasStopped,
    };
    const problems = [
      ...clientProblems(options.workload),
      ...limits.problems(exit),
      ...plan.problems,
      ...switched.problems,
    ];
    return openRecorded(host, recording.path, recorded, problems, task);
  });
  const failure = await made.then(
    () => undefined,
    (error: unknown) => error,
  );
  watch.containers.release();
  const awaitsFetch = failure instanceof UserError && failure.remedy?.kind === "fetch";
  if (!awaitsFetch) await removeRuntimeFolder(host, switched.folder);
  return made;
}

/** Opens the newest recording that was made on a host, but not fetched. */
export async function fetchRecording(
  host: Host,
  options: SearchPaths & Keeping & { output: string },
  task: Task,
): Promise<Profile> {
  const output = path.resolve(options.output);
  checkOutput(output);
  return makeRecording(output, async (recording) => {
    const exit = await fetchUnfetched(host, recording.path, task);
    const outcome = outcomeOf(exit);
    if (isFinishedRecording(recording.path)) addFooter(recording.path, outcome);
    recording.accept();
    const recorded = { ...options, output, outcome, wasStopped: exit.wasStopped };
    return openRecorded(host, recording.path, recorded, exitProblems(exit), task).finally(() =>
      removeRuntimeFolder(host, exit.runtimeFolder),
    );
  });
}

async function makeRecording(
  output: string,
  make: (recording: NewRecording) => Promise<Profile>,
): Promise<Profile> {
  const recording = new NewRecording(output);
  const profile = await make(recording).finally(recording.close);
  profile.recording.path = output;
  return profile;
}

/** Builds the workload, and learns what the host can record. */
async function prepare(
  host: Host,
  options: RecordOptions,
  task: Task,
): Promise<{ facts: Facts; plan: Plan }> {
  const { workload } = options;
  task.report?.(`Checking what ${host.name} can record`);
  const facts = await gatherFacts(host, perfCommand(host, options.perfPath), task.signal);
  for (const file of uploadsOf(workload)) {
    checkUpload(file, facts);
    await keepUpload(file);
  }
  await build(host, workload, options.onOutput, task);
  if (host.alias === undefined) checkWorkload(workload);
  const plan = await new Planner(host, facts, task.signal).plan(options);
  if (!("args" in plan)) throw asError(host.name, plan);
  return { facts, plan };
}

/** Whether perf is our own child. Typed input needs the real pipe that a supervisor makes, unless it is our own stdin. */
function isDirect(host: Host, { input, terminal }: Pick<PerfRun, "input" | "terminal">): boolean {
  return host.alias === undefined && !host.usesSudo && (!input || terminal !== undefined);
}

/** It takes a recording with registers that grows on this machine. SPE counts trips itself, and only a perf that knows `--buildid-mmap` can be woken. */
function canWalk(host: Host, options: RecordOptions & Keeping, { kind, args }: Plan): boolean {
  const hasRegisters = args.some((arg) => arg.includes(COPY_EVENT_PREFIX));
  const isOurs = host.alias === undefined && !host.usesSudo;
  const isAsked = options.labels?.function !== undefined;
  return isAsked && isOurs && hasRegisters && kind !== "spe" && args.includes("--buildid-mmap");
}

/** Leaves the recording, if perf made one, in `file`. */
async function runPerf(host: Host, run: PerfRun, file: string, task: Task): Promise<Exit> {
  const { workload, watch } = run;
  if ("program" in workload && runOptionsIn(workload) !== undefined)
    return runInContainer(host, run, workload, file, task);
  const endTiming = "pid" in workload ? await startTiming(host, workload.pid) : undefined;
  const timed = async (exit: Exit): Promise<Exit> =>
    endTiming
      ? { ...exit, isAttached: true, time: await endTiming() }
      : { ...exit, time: watch.withQueueing(exit.time) };
  if (isDirect(host, run)) return timed(await runLocally(run, file));
  const result = await runOnHost(host, run, task);
  const exit = await timed(result);
  await fetchFrom(host, result.folder, file, task);
  return exit;
}

/** perf ends by itself when the container's processes do, and the run ends as its `docker run` does. */
async function runInContainer(
  host: Host,
  run: PerfRun,
  launch: Launch,
  file: string,
  task: Task,
): Promise<Exit> {
  const container = await startContainer(host, launch, run.onOutput, task);
  const attached = { ...run, workload: container.running, attachSeconds: undefined, input: undefined };
  const exit = await runPerf(host, attached, file, task).catch(async (error: unknown) => {
    await container.finish(true).catch(() => undefined);
    throw error;
  });
  const { code, signal } = await container.finish(exit.wasStopped || exit.code !== 0);
  return { ...exit, ...(exit.code === 0 && { code, signal }), isAttached: false, time: undefined };
}

/** A perf that was killed leaves an unfinished file. It may replace an earlier recording only if it has samples. */
async function isWorthOpening(file: string, exit: Exit): Promise<boolean> {
  if (!exit.signal || writeFailure(exit, file)) return false;
  const profile = await unlessRefused(() => Profile.read(file, {}, {}));
  profile?.close();
  return profile !== undefined && profile.total.sampleCount > 0;
}

/** Says what was taken. Someone on an Arm server also wants to know why it is not SPE. */
function announcement(host: Host, facts: Facts, plan: Plan, { mode = "auto" }: RecordOptions): string {
  const lacksSpe = mode === "auto" && facts.architecture === "aarch64" && !facts.spe.device;
  const why = lacksSpe ? ` No SPE: ${speObstacle(facts).cause}` : "";
  return `${printable(`Sampling ${plan.description} on ${host.name}.${why}`)}\n`;
}

export function perfCommand(host: Host, perfPath = ""): string {
  return host.alias === undefined && perfPath.includes("/") ? path.resolve(perfPath) : perfPath || "perf";
}
