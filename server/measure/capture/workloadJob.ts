// The parts of a supervised job that start the user's workload, whichever perf command measures it.

import { Readable } from "node:stream";
import type { Launch, Workload } from "../../api/measuring";
import { UserError } from "../../base/errors";
import type { Task } from "../../base/task";
import { baseName, printable } from "../../base/text";
import { checkInput } from "./checks";
import type { Host } from "./host/host";
import { commandLine, quote, quotePath } from "./host/shell";
import type { Job, JobResult } from "./host/supervise";
import { JOB_FOLDER } from "./host/supervisor";
import { upload } from "./host/transfer";
import { attachArguments, splitEnvironment } from "./perfRun";
import { LinkLostError } from "./ssh/connection";

/** Keeps an uploaded program's name clear of our own files. */
const UPLOAD_FOLDER = "program";
const INPUT_FILE = "input";
const ENVIRONMENT_NAME = /^[A-Za-z_]\w*$/;

/** All three are shell code. */
interface WorkloadScript {
  /** Enters the working folder, sets the environment, and refuses what cannot run. */
  setup: string;
  /** The end of a perf command line. */
  target: string;
  /** Starts the program with no perf. Absent for a running process. */
  command?: string;
}

export function workloadScript(workload: Workload, attachSeconds?: number): WorkloadScript {
  if ("pid" in workload) {
    const problem = `There is no process ${workload.pid}. Look up its id with ps.`;
    return {
      setup: `[ -d /proc/${workload.pid} ] || ${refuse(problem)}`,
      target: commandLine(attachArguments(workload, attachSeconds)),
    };
  }
  const { program, upload } = workload;
  const path = programPath(workload);
  const problem = upload
    ? "The uploaded program cannot run: the temporary folder is mounted noexec. Set TMPDIR to another one."
    : `The program ${program} does not exist there, or is not executable. Build it, correct its path, or upload a local one.`;
  const check =
    upload || program.includes("/") ? `[ -f ${path} ] && [ -x ${path} ]` : `command -v ${path} >/dev/null`;
  const { prefix, env } = splitEnvironment(workload);
  const input = inputPath(workload);
  const noInput = `The input file ${workload.stdin} cannot be read there. Correct "stdin", or upload the program with it.`;
  const command = `${commandLine(prefix)} ${path} ${commandLine(workload.args)}${input && ` < ${input}`}`;
  const setup = [
    upload && !workload.cwd ? `cd ${JOB_FOLDER}/${UPLOAD_FOLDER}` : "",
    enter({ ...workload, env }),
    uploadsOf(workload).length > 1
      ? `export LD_LIBRARY_PATH=${JOB_FOLDER}/${UPLOAD_FOLDER}"\${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"`
      : "",
    `${check} || ${refuse(problem)}`,
    input && `[ -r ${input} ] && [ ! -d ${input} ] || ${refuse(noInput)}`,
  ];
  return { setup: setup.join("\n"), target: `-- ${command}`, command };
}

/** The program on the host, as one shell word. */
export function programPath({ program, upload }: Launch): string {
  return upload ? `${JOB_FOLDER}/${UPLOAD_FOLDER}/${quote(baseName(program))}` : quotePath(program);
}

/** The file for its standard input on the host, as one shell word, or else empty. */
function inputPath({ stdin, upload }: Launch): string {
  if (stdin === undefined) return "";
  return upload ? `${JOB_FOLDER}/${INPUT_FILE}` : quotePath(stdin);
}

/** The binaries on this machine that are copied to the host for the run. */
export function uploadsOf(workload: Workload | undefined): string[] {
  return workload && "program" in workload && workload.upload
    ? [workload.program, ...(workload.libraries ?? [])]
    : [];
}

export function uploader(host: Host, workload: Workload, task: Task): Job["prepare"] {
  return async (folder) => {
    if (!("program" in workload) || !workload.upload) return;
    await host.ask(`mkdir ${quote(`${folder}/${UPLOAD_FOLDER}`)}`, task.signal);
    for (const file of uploadsOf(workload))
      await upload(host, file, `${folder}/${UPLOAD_FOLDER}/${baseName(file)}`, task);
    if (workload.stdin === undefined) return;
    checkInput(workload.stdin);
    await upload(host, workload.stdin, `${folder}/${INPUT_FILE}`, task);
  };
}

/** Makes what the user types the standard input of a job, until `end` is raised. The supervisor's own carries its heartbeat. */
export function withTypedInput(host: Host, job: Job, input: Readable, end: AbortSignal): Job {
  const prepare = async (folder: string): Promise<void> => {
    await job.prepare?.(folder);
    const pipe = quote(`${folder}/${INPUT_FILE}`);
    await host.ask(`mkfifo ${pipe}`, end);
    const writer = host.start(`[ -p ${pipe} ] && cat > ${pipe}`);
    input.pipe(writer.stdin);
    // A program need not read all of its input, and the job itself reports a lost link.
    void Readable.from(writer.events(end))
      .toArray()
      .catch(() => undefined);
  };
  // Opening the pipe for a moment frees a writer that still waits for a reader.
  const cleanup = `[ -p "$folder/${INPUT_FILE}" ] && : <> "$folder/${INPUT_FILE}"`;
  return { ...job, prepare, cleanup, script: `exec < ${JOB_FOLDER}/${INPUT_FILE}\n${job.script}` };
}

export function enter({ cwd, env }: Launch): string {
  const exports = Object.entries(env).map(([name, value]) => {
    if (!ENVIRONMENT_NAME.test(name))
      throw new UserError(
        `"${name}" cannot name an environment variable. Use letters, digits and underscores.`,
        { kind: "edit-target", field: "env" },
      );
    return `export ${name}=${quote(value)}`;
  });
  const problem = `The working folder ${cwd} does not exist there. Create it, or correct "cwd".`;
  return [cwd ? `cd -- ${quotePath(cwd)} 2>/dev/null || ${refuse(problem)}` : "", ...exports].join("\n");
}

export function refuse(problem: string): string {
  return `{ report problem ${quote(printable(problem))}; exit 1; }`;
}

/** Turns a lost link, and a script's refusal, into errors. */
export async function checked(
  host: Host,
  running: Promise<JobResult>,
  action = "record",
  afterLoss = new UserError(
    "What we started there ends by itself, and its files are removed. Run it again.",
    { kind: "run-again" },
  ),
): Promise<JobResult> {
  const result = await running.catch((error: unknown) => {
    if (!(error instanceof LinkLostError)) throw error;
    throw new UserError(`${error.message} ${afterLoss.message}`, afterLoss.remedy);
  });
  if (result.problem)
    throw new UserError(`Cannot ${action} on ${host.name}. ${result.problem}`, { kind: "edit-target" });
  return result;
}
