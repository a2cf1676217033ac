// Runs a build and perf under a supervising script, over SSH or through sudo, and fetches the recording.

import type { Workload } from "../../api/measuring";
import { explain, UserError } from "../../base/errors";
import type { Task } from "../../base/task";
import type { Host } from "./host/host";
import { exitOf, NOTE_ATTACHED, REPORT_NOTES } from "./host/notes";
import { commandLine, quote } from "./host/shell";
import { type Job, type JobResult, supervise } from "./host/supervise";
import { EXEC, FINISHED_FILE, FOLDER_PREFIX, JOB_FOLDER, KEEP_TIME, RECORDING_FILE } from "./host/supervisor";
import { download } from "./host/transfer";
import { type PerfRun, processesOf } from "./perfRun";
import type { Exit } from "./process";
import { watchOnHost } from "./watchOnHost";
import { checked, enter, uploader, withTypedInput, workloadScript } from "./workloadJob";

/** In a run's folder. It names the folder of a JIT runtime's files. */
const RUNTIME_FILE = "runtime";

export async function build(
  host: Host,
  workload: Workload,
  onOutput: PerfRun["onOutput"],
  task: Task,
): Promise<void> {
  if (!("program" in workload) || !workload.buildCommand) return;
  task.report?.(`Building on ${host.name}`);
  const script = `${enter(workload)}\n${EXEC} /bin/sh -c ${quote(workload.buildCommand)} </dev/null`;
  const { code, signal } = await checked(
    host,
    supervise(host.asUser, { script, onOutput, stop: task.signal }),
  );
  task.signal?.throwIfAborted();
  if (code !== 0) {
    throw new UserError(
      `The build command failed on ${host.name} (${signal ?? `exit status ${code}`}), so nothing was recorded. See its output.`,
      { kind: "show-output" },
    );
  }
}

/** Leaves the recording, if perf made one, in the result's folder on the host. */
export async function runOnHost(host: Host, run: PerfRun, task: Task): Promise<JobResult> {
  const { workload, input, onOutput, onSize, stop } = run;
  const end = new AbortController();
  const prepare = async (folder: string): Promise<void> => {
    await uploader(host, workload, { ...task, signal: stop })?.(folder);
    run.onFile?.(`${folder}/${RECORDING_FILE}`);
    watchOnHost(host, folder, processesOf(workload), run.watch, end.signal).catch(() => undefined);
  };
  const job: Job = { script: perfScript(run), isFetchable: true, prepare, onOutput, onSize, stop };
  const afterLoss = new UserError(
    `The run stops by itself, and what it recorded stays on ${host.name}. ${howToFetch(host)}`,
    { kind: "fetch" },
  );
  const running = supervise(host, input ? withTypedInput(host, job, input, end.signal) : job);
  return checked(host, running, "record", afterLoss).finally(() => end.abort());
}

/** Fetches the newest recording that an earlier run left on the host, and tells how that run ended. */
export async function fetchUnfetched(
  host: Host,
  file: string,
  task: Task,
): Promise<Exit & Pick<PerfRun, "runtimeFolder">> {
  const { reports } = await host.ask(`
ls -dt ${FOLDER_PREFIX}* 2>/dev/null | while IFS= read -r folder; do
  [ -O "$folder" ] && [ -s "$folder/${RECORDING_FILE}" ] || continue
  [ -e "$folder/${FINISHED_FILE}" ] || { report unfinished; continue; }
  report folder "$folder"
  report runtime "$(cat "$folder/${RUNTIME_FILE}" 2>/dev/null)"
  ${REPORT_NOTES}
  break
done`);
  const valuesOf = (wanted: string): string[] =>
    reports.flatMap(({ name, value }) => (name === wanted ? value : []));
  const folder = valuesOf("folder").at(0);
  if (folder !== undefined && (await fetchFrom(host, folder, file, task)))
    return { ...exitOf(valuesOf("note"), 0), errors: "", runtimeFolder: valuesOf("runtime").at(0) };
  if (valuesOf("unfinished").length > 0) {
    throw new UserError(
      `A recording on ${host.name} is still being made. If its connection was lost, try again in half a minute.`,
      { kind: "fetch" },
    );
  }
  throw new UserError(
    `${host.name} holds no recording that is waiting to be fetched. One made with sudo is fetched with sudo.`,
  );
}

/** Removes the folder once its recording is safely here. A Stop that ended the run must not end this too. */
export async function fetchFrom(
  host: Host,
  folder: string,
  file: string,
  { report, signal }: Task,
): Promise<boolean> {
  const task = { report, signal: signal?.aborted ? undefined : signal };
  try {
    const arrived = await download(host, [{ from: `${folder}/${RECORDING_FILE}`, to: file }], task);
    if (arrived.length > 0) await host.ask(`rm -rf ${quote(folder)}`);
    return arrived.length > 0;
  } catch (error) {
    throw new UserError(
      `The recording was made, but not fetched. ${explain(error)} It is still on ${host.name}. ${howToFetch(host)}`,
      { kind: "fetch" },
    );
  }
}

function howToFetch({ alias, usesSudo }: Host): string {
  return `Get it with "asmheat fetch${alias ? ` --host ${alias}` : ""}${usesSudo ? " --sudo" : ""}", or Fetch Recording.`;
}

function perfScript({ perf, args, workload, attachSeconds, runtimeFolder }: PerfRun): string {
  const record = `${EXEC} ${quote(perf)} record ${commandLine(args)} -o ${JOB_FOLDER}/${RECORDING_FILE}`;
  const { setup, target } = workloadScript(workload, attachSeconds);
  const noteRuntime = runtimeFolder
    ? `printf %s ${quote(runtimeFolder)} > ${JOB_FOLDER}/${RUNTIME_FILE}`
    : "";
  return [setup, noteRuntime, "pid" in workload ? NOTE_ATTACHED : KEEP_TIME, `${record} ${target}`].join(
    "\n",
  );
}
