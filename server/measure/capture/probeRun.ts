// One run under uprobes. The host's own script sets the probes and removes them, so they go even if we do.
// They are written straight to tracefs: `perf probe` needs debug info on the host, and mounts tracefs for good.

import { randomBytes } from "node:crypto";
import fs from "node:fs";
import { formatAddress } from "../../base/address";
import type { Task } from "../../base/task";
import { isFinishedRecording } from "../../read/perf/recording";
import { type Calls, familyOf, pairCalls } from "../calls/pairing";
import type { ProbeSites } from "../calls/sites";
import { probeArguments, readTrace } from "../calls/trace";
import { perfFailure } from "./diagnosis";
import type { Facts } from "./facts";
import type { Host } from "./host/host";
import { commandLine, quote } from "./host/shell";
import { type JobResult, supervise } from "./host/supervise";
import { EXEC, JOB_FOLDER, RECORDING_FILE } from "./host/supervisor";
import { download } from "./host/transfer";
import { asError, type Obstacle } from "./obstacles";
import type { PerfRun } from "./perfRun";
import { USUAL_TRACEFS } from "./tracefs";
import { checked, refuse, uploader, workloadScript } from "./workloadJob";

export const CALLS_ACTION = "measure calls";

interface ProbeRun extends Pick<PerfRun, "workload" | "attachSeconds" | "onOutput"> {
  /** The probed binary on the host, as one shell word. */
  word: string;
  /** The program, where the probed binary is one of its libraries. */
  programWord?: string;
  sites: ProbeSites;
  countsCycles: boolean;
  /** Where the recording goes, on this machine. */
  file: string;
  onSize?: PerfRun["onSize"];
  stop?: AbortSignal;
}

export interface Probed {
  calls: Calls;
  lost: number;
  exit: JobResult;
}

const PERF_OPTIONS = ["--no-buildid", "--no-buildid-cache", "--no-bpf-event", "-m", "2M"];
/** A period for a counter that is only there to be read. */
const NEVER_REACHED = 10 ** 15;
/** A probe cannot be removed while perf has it open, and a killed perf takes a moment to let go. */
const REMOVAL_SECONDS = 30;

function probesFile({ tracefs = USUAL_TRACEFS }: Facts): string {
  return quote(`${tracefs}/uprobe_events`);
}

/** What keeps us from setting probes on a host that has been through `withTracefs`. */
export async function probeObstacle(
  host: Host,
  facts: Facts,
  signal?: AbortSignal,
): Promise<Obstacle | undefined> {
  const file = probesFile(facts);
  const { reports } = await host.ask(
    `[ -w ${file} ] && report writable; [ -e ${file} ] && report exists; [ -d "$(dirname ${file})/events" ] && report mounted`,
    signal,
  );
  const has = (fact: string): boolean => reports.some(({ name }) => name === fact);
  if (has("writable")) return undefined;
  if (!facts.isRoot) {
    const fix = 'Let asmheat use sudo (--sudo, or a target\'s "sudo").';
    return { code: "probes-need-root", cause: "Permission denied: only root may set uprobes.", fix };
  }
  if (has("mounted") && !has("exists"))
    return {
      code: "no-uprobes",
      cause: "Its kernel has no uprobes.",
      fix: "Boot one that is built with CONFIG_UPROBE_EVENTS.",
    };
  const fix = `Run "mount -t tracefs tracefs ${USUAL_TRACEFS}". A container needs --privileged for that.`;
  return {
    code: "no-tracefs",
    cause: "tracefs is not mounted for writing, and asmheat could not mount a copy for itself.",
    fix,
  };
}

