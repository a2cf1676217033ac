// Measures each call of a function, here or on a host: the workload under probes, and then an empty function
// under the same probes, for their bias.

import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import type { CallsResult } from "../../api/calls";
import { DEFAULT_TRACE_MEBIBYTES } from "../../api/constants";
import { UserError } from "../../base/errors";
import type { Problem } from "../../base/problem";
import type { Task } from "../../base/task";
import { baseName, countOf, formatSize } from "../../base/text";
import { isSystemPath } from "../../read/perf/modules";
import { copyProblems, inlinedAdvice, inliners } from "../calls/copies";
import { emptyProgram } from "../calls/emptyProgram";
import { figuresOf } from "../calls/figures";
import type { Calls } from "../calls/pairing";
import { NO_JUMPS_ADVICE, type ProbeSites, probeSites } from "../calls/sites";
import type { Facts } from "./facts";
import type { Host } from "./host/host";
import { RunLimits, sizeCap } from "./limits";
import { asError, pmuObstacle } from "./obstacles";
import { FileFinder, type FileSearch } from "./probedFile";
import { CALLS_ACTION, type Probed, probeObstacle, runProbed } from "./probeRun";
import { getReady, settingOf, type WorkloadOptions } from "./readiness";
import { withTracefs } from "./tracefs";
import { PerfTrials } from "./trials";
import { programPath } from "./workloadJob";

export interface CallsOptions extends WorkloadOptions, FileSearch {
  clock?: "auto" | "cycles" | "time";
  maxMebibytes?: number;
}

/** Every hit is held in memory. */
const MAX_TRACE_MEBIBYTES = 1024;
/** A median below this many times the bias is mostly the probes'. */
const SWAMPED = 2;

const UNSEEN_RETURNS =
  "It ends in a jump that cannot be followed, so only its returns to the callers that were found can be seen. " +
  NO_JUMPS_ADVICE;

/** What to probe, once the binary has been read and closed. */
interface Subject {
  name: string;
  path: string;
  word: string;
  programWord?: string;
  sites: ProbeSites;
  /** The functions that it was inlined into. */
  hosts: string[];
  problems: Problem[];
}

/** The task's signal ends the run early. The calls until then are still summed up. */
export async function measureCalls(plainHost: Host, options: CallsOptions, task: Task): Promise<CallsResult> {
  if ((options.maxMebibytes ?? 0) > MAX_TRACE_MEBIBYTES)
    throw new UserError(`A trace can be at most ${MAX_TRACE_MEBIBYTES} MiB. Ask for less.`);
  const facts = await getReady(plainHost, options, CALLS_ACTION, task);
  const host = withTracefs(plainHost, facts);
  const obstacle = await probeObstacle(host, facts, task.signal);
  if (obstacle) throw asError(host.name, obstacle, CALLS_ACTION);
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "asmheat-calls-"));
  const remove = (): void => fs.rmSync(folder, { recursive: true, force: true });
  process.once("exit", remove);
  try {
    return await new CallMeter(host, facts, options, folder, task).measure();
  } finally {
    process.off("exit", remove);
    remove();
  }
}

class CallMeter {
  private readonly notes: Problem[] = [];

  constructor(
    private readonly host: Host,
    private readonly facts: Facts,
    private readonly options: CallsOptions,
    private readonly folder: string,
    private readonly task: Task,
  ) {}

  async measure(): Promise<CallsResult> {
    const subject = await this.findSubject();
    const countsCycles = await this.chooseCycles(subject);
    const probed = await this.runWorkload(subject, countsCycles);
    if (probed.calls.costs.length === 0) {
      this.task.signal?.throwIfAborted();
      throw new UserError(
        [whyNoCalls(subject, probed.calls), ...this.notes.map(({ message }) => message)].join(" "),
      );
    }
    const figures = figuresOf(probed.calls, await this.runEmpty(subject, countsCycles));
    return {
      function: subject.name,
      module: baseName(subject.path),
      unit: countsCycles ? "cycles" : "ns",
      ...figures,
      returns: subject.sites.returns,
      ...settingOf(this.host, this.facts, this.options.workload),
      problems: [...this.notes, ...subject.problems, ...figureProblems(subject, probed, figures)],
    };
  }

  private async findSubject(): Promise<Subject> {
    const { query } = this.options;
    this.task.report?.(`Looking for ${query.name}`);
    const binaries = path.join(this.folder, "binaries");
    fs.mkdirSync(binaries);
    const {
      profile,
      copies,
      word,
      path: file,
      program,
    } = await new FileFinder(this.host, this.options, binaries, this.task).find();
    try {
      const sites = await probeSites(profile, copies, program?.profile);
      const hosts = inliners(profile, query, copies);
      const name = copies.length === 1 ? copies[0].label : query.name;
      return {
        name,
        path: file,
        word,
        programWord: program?.word,
        sites,
        hosts,
        problems: copyProblems(name, copies, hosts),
      };
    } finally {
      profile.close();
      program?.profile.close();
    }
  }

