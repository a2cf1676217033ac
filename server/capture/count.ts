// Counts a workload's events with `perf stat`, here or on a host: warm-up runs, and then each group in turn.

import { isTracepoint } from "../counters/events";
import { parseRow, type Row } from "../counters/rows";
import { type Pass, summarize } from "../counters/summary";
import { wishesOf } from "../counters/wishes";
import type { Problem } from "../protocol";
import type { CountChoices, StatResult } from "../protocol/counters";
import { UserError } from "../support/errors";
import type { Task } from "../support/task";
import { countOf } from "../support/text";
import { COUNT_ACTION, countArguments, type CountPlan, CountPlanner } from "./countPlan";
import { perfFailure } from "./diagnosis";
import type { Facts } from "./facts";
import type { Host } from "./host/host";
import { commandLine, quote } from "./host/shell";
import { type JobResult, supervise } from "./host/supervise";
import { END_STRAGGLERS, EXEC, JOB_FOLDER } from "./host/supervisor";
import { asError } from "./obstacles";
import { getReady, settingOf, type WorkloadOptions } from "./readiness";
import { withTracefs } from "./tracefs";
import { checked, uploader, workloadScript } from "./workloadJob";

export type CountOptions = WorkloadOptions & CountChoices;

export const DEFAULT_RUNS = 5;
export const DEFAULT_WARM_UPS = 1;
export const MAX_RUNS = 10_000;
/** Arm's architecture allows 31. */
export const MAX_COUNTERS = 32;
const DEFAULT_WATCH_SECONDS = 1;
/** perf refuses a shorter timeout. */
const MIN_TIMEOUT_MS = 10;
/** A shell gives a command that died of a signal this status, plus the signal's number. */
const SIGNAL_STATUS = 128;
/** perf stat exits with 0 when the program dies of a signal, and only says so, in the C library's words. */
const DEATH_PARTS = [
  /Segmentation fault|Aborted|Bus error|Illegal instruction|Floating point exception/,
  /Killed|Trace\/breakpoint trap|Bad system call|Broken pipe|Terminated/,
];
const DEATH = new RegExp(`: (${DEATH_PARTS.map(({ source }) => source).join("|")})\\n`);
const DEATH_LENGTH = 40;

/** The task's signal ends it early. The runs that were finished are still summed up. */
export async function countEvents(plainHost: Host, options: CountOptions, task: Task): Promise<StatResult> {
  const { workload, runs = DEFAULT_RUNS } = options;
  const warmUps = "pid" in workload ? 0 : (options.warmUps ?? DEFAULT_WARM_UPS);
  if (Math.max(runs, warmUps) > MAX_RUNS)
    throw new UserError(`The most runs are ${MAX_RUNS}. Ask for fewer.`);
  const facts = await getReady(plainHost, options, COUNT_ACTION, task);
  const wishes = wishesOf(options, facts);
  const host = wishes.events.some(isTracepoint) ? withTracefs(plainHost, facts) : plainHost;
  task.report?.(`Checking what ${host.name} can count`);
  const most = options.counters && Math.min(options.counters, MAX_COUNTERS);
  const plan = await new CountPlanner(host, facts, task.signal).plan(wishes, most);

  const log = new RunLog(plan, { runs, warmUps }, options, task);
  const script = countScript(facts, plan, { ...options, runs, warmUps });
  const job = { script, prepare: uploader(host, workload, task), onReport: log.hear, onOutput: log.pass };
  const result = await checked(host, supervise(host, { ...job, stop: task.signal }), COUNT_ACTION);
  if (log.finished === 0) {
    task.signal?.throwIfAborted();
    throw asError(host.name, perfFailure(result, facts, "stat"), COUNT_ACTION);
  }
  const summary = summarize(wishes, log.passes, {
    armEvents: facts.armEvents,
    hasSpe: facts.spe.device !== undefined,
  });
  return {
    ...settingOf(host, facts, workload),
    warmUps,
    groups: plan.groups.filter(({ length }) => length > 0).map((group) => group.map(({ name }) => name)),
    ...summary,
    problems: [...log.problems(result), ...wishes.problems, ...plan.problems, ...summary.problems],
  };
}

