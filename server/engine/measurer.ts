// Runs programs, here or on a host: builds and records them, counts their events, measures their calls and regions,
// and times them in pairs.

import path from "node:path";
import type { Readable } from "node:stream";
import type { Ab, AbChoices } from "../api/ab";
import type { TriedFix } from "../api/buildFix";
import type { CaliperResult } from "../api/caliper";
import type { CallsResult } from "../api/calls";
import type { CountChoices, StatResult } from "../api/counters";
import type {
  Checkup,
  HostChoice,
  Launch,
  Question,
  RunningProcess,
  Sampling,
  Workload,
} from "../api/measuring";
import type { SearchPaths } from "../api/opening";
import type { ResultKind } from "../api/results";
import type { RunLabels } from "../api/runs";
import type { SelfTest } from "../api/selfTest";
import type { SourceCursor } from "../api/source";
import type { Prospect, Verdict } from "../api/verdict";
import { UserError } from "../base/errors";
import type { Problem } from "../base/problem";
import type { Task } from "../base/task";
import type { FunctionQuery } from "../measure/calls/copies";
import { runCaliper } from "../measure/capture/caliper";
import { type CallsOptions, measureCalls } from "../measure/capture/calls";
import { findContainer } from "../measure/capture/containers";
import { contenderOf, type Surroundings } from "../measure/capture/contenders";
import { countEvents } from "../measure/capture/count";
import { checkHost } from "../measure/capture/doctor";
import { foreignArchitectureOf } from "../measure/capture/facts";
import type { Host } from "../measure/capture/host/host";
import { listProcesses } from "../measure/capture/host/processes";
import { Hosts } from "../measure/capture/hosts";
import { runPairs } from "../measure/capture/pairs";
import { fetchRecording, perfCommand, record } from "../measure/capture/record";
import { keepResult } from "../measure/runs/measurements";
import { factsOf } from "../measure/runs/origin";
import { checkedName, type Run } from "../measure/runs/run";
import { RunStore } from "../measure/runs/store";
import { buildTarget, requireTarget } from "../measure/targets/targets";
import type { BuildRequest } from "../measure/targets/unit";
import type { Profile } from "../profile/profile";
import { spansLine } from "../read/locate/source/functions";
import { caliperResult, readCaliperLog } from "./caliper/result";
import { selfTest } from "./selfTest";
import { Session } from "./session";
import type { Documents } from "./sources/documents";
import { type FixTrial, tryFix } from "./tuning/tryFix";
import { Change } from "./tuning/verdict";

export { caliperHeader } from "../measure/caliper/header";
export { configuredHosts } from "../measure/capture/ssh/config";

/** Where a result is kept. `project` is the folder that it belongs to, which by default is the current one. */
interface Keeping {
  project?: string;
  labels?: RunLabels;
}

interface Running extends HostChoice {
  workload: Workload;
  perfPath?: string;
  durationSeconds?: number;
  onOutput?: (text: string, stream: "stdout" | "stderr") => void;
}

export interface FetchOptions extends HostChoice, SearchPaths, Keeping {
  output: string;
  /** The recording is then only a file, and no run. */
  skipsKeeping?: boolean;
  allowsExcerpts?: boolean;
}

interface RecordOptions extends FetchOptions, Running, Sampling {
  maxMebibytes?: number;
  /** The program's standard input, as the user types it. */
  input?: Readable;
  /** The program shares our terminal, and gets this file descriptor as its stdout. */
  terminal?: { stdout: number };
  /** It can show the recording before that is kept as a run. If it throws, none is kept. */
  onOpened?: (session: Session) => Promise<void>;
}

export interface MeasureOptions extends Running, Keeping {
  /** The run to keep the result with, as the user named it. */
  addTo?: string;
  /** Keeps it with this profile's run, if that recorded the same build and command. */
  beside?: Session;
}

interface Repeating extends HostChoice, Pick<Keeping, "project"> {
  launch: Launch;
  /** The run to compare with. By default it is the last one of the same work. */
  against?: string;
}

interface CallsChoices extends SearchPaths, Pick<CallsOptions, "object" | "clock" | "maxMebibytes"> {
  /** A name, or a place in the source, which tells a function from its overloads and namesakes. */
  function: string | { cursor: SourceCursor; documents: Documents };
}

/** `run` is the id of the run that keeps it. It is null if keeping failed, which the result's problems then say. */
export interface Kept<R> {
  result: R;
  run: string | null;
}

export class Measurer {
  private readonly hosts: Hosts;

