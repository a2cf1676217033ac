// Counts a workload's events with `perf stat`, here or on a host: warm-up runs, and then each group in turn.

import { DEFAULT_RUNS, DEFAULT_WARM_UPS } from "../../api/constants";
import type { CountChoices, StatResult } from "../../api/counters";
import { UserError } from "../../base/errors";
import type { Task } from "../../base/task";
import { isTracepoint } from "../counters/events";
import { selectEvents } from "../counters/selection";
import { summarize } from "../counters/summary";
import { CountLog, type Repeats } from "./countLog";
import { COUNT_ACTION, countArguments, type CountPlan, CountPlanner, TIMER } from "./countPlan";
import { perfFailure } from "./diagnosis";
import type { Facts } from "./facts";
import type { Host } from "./host/host";
import { commandLine } from "./host/shell";
import { supervise } from "./host/supervise";
import { END_STRAGGLERS, EXEC, JOB_FOLDER } from "./host/supervisor";
import { asError } from "./obstacles";
import { inputProblems } from "./outcome";
import { getReady, settingOf, type WorkloadOptions } from "./readiness";
import { withTracefs } from "./tracefs";
import { checked, uploader, workloadScript } from "./workloadJob";

type CountOptions = WorkloadOptions & CountChoices;

const MAX_RUNS = 10_000;
/** Arm's architecture allows 31. */
const MAX_COUNTERS = 32;
const DEFAULT_WATCH_SECONDS = 1;
/** perf refuses a shorter timeout. */
const MIN_TIMEOUT_MS = 10;
/**
 * perf 6.1 can miss the end of a program that ends at once, and then exits with 0. The program is still its zombie
 * when perf runs this, and the last field of a zombie's stat is its wait status.
 */
const SAVE_MISSED_STATUS = `{ read -r children < /proc/$PPID/task/$PPID/children
for child in $children; do
  read -r line < /proc/$child/stat
  case $line in *") Z "*) echo "\${line##* }" > "$ASMHEAT_MISSED" ;; esac
done; } 2>/dev/null; :`;

/** The task's signal ends it early. The runs that were finished are still summed up. */
export async function countEvents(plainHost: Host, options: CountOptions, task: Task): Promise<StatResult> {
  const { workload, runs = DEFAULT_RUNS } = options;
  const warmUps = "pid" in workload ? 0 : (options.warmUps ?? DEFAULT_WARM_UPS);
  if (Math.max(runs, warmUps) > MAX_RUNS)
    throw new UserError(`The most runs are ${MAX_RUNS}. Ask for fewer.`);
  const facts = await getReady(plainHost, options, COUNT_ACTION, task);
  const selection = selectEvents(options, facts);
  const host = selection.events.some(isTracepoint) ? withTracefs(plainHost, facts) : plainHost;
  task.report?.(`Checking what ${host.name} can count`);
  const most = options.counters && Math.min(options.counters, MAX_COUNTERS);
  const timeoutMs = timeoutOf(options);
  const plan = await new CountPlanner(host, facts, task.signal).plan(
    selection,
    timeoutMs !== undefined,
    most,
  );

  const repeats = { runs, warmUps, timeoutMs };
  const log = new CountLog(plan, repeats, options, task);
  const script = countScript(facts, plan, repeats, options);
  const job = { script, prepare: uploader(host, workload, task), onReport: log.hear, onOutput: log.pass };
  const result = await checked(host, supervise(host, { ...job, stop: task.signal }), COUNT_ACTION);
  if (log.finished === 0) {
    task.signal?.throwIfAborted();
    throw asError(host.name, perfFailure(result, facts, "stat"), COUNT_ACTION);
  }
  const summary = summarize(selection, log.passes, {
    armEvents: facts.armEvents,
    hasSpe: facts.spe.device !== undefined,
  });
  return {
    ...settingOf(host, facts, workload),
    warmUps,
    groups: plan.groups.filter(({ length }) => length > 0).map((group) => group.map(({ name }) => name)),
    ...summary,
    failure: log.failure,
    stoppedEarly: log.hasTimedOut || "pid" in workload,
    problems: [
      ...log.problems(result),
      ...inputProblems(result),
      ...selection.problems,
      ...plan.problems,
      ...summary.problems,
    ],
  };
}

function timeoutOf({ workload, durationSeconds }: CountOptions): number | undefined {
  if ("pid" in workload || !durationSeconds) return undefined;
  return Math.max(MIN_TIMEOUT_MS, Math.round(durationSeconds * 1000));
}

/** The groups take turns, so that a drift in the machine's speed touches them all alike. */
function countScript(
  { perf }: Facts,
  { groups, others, needsTable }: CountPlan,
  { runs, warmUps, timeoutMs }: Repeats,
  { workload, durationSeconds }: CountOptions,
): string {
  const { setup, target, command } = workloadScript(workload, durationSeconds ?? DEFAULT_WATCH_SECONDS);
  const counts = `${JOB_FOLDER}/counts`;
  const timeout = timeoutMs ? ["--timeout", String(timeoutMs)] : [];
  const stat = `${commandLine([perf.command, "stat", ...timeout, "--post", SAVE_MISSED_STATUS])} -o ${counts}`;
  const passes = groups.map((group) => commandLine(countArguments(group, others, needsTable)));
  // Only perf can end a warm-up run on time.
  const warmUp = timeoutMs
    ? `asmheat_count warmed ${passes[0]}`
    : `{ (exec 2>&3 3>&-; ${EXEC} ${command}); } 3>&2 2>/dev/null\nreport warmed $?`;
  const repeat = (times: number, body: string): string =>
    `asmheat_left=${times}; while [ $((asmheat_left -= 1)) -ge 0 ]; do\n${body}\ndone`;
  // LANGUAGE keeps perf's word on a crash in English. The locale, which sways a program's speed, stays the user's.
  return `export LANGUAGE=C
${setup}
export ASMHEAT_MISSED=${JOB_FOLDER}/missed
asmheat_count() {
  asmheat_report=$1 asmheat_counted=
  shift
  : > ${counts}; : > "$ASMHEAT_MISSED"
  (${EXEC} ${stat} "$@" ${target})
  set -- $?
  ${timeoutMs ? END_STRAGGLERS : ""}
  read -r asmheat_wait < "$ASMHEAT_MISSED" && set -- $((asmheat_wait % 128 ? 128 + asmheat_wait % 128 : asmheat_wait / 256))
  while IFS= read -r asmheat_line; do
    report line "$asmheat_line"
    case $asmheat_line in *"<not supported>"*) ;; *${TIMER}*) asmheat_counted=1 ;; esac
  done < ${counts}
  [ "$asmheat_counted" ] || exit $1
  report $asmheat_report $1
}
report began
${warmUps > 0 ? repeat(warmUps, warmUp) : ""}
${repeat(runs, passes.map((pass) => `asmheat_count counted ${pass}`).join("\n"))}`;
}
