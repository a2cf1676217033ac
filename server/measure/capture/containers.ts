// Containers that a daemon runs. Their processes are no children of `docker run`, so perf has to attach to them.

import { randomBytes } from "node:crypto";
import type { Launch, Running, Workload } from "../../api/measuring";
import { UserError } from "../../base/errors";
import type { Problem } from "../../base/problem";
import type { Task } from "../../base/task";
import { baseName, printable } from "../../base/text";
import type { Host } from "./host/host";
import { commandLine, quote, quotePath } from "./host/shell";
import { type JobResult, supervise } from "./host/supervise";
import { EXEC, JOB_FOLDER } from "./host/supervisor";
import type { RunOptions } from "./process";
import { checked, workloadScript } from "./workloadJob";

/** They take the same commands. */
const ENGINES = ["docker", "podman", "nerdctl"];
/** These only ask another process to do the work. */
const CLIENTS = [...ENGINES, "docker-compose", "kubectl", "crictl"];
/** The file with the container's id is beside the job's folder, which is gone before the cleanup if we are. */
const ID_SUFFIX = ".container";

/** A container that we started. */
interface Started {
  running: Running;
  /** Waits for its end, or with `isStopped` brings that about. */
  finish(isStopped: boolean): Promise<JobResult>;
}

/** The running container with this name or id. */
export async function findContainer(host: Host, name: string, { signal }: Task): Promise<Running> {
  const { reports, errors } = await host.ask(
    `for engine in ${ENGINES.join(" ")}; do
  command -v $engine >/dev/null && report engine && pid=$($engine inspect --format '{{.State.Pid}}' -- ${quote(name)}) && break
done
${REPORT_PROCESSES}`,
    signal,
  );
  const has = (wanted: string): boolean => reports.some((each) => each.name === wanted);
  if (!has("engine"))
    throw new UserError(
      `${host.name} has none of ${ENGINES.join(", ")}. Attach to the container's process by its id on the host.`,
    );
  const running = runningIn(host, reports);
  if (running) return running;
  throw new UserError(
    `No container "${name}" is running on ${host.name}. ${printable(errors.trim().split("\n")[0])}`.trimEnd(),
    { kind: "edit-target", field: "container" },
  );
}

/** Given `$pid`, the container's first process: all that share its mounts, which includes those from `exec`. */
const REPORT_PROCESSES = `case $pid in ''|0|*[!0-9]*) exit ;; esac
report first $pid
[ -d /proc/$pid ] || { report elsewhere; exit; }
[ -e /proc/$pid/ns/mnt ] || { report denied; exit; }
for other in /proc/[0-9]*; do [ $other/ns/mnt -ef /proc/$pid/ns/mnt ] && report process \${other#/proc/}; done`;

function runningIn(host: Host, reports: { name: string; value: string }[]): Running | undefined {
  const valuesOf = (wanted: string): number[] =>
    reports.flatMap(({ name, value }) => (name === wanted ? Number(value) : []));
  const pid = valuesOf("first").at(0);
  if (valuesOf("denied").length > 0)
    throw new UserError(
      `The container runs as another user, whom perf on ${host.name} may not watch. Give --sudo, or start it with docker's --user.`,
      { kind: "edit-target", field: "sudo" },
    );
  if (valuesOf("elsewhere").length > 0)
    throw new UserError(
      `The container's process is not on ${host.name}: it has ended, or its engine runs in a virtual machine or on another host. Record there, with --host.`,
    );
  return pid === undefined
    ? undefined
    : { pid, others: valuesOf("process").filter((other) => other !== pid) };
}

/** Where the options of `docker run` begin, if the workload is such a command. */
export function runOptionsIn(workload: Workload): number | undefined {
  if ("pid" in workload || workload.upload || !ENGINES.includes(baseName(workload.program))) return undefined;
  const at = workload.args[0] === "container" ? 1 : 0;
  return workload.args[at] === "run" ? at + 1 : undefined;
}

/** Starts the user's `docker run`, and waits for its first process. If we end before it does, the container is killed. */
export async function startContainer(
  host: Host,
  launch: Launch,
  onOutput: RunOptions["onOutput"],
  task: Task,
): Promise<Started> {
  const [at, engine, mark] = [
    runOptionsIn(launch) ?? 0,
    quotePath(launch.program),
    randomBytes(8).toString("hex"),
  ];
  const { setup, command = "" } = workloadScript({ ...launch, args: launch.args.toSpliced(at, 0, mark) });
  const script = `${setup}
(
  while [ -d ${JOB_FOLDER} ]; do
    id=$(cat ${JOB_FOLDER}${ID_SUFFIX}) && [ "$id" ] && pid=$(${engine} inspect --format '{{.State.Pid}}' "$id") && [ "$pid" != 0 ] && break
    sleep 0.02
  done
  (${REPORT_PROCESSES})
  report found
) 2>/dev/null </dev/null &
${EXEC} ${command.replace(commandLine([mark]), () => `--cidfile=${JOB_FOLDER}${ID_SUFFIX}`)}`;
  const idFile = `"$folder${ID_SUFFIX}"`;
  const cleanup = `[ -s ${idFile} ] && ${engine} kill "$(cat ${idFile})" >/dev/null 2>&1; rm -f ${idFile}`;
  const [stop, reports] = [new AbortController(), [] as { name: string; value: string }[]];
  let onFound = (): void => undefined;
  const found = new Promise<void>((resolve) => (onFound = resolve));
  const onReport = (name: string, value: string): void =>
    void (name === "found" ? onFound() : reports.push({ name, value }));
  const signal = task.signal ? AbortSignal.any([task.signal, stop.signal]) : stop.signal;
  task.report?.("Starting the container");
  const ended = checked(host, supervise(host, { script, cleanup, onReport, onOutput, stop: signal }));
  const finish = (isStopped: boolean): Promise<JobResult> => (isStopped && stop.abort(), ended);
  const early = await Promise.race([found, ended]);
  task.signal?.throwIfAborted();
  try {
    const running = early ? undefined : runningIn(host, reports);
    if (running) return { running, finish };
    throw new UserError(
      early?.code === 0
        ? "The container's command ended before perf could attach to it. Give it more work, and leave out docker's --detach."
        : "The container did not start. See its output.",
      { kind: "show-output" },
    );
  } catch (error) {
    await finish(true).catch(() => undefined);
    throw error;
  }
}

/** For a command such as `docker exec`, whose work is done by a process that perf does not follow. */
export function clientProblems(workload: Workload): Problem[] {
  const name =
    "program" in workload && runOptionsIn(workload) === undefined ? baseName(workload.program) : "";
  const message =
    `${name} only asks for the work, so the container's program is not in this profile. ` +
    `Attach to it with --container, or a target's "container".`;
  return CLIENTS.includes(name) ? [{ code: "container-client", message }] : [];
}