  /** `ask` puts ssh's questions to the user, where there is a user to ask. Undefined declines. */
  constructor(ask?: (question: Question) => Promise<string | undefined>) {
    this.hosts = new Hosts(ask);
  }

  /** The task's signal ends the run early. What was recorded until then is still opened. */
  async record(options: RecordOptions, task: Task): Promise<Session> {
    let session: Session | undefined;
    const onOpened = async (profile: Profile): Promise<void> =>
      options.onOpened?.((session = new Session(profile)));
    const keeping = { ...keepingOf(options), onOpened };
    const profile = await record(await this.hosts.open(options, task), { ...options, ...keeping }, task);
    return session ?? new Session(profile);
  }

  /** Opens the newest recording that was made on a host, but not fetched. */
  async fetch(options: FetchOptions, task: Task): Promise<Session> {
    const keeping = keepingOf(options);
    return new Session(
      await fetchRecording(await this.hosts.open(options, task), { ...options, ...keeping }, task),
    );
  }

  countEvents(options: MeasureOptions & CountChoices, task: Task): Promise<Kept<StatResult>> {
    return this.measure("counters", options, task, (host) => countEvents(host, options, task));
  }

  measureCalls(options: MeasureOptions & CallsChoices, task: Task): Promise<Kept<CallsResult>> {
    return this.measure("calls", options, task, (host) =>
      measureCalls(host, { ...options, query: queryOf(options.function) }, task),
    );
  }

  /** `program` is a copy on this machine of what is run. It is needed only behind a script, or for a host's own build. */
  runCaliper(
    options: MeasureOptions & { workload: Launch; program?: string },
    task: Task,
  ): Promise<Kept<CaliperResult>> {
    const { workload, onOutput, program = localProgram(options.workload, options.host) } = options;
    return this.measure("caliper", options, task, async (host) =>
      caliperResult(await runCaliper(host, workload, onOutput, task), program),
    );
  }

  /** Keeps what a caliper printed elsewhere. */
  async readCaliper(
    log: string,
    options: Pick<MeasureOptions, "addTo"> & Keeping & { program?: string },
  ): Promise<Kept<CaliperResult>> {
    const store = new RunStore(options.project);
    const labels = checkedLabels(options.labels);
    const origin = { ...labels, target: labels.target ?? path.basename(options.program ?? log) };
    const home = options.addTo === undefined ? origin : runToAddTo(store, options.addTo, "caliper");
    const result = await caliperResult(readCaliperLog(log), options.program);
    return { result, run: (await keepResult(store, home, "caliper", result))?.id ?? null };
  }

  /** Builds a target of the project in `folder`, for the machine that is to run it. For a host, the result is to be uploaded. */
  async buildTarget(
    options: HostChoice & Pick<Running, "onOutput"> & { name: string; folder: string },
    task: Task,
  ): Promise<Launch> {
    const found = await requireTarget(options.name, options.folder, task);
    if (options.host !== undefined && ["dotnet", "java"].includes(found.target.system))
      throw new UserError(
        `"${found.target.name}" needs its runtime, so it cannot be uploaded. Build it on ${options.host}, and name the command that starts it there.`,
      );
    const host = options.host === undefined ? undefined : await this.hosts.open(options, task);
    const launch = await buildTarget(found, await buildRequestFor(host, options, task));
    return host ? { ...launch, cwd: "", upload: true } : launch;
  }

  /** Times two lines of shell code in pairs. */
  async ab(a: string, b: string, options: HostChoice & AbChoices & Surroundings, task: Task): Promise<Ab> {
    const contenders = { a: contenderOf("A", a, options), b: contenderOf("B", b, options) };
    return runPairs(await this.hosts.open(options, task), contenders, options, task);
  }

  /** What could be told of the build that `session` has just recorded with `launch`, against the one before it. It runs nothing. */
  async prospectOf(session: Session, options: Repeating, task: Task): Promise<Prospect> {
    return (await changeOf(session, options, task))?.prospect ?? { kind: "none" };
  }

  /** Times the two builds in pairs, where they can be run. Undefined if there is nothing to compare. */
  async verdictOf(
    session: Session,
    options: Repeating & AbChoices,
    task: Task,
  ): Promise<Verdict | undefined> {
    const change = await changeOf(session, options, task);
    if (!change || change.prospect.kind === "none") return undefined;
    if (change.prospect.kind !== "pairs") return change.prospect;
    return { kind: "timed", result: await change.time(await this.hosts.open(options, task), options, task) };
  }