/** The groups take turns, so that a drift in the machine's speed touches them all alike. */
function countScript(
  { perf }: Facts,
  { groups, others }: CountPlan,
  { workload, durationSeconds, runs, warmUps }: CountOptions & { runs: number; warmUps: number },
): string {
  const { setup, target, command } = workloadScript(workload, durationSeconds ?? DEFAULT_WATCH_SECONDS);
  const timeoutMs =
    command && durationSeconds && Math.max(MIN_TIMEOUT_MS, Math.round(durationSeconds * 1000));
  const counts = `${JOB_FOLDER}/counts`;
  const stat = `${quote(perf.command)} stat ${timeoutMs ? `--timeout ${timeoutMs}` : ""} -o ${counts}`;
  // With no perf, the status is the program's own: perf can miss that of one that ends at once.
  const warmUp = timeoutMs
    ? "asmheat_run -e task-clock"
    : `{ (exec 2>&3 3>&-; ${EXEC} ${command}); } 3>&2 2>/dev/null`;
  const repeat = (times: number, body: string): string =>
    `asmheat_left=${times}; while [ $((asmheat_left -= 1)) -ge 0 ]; do\n${body}\ndone`;
  // LANGUAGE keeps perf's word on a crash in English. The locale, which sways a program's speed, stays the user's.
  return `export LANGUAGE=C
${setup}
asmheat_run() {
  : > ${counts}
  (${EXEC} ${stat} "$@" ${target})
  set -- $?
  ${timeoutMs ? END_STRAGGLERS : ""}
  return $1
}
asmheat_count() {
  asmheat_run "$@"
  set -- $?
  while read -r asmheat_row; do case $asmheat_row in *\\;*) report row "$asmheat_row"; set -- $1 counted ;; esac; done < ${counts}
  [ "$2" ] || exit $1
  report counted $1
}
report began
${warmUps > 0 ? repeat(warmUps, `${warmUp}\nreport warmed $?`) : ""}
${repeat(runs, groups.map((group) => `asmheat_count ${commandLine(countArguments(group, others))}`).join("\n"))}`;
}

/** Follows the script: the rows of each run, how the program ended, and the progress. */
class RunLog {
  readonly passes: Pass[];
  finished = 0;
  private readonly total: number;
  private warmed = 0;
  private rows: Row[] = [];
  private readonly failures: number[] = [];
  private death?: string;
  private errorTail = "";

  constructor(
    { groups, others }: CountPlan,
    private readonly wanted: { runs: number; warmUps: number },
    private readonly options: WorkloadOptions,
    private readonly task: Task,
  ) {
    this.passes = groups.map((group) => ({ events: [...group, ...others], runs: [] }));
    this.total = wanted.runs * groups.length;
  }

  readonly hear = (name: string, value: string): void => {
    const row = name === "row" ? parseRow(value) : undefined;
    if (row) this.rows.push(row);
    // A run that ends after Stop may have been cut short.
    if (!["began", "warmed", "counted"].includes(name) || this.task.signal?.aborted) return;
    if (name === "warmed") this.warmed++;
    if (name === "counted") this.passes[this.finished++ % this.passes.length].runs.push(this.rows.splice(0));
    if (Number(value) > 0) this.failures.push(Number(value));
    const isWarm = this.warmed === this.wanted.warmUps;
    this.task.report?.(
      isWarm ? `Counting: run ${Math.min(this.finished + 1, this.total)} of ${this.total}` : "Warming up",
    );
  };

  readonly pass = (text: string, stream: "stdout" | "stderr"): void => {
    this.options.onOutput?.(text, stream);
    if (stream !== "stderr" || this.task.signal?.aborted) return;
    const cause = DEATH.exec(this.errorTail + text)?.[1];
    if (cause !== "Terminated" || this.options.durationSeconds === undefined) this.death ??= cause;
    this.errorTail = (this.errorTail + text).slice(-DEATH_LENGTH);
  };

  problems({ wasStopped }: JobResult): Problem[] {
    const problems: Problem[] = [];
    const status = this.failures.at(0);
    const doubt = "so the counts may not be those of its normal work.";
    if (this.death ?? (status && status > SIGNAL_STATUS)) {
      const how = this.death ?? `signal ${Number(status) - SIGNAL_STATUS}`;
      const message = `The program crashed or was killed (${how}), ${doubt} Check its output, or run it in a debugger.`;
      problems.push({ code: "program-crashed", message });
    } else if (status) {
      const often = `${this.failures.length} of ${countOf(this.warmed + this.finished, "run")}`;
      const message = `The program exited with status ${status} in ${often}, ${doubt} Check its output, arguments and working folder.`;
      problems.push({ code: "program-failed", message });
    }
    if (this.finished < this.total) {
      const message =
        `${wasStopped ? "Stopped" : "perf could not go on"} after ${this.finished} of ${this.total} runs. ` +
        "The figures are from those.";
      problems.push({ code: "runs-missing", message });
    }
    return problems;
  }
}
