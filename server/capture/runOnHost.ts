// Runs a build and perf under a supervising script, over SSH or through sudo, and fetches the recording.

import type { Workload } from "../protocol";
import { explain, UserError } from "../support/errors";
import type { Task } from "../support/task";
import type { Host } from "./host/host";
import { commandLine, quote } from "./host/shell";
import { supervise } from "./host/supervise";
import { EXEC, FINISHED_FILE, FOLDER_PREFIX, JOB_FOLDER, RECORDING_FILE } from "./host/supervisor";
import { download } from "./host/transfer";
import type { PerfRun } from "./perfRun";
import type { Exit } from "./process";
import { checked, enter, uploader, workloadScript } from "./workloadJob";

export async function build(
  host: Host,
  workload: Workload,
  onOutput: PerfRun["onOutput"],
  task: Task,
): Promise<void> {
  if (!("program" in workload) || !workload.buildCommand) return;
  task.report?.(`Building on ${host.name}`);
  const script = `${enter(workload)}\n${EXEC} /bin/sh -c ${quote(workload.buildCommand)}`;
  const { code, signal } = await checked(
    host,
    supervise(host.asUser, { script, onOutput, stop: task.signal }),
  );
  task.signal?.throwIfAborted();
  if (code !== 0) {
    throw new UserError(
      `The build command failed on ${host.name} (${signal ?? `exit status ${code}`}), so nothing was recorded. See its output.`,
    );
  }
}

/** Leaves the recording, if perf made one, in `file`. */
export async function runOnHost(host: Host, run: PerfRun, file: string, task: Task): Promise<Exit> {
  const { workload, onOutput, onSize, stop } = run;
  const prepare = uploader(host, workload, { ...task, signal: stop });
  const result = await checked(
    host,
    supervise(host, { script: perfScript(run), prepare, onOutput, onSize, stop }),
  );
  await fetchFrom(host, result.folder, file, task);
  return result;
}

/** Fetches the newest recording that an earlier run left on the host. */
export async function fetchUnfetched(host: Host, file: string, task: Task): Promise<void> {
  const { reports } = await host.ask(`
ls -dt ${FOLDER_PREFIX}* 2>/dev/null | while IFS= read -r folder; do
  [ -O "$folder" ] && [ -e "$folder/${FINISHED_FILE}" ] && report folder "$folder"
done`);
  const folder = reports.at(0)?.value;
  if (folder === undefined || !(await fetchFrom(host, folder, file, task))) {
    throw new UserError(
      `${host.name} holds no recording that is waiting to be fetched. One made with sudo is fetched with sudo.`,
    );
  }
}

/** Removes the folder once its recording is safely here. A Stop that ended the run must not end this too. */
async function fetchFrom(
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
    const how =
      `Get it with "asmheat fetch${host.alias ? ` --host ${host.alias}` : ""}${host.usesSudo ? " --sudo" : ""}", ` +
      "or Fetch Recording.";
    throw new UserError(
      `The recording was made, but not fetched. ${explain(error)} It is still on ${host.name}. ${how}`,
    );
  }
}

function perfScript({ perf, args, workload, attachSeconds }: PerfRun): string {
  const record = `${EXEC} ${quote(perf)} record ${commandLine(args)} -o ${JOB_FOLDER}/${RECORDING_FILE}`;
  const { setup, target } = workloadScript(workload, attachSeconds);
  return `${setup}\n${record} ${target}`;
}