  async tryFix(session: Session, trial: HostChoice & FixTrial, task: Task): Promise<TriedFix> {
    const host = await this.hosts.open(trial, task);
    return tryFix(session.profile, host, trial, await buildRequestFor(host, trial, task));
  }

  async checkHost(options: HostChoice & { perfPath?: string }, task: Task): Promise<Checkup> {
    const host = await this.hosts.open(options, task);
    task.report?.(`Checking ${host.name}`);
    return checkHost(host, perfCommand(host, options.perfPath), task.signal);
  }

  async selfTest(options: HostChoice & { perfPath?: string }, task: Task): Promise<SelfTest> {
    return selfTest(await this.hosts.open(options, task), options.perfPath, task);
  }

  /** The processes of a running container, to attach to. */
  async findContainer(choice: HostChoice & { name: string }, task: Task): Promise<Workload> {
    return findContainer(await this.hosts.open(choice, task), choice.name, task);
  }

  async listProcesses(choice: HostChoice): Promise<RunningProcess[]> {
    return listProcesses(await this.hosts.open(choice));
  }

  /** Names are checked first, so that a typing error does not cost the measurement. */
  private async measure<R extends { problems: Problem[] }>(
    kind: ResultKind,
    options: MeasureOptions,
    task: Task,
    work: (host: Host) => Promise<R>,
  ): Promise<Kept<R>> {
    const { host, workload, durationSeconds, addTo } = options;
    const store = new RunStore(options.project);
    const labels = checkedLabels(options.labels);
    const named = addTo === undefined ? undefined : runToAddTo(store, addTo, kind);
    const result = await work(await this.hosts.open(options, task));
    const origin = { ...labels, host, workload, wasStopped: durationSeconds !== undefined };
    const run = await keepResult(store, named ?? sameRun(store, kind, options) ?? origin, kind, result);
    return { result, run: run?.id ?? null };
  }
}

async function buildRequestFor(
  host: Host | undefined,
  { onOutput }: Pick<Running, "onOutput">,
  task: Task,
): Promise<BuildRequest> {
  const architecture = host?.alias === undefined ? undefined : await foreignArchitectureOf(host, task);
  return { architecture, onOutput, task };
}

async function changeOf(
  session: Session,
  { project, launch, against }: Repeating,
  task: Task,
): Promise<Change | undefined> {
  const { run } = session.identity();
  return run && !run.isExported
    ? Change.upTo(new RunStore(project), { id: run.id, launch, against }, task)
    : undefined;
}

function localProgram({ program, cwd, upload }: Launch, host: string | undefined): string | undefined {
  if (upload) return program;
  return host === undefined && program.includes("/") ? path.resolve(cwd, program) : undefined;
}

function runToAddTo(store: RunStore, word: string, kind: ResultKind): Run {
  const run = store.resolve(word);
  if (kind === "caliper" && run.resultKinds.includes(kind))
    throw new UserError(
      `${run.reference} has a caliper's result already, which would be lost. Leave out --add-to.`,
    );
  return run;
}

function keepingOf({ skipsKeeping, project, labels }: FetchOptions): { store?: RunStore; labels: RunLabels } {
  return { store: skipsKeeping ? undefined : new RunStore(project), labels: checkedLabels(labels) };
}

function checkedLabels(labels: RunLabels = {}): RunLabels {
  return { ...labels, name: checkedName(labels.name ?? "") };
}

/** The run of `beside`, if it recorded this very build with the same command, and has no such result yet. */
function sameRun(
  store: RunStore,
  kind: ResultKind,
  { beside, host, workload }: MeasureOptions,
): Run | undefined {
  const id = beside?.identity().run;
  const run = id && !id.isExported ? store.list().runs.find((each) => each.id === id.id) : undefined;
  if (!run || run.resultKinds.includes(kind)) return undefined;
  if ("pid" in workload || (host !== undefined && !workload.upload)) return undefined;
  const [now, then] = [factsOf({ host, workload }), run.manifest];
  const isSameCommand =
    now.launch?.environment === then.launch?.environment &&
    now.host === then.host &&
    now.command.join("\0") === then.command.join("\0");
  return isSameCommand && beside?.hasBuild(workload.program) ? run : undefined;
}

function queryOf(wanted: CallsChoices["function"]): FunctionQuery {
  if (typeof wanted === "string") return { name: wanted };
  const document = wanted.documents.at(wanted.cursor.path);
  const source = document.requireFunction(wanted.cursor);
  return {
    name: source.name,
    place: { fileNames: document.names, spans: (line) => spansLine(source, line) },
  };
}