export async function runProbed(host: Host, facts: Facts, run: ProbeRun, task: Task): Promise<Probed> {
  const { workload, sites, file, stop, onSize, onOutput } = run;
  const group = `asmheat_${randomBytes(8).toString("hex")}`;
  let perfId = NaN;
  const job = {
    script: probeScript(facts, group, run),
    cleanup: removalScript(facts, group),
    prepare: uploader(host, workload, task),
    onReport: (name: string, value: string): void => void (name === "perf" && (perfId = Number(value))),
  };
  const exit = await checked(host, supervise(host, { ...job, stop, onSize, onOutput }), CALLS_ACTION);
  // A Stop that ended the run must not end this too.
  const fetching = { ...task, signal: task.signal?.aborted ? undefined : task.signal };
  await download(host, [{ from: `${exit.folder}/${RECORDING_FILE}`, to: file }], fetching).finally(() =>
    host.ask(`rm -rf ${quote(exit.folder)}`),
  );
  if (!fs.existsSync(file) || !isFinishedRecording(file)) {
    task.signal?.throwIfAborted();
    throw asError(host.name, perfFailure(exit, facts), CALLS_ACTION);
  }
  const trace = await readTrace(file, sites, run.countsCycles);
  const isInFamily = familyOf("pid" in workload ? workload.pid : perfId, trace.parents);
  const isOurs = (process: number): boolean =>
    !run.countsCycles || (process !== perfId && isInFamily(process));
  return { calls: pairCalls(trace, { loopsAtEntry: sites.loopsAtEntry, isOurs }), lost: trace.lost, exit };
}

function probeScript(facts: Facts, group: string, run: ProbeRun): string {
  const { workload, attachSeconds, sites, word, programWord = word, countsCycles } = run;
  const { setup, target } = workloadScript(workload, attachSeconds);
  // The kernel splits a definition at spaces, so the binary is named by a descriptor.
  const define = (
    kind: string,
    event: string,
    offsets: number[],
    hasReturned: boolean,
    file = word,
  ): string => `
for asmheat_offset in ${offsets.map(formatAddress).join(" ")}; do
  printf '%s %s %s\\n' ${kind}:${group}/${event} /proc/self/fd/5:$asmheat_offset ${quote(probeArguments(sites, hasReturned))} \\
    5< ${file} >> ${probesFile(facts)} ||
    ${refuse("The kernel refused a probe. Measuring calls needs Linux 5.4, and a binary on a local file system.")}
done`;
  const isUretprobe = sites.returns === "uretprobe";
  const [entry, exit] = ["entry", "exit"].map((event) => `${group}:${event}`);
  // perf cannot follow new threads with an event that reads a counter, so for cycles it watches every CPU.
  // Each sample (S) reads the whole pinned (D) group. If the leader had S too, perf would silence the others.
  const counted = `{cycles/period=${NEVER_REACHED}/uD,${entry}:S,${exit}:S,context-switches/period=1/S}`;
  const events = countsCycles ? ["-a", "--no-inherit", "-e", counted] : ["-e", `${entry},${exit}`];
  const watched =
    countsCycles && "pid" in workload
      ? attachSeconds === undefined
        ? ""
        : `-- sleep ${attachSeconds}`
      : target;
  return `read -r asmheat_perf asmheat_rest < /proc/self/stat; report perf $asmheat_perf
${setup}
${define("p", "entry", sites.entries, false)}
${define(isUretprobe ? "r" : "p", "exit", sites.exits, isUretprobe)}
${define("p", "exit", sites.returnSites, true)}
${define("p", "exit", sites.programReturnSites, true, programWord)}
${EXEC} ${quote(facts.perf.command)} record ${commandLine([...PERF_OPTIONS, ...events])} -o ${JOB_FOLDER}/${RECORDING_FILE} ${watched}`;
}

/** Always appends: opening the file in any other way would remove everyone's probes. */
function removalScript(facts: Facts, group: string): string {
  const file = probesFile(facts);
  return `
tries=${REMOVAL_SECONDS}
while {
  for event in entry exit; do echo -:${group}/$event >> ${file}; done
  grep -q ${group} ${file} && [ $((tries -= 1)) -gt 0 ]
} 2>/dev/null; do sleep 1; done`;
}