  private async chooseCycles({ path: file }: Subject): Promise<boolean> {
    const { clock = "auto" } = this.options;
    if (clock === "time") return false;
    const hasPmu =
      (await new PerfTrials(this.host, this.facts, this.task.signal).countable(["cycles"])).length > 0;
    // A group of events holds the counter of one kind of core.
    const isHybrid =
      this.facts.cores.some(({ name }, _, [first]) => name !== first.name) ||
      this.facts.devices.includes("cpu_atom");
    if (clock === "cycles" && (!hasPmu || isHybrid)) {
      const cause = hasPmu ? "Its CPU has several kinds of core." : pmuObstacle(this.facts).cause;
      throw asError(
        this.host.name,
        { code: "no-pmu", cause, fix: "Measure time (--clock time)." },
        "count cycles",
      );
    }
    if (clock === "cycles" || !hasPmu) return hasPmu;
    if (!isHybrid && !(isSystemPath(file) && /\.so\b/.test(file))) return true;
    const why = isHybrid
      ? "the CPU has several kinds of core, each with its own cycles."
      : `counting cycles would slow every process that uses ${baseName(file)}. To do it anyway, give --clock cycles.`;
    this.notes.push({ code: "time-only", message: `Time was measured, because ${why}` });
    return false;
  }

  private async runWorkload({ word, programWord, sites }: Subject, countsCycles: boolean): Promise<Probed> {
    const { host, facts, options, task } = this;
    const file = path.join(this.folder, "calls.data");
    const maxBytes = sizeCap(host, facts.freeBytes, file, options.maxMebibytes ?? DEFAULT_TRACE_MEBIBYTES);
    const plan = { kind: "counters" as const, args: [], description: "calls", problems: [] };
    const limits = new RunLimits(plan, maxBytes, { ...options, output: file }, task);
    const probed = await runProbed(
      host,
      facts,
      { ...limits.describe(facts), word, programWord, sites, countsCycles, file },
      task,
    );
    const capped =
      `The run was stopped at its size cap of ${formatSize(maxBytes)}, ` +
      "so these are only its first calls. Raise the cap with --max-size.";
    for (const { code, message } of limits.problems(probed.exit))
      this.notes.push({ code, message: code === "size-cap" ? capped : message.replace("profile", "result") });
    return probed;
  }

  /** The user's calls are worth having without it. */
  private async runEmpty(subject: Subject, countsCycles: boolean): Promise<Calls | undefined> {
    this.task.report?.("Measuring the probes' own cost");
    const { bytes, sites } = emptyProgram(subject.sites);
    const workload = { program: path.join(this.folder, "empty"), args: [], cwd: "", env: {}, upload: true };
    fs.writeFileSync(workload.program, bytes);
    const run = {
      workload,
      word: programPath(workload),
      sites,
      countsCycles,
      file: path.join(this.folder, "empty.data"),
    };
    let why = "The empty function's probes did not fire.";
    try {
      const { calls } = await runProbed(this.host, this.facts, run, {});
      if (calls.costs.length > 1) return calls;
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      why = error.message;
    }
    this.notes.push({
      code: "bias-unknown",
      message: `The probes' bias is in every figure, and could not be measured. ${why}`,
    });
    return undefined;
  }
}

function whyNoCalls({ name, hosts, sites }: Subject, { entered, strays }: Calls): string {
  if (entered > 0 && sites.missesReturns)
    return `${name} was entered ${countOf(entered, "time")}, but no call was seen to return. ${UNSEEN_RETURNS}`;
  if (entered > 0)
    return `${name} was entered ${countOf(entered, "time")}, but no call returned. Choose a function that it calls.`;
  if (strays > 0 && !sites.seesOtherReturns)
    return (
      `${name} returned, but was never seen to start: ` +
      "the kernel may be unable to probe its first instruction. Measure its caller."
    );
  return (
    `${name} was never called. ` +
    (hosts.length > 0 ? inlinedAdvice(hosts) : "Check the program's arguments, or choose another function.")
  );
}

function figureProblems(
  { name, sites }: Subject,
  { lost }: Probed,
  { unfinished, median, bias }: ReturnType<typeof figuresOf>,
): Problem[] {
  const problems: Problem[] = [];
  if (lost > 0) {
    const message =
      `perf could not keep up, and lost ${countOf(lost, "event")}. ` +
      "There were more calls than are counted. Measure a function that is called less often.";
    problems.push({ code: "lost-events", message });
  }
  if (unfinished > 0) {
    const others = sites.isGo ? ", or moved to another thread while cycles were counted" : "";
    const message =
      `Left out ${countOf(unfinished, "call")} with no return: ` +
      `still running at the end, or left by an exception or longjmp${others}.` +
      (sites.missesReturns ? ` Or the return was not seen. ${UNSEEN_RETURNS}` : "");
    problems.push({ code: "unfinished-calls", message });
  }
  if (sites.loopsAtEntry) {
    const message =
      `A loop starts at the first instruction of ${name}, so the entry probe fires on every iteration and inflates the cost. ` +
      "Build with -fpatchable-function-entry=1, or measure its caller.";
    problems.push({ code: "entry-in-loop", message });
  }
  if (bias && median < SWAMPED * bias.median) {
    const message =
      `The probes cost more than ${name} does, so its figures are mostly theirs. ` +
      "Measure a caller that does more work, or use Count Events on a loop of calls.";
    problems.push({ code: "mostly-bias", message });
  }
  return problems;
}
