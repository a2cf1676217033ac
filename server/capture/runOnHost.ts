// Runs a build and perf under a supervising script, over SSH or through sudo, and fetches the recording.

import type { Launch, Workload } from "../protocol";
import { explain, UserError } from "../support/errors";
import type { Task } from "../support/task";
import { baseName, printable } from "../support/text";
import type { Host } from "./host/host";
import { commandLine, quote, quotePath } from "./host/shell";
import { type JobResult, supervise } from "./host/supervise";
import { EXEC, FINISHED_FILE, FOLDER_PREFIX, JOB_FOLDER, RECORDING_FILE } from "./host/supervisor";
import { download, upload } from "./host/transfer";
import { attachArguments, type PerfRun, splitEnvironment } from "./perfRun";
import type { Exit } from "./process";
import { LinkLostError } from "./ssh/connection";

/** Keeps an uploaded program's name clear of our own files. */
const UPLOAD_FOLDER = "program";
const ENVIRONMENT_NAME = /^[A-Za-z_]\w*$/;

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
  const prepare = async (folder: string): Promise<void> => {
    if (!("program" in workload) || !workload.upload) return;
    await host.ask(`mkdir ${quote(`${folder}/${UPLOAD_FOLDER}`)}`, stop);
    await upload(host, workload.program, `${folder}/${UPLOAD_FOLDER}/${baseName(workload.program)}`, task);
  };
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
    const how = `Get it with "asmheat fetch${host.alias ? ` --host ${host.alias}` : ""}${host.usesSudo ? " --sudo" : ""}", or Fetch Recording.`;
    throw new UserError(
      `The recording was made, but not fetched. ${explain(error)} It is still on ${host.name}. ${how}`,
    );
  }
}

function perfScript({ perf, args, workload, attachSeconds }: PerfRun): string {
  const record = `${EXEC} ${quote(perf)} record ${commandLine(args)} -o ${JOB_FOLDER}/${RECORDING_FILE}`;
  if ("pid" in workload) {
    const check = `[ -d /proc/${workload.pid} ] || ${refuse(`There is no process ${workload.pid}. Look up its id with ps.`)}`;
    return [check, `${record} ${commandLine(attachArguments(workload.pid, attachSeconds))}`].join("\n");
  }
  const { program, upload } = workload;
  const uploads = `${JOB_FOLDER}/${UPLOAD_FOLDER}`;
  const path = upload ? `${uploads}/${quote(baseName(program))}` : quotePath(program);
  const problem = upload
    ? "The uploaded program cannot run: the temporary folder is mounted noexec. Set TMPDIR to another one."
    : `The program ${program} does not exist there, or is not executable. Build it, correct its path, or upload a local one.`;
  const check =
    upload || program.includes("/") ? `[ -f ${path} ] && [ -x ${path} ]` : `command -v ${path} >/dev/null`;
  const { prefix, env } = splitEnvironment(workload);
  const start = `${record} -- ${commandLine(prefix)} ${path} ${commandLine(workload.args)}`;
  return [
    upload && !workload.cwd ? `cd ${uploads}` : "",
    enter({ ...workload, env }),
    `${check} || ${refuse(problem)}`,
    start,
  ].join("\n");
}

function enter({ cwd, env }: Launch): string {
  const exports = Object.entries(env).map(([name, value]) => {
    if (!ENVIRONMENT_NAME.test(name))
      throw new UserError(
        `"${name}" cannot name an environment variable. Use letters, digits and underscores.`,
      );
    return `export ${name}=${quote(value)}`;
  });
  const problem = `The working folder ${cwd} does not exist there. Create it, or correct "cwd".`;
  return [cwd ? `cd -- ${quotePath(cwd)} 2>/dev/null || ${refuse(problem)}` : "", ...exports].join("\n");
}

function refuse(problem: string): string {
  return `{ report problem ${quote(printable(problem))}; exit 1; }`;
}

async function checked(host: Host, running: Promise<JobResult>): Promise<JobResult> {
  const result = await running.catch((error: unknown) => {
    if (!(error instanceof LinkLostError)) throw error;
    throw new UserError(
      `${error.message} What we started there ends by itself, and its files are removed. Run it again.`,
    );
  });
  if (result.problem) throw new UserError(`Cannot record on ${host.name}. ${result.problem}`);
  return result;
}
