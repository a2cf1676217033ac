// Follows the script that counts events: the rows of each run, how the program ended, and the progress.

import type { Failure } from "../../api/counters";
import type { Problem } from "../../base/problem";
import type { Task } from "../../base/task";
import { baseName, countOf } from "../../base/text";
import { NANOSECONDS_PER_MILLISECOND, parseStatLine, readingOf, type StatLine } from "../counters/statLines";
import type { Pass } from "../counters/summary";
import { parseTable } from "../counters/table";
import { type CountPlan, DURATION } from "./countPlan";
import type { JobResult } from "./host/supervise";
import { splitEnvironment } from "./perfRun";
import type { WorkloadOptions } from "./readiness";
import { FATAL_SIGNALS, type FatalSignal, signalOfStatus } from "./signals";

export interface Repeats {
  runs: number;
  warmUps: number;
  /** perf then sends the program SIGTERM. */
  timeoutMs?: number;
}

/** A file's name, and a signal's description. */
const MAX_DEATH_LENGTH = 300;

export class CountLog {
  readonly passes: Pass[];
  finished = 0;
  hasTimedOut = false;
  private readonly total: number;
  private warmed = 0;
  private readonly lines: string[] = [];
  private readonly badStatuses: number[] = [];
  private death?: FatalSignal;
  private errorTail = "";
  /** The name by which perf speaks of the program. */
  private readonly program?: string;

  constructor(
    { groups, others }: CountPlan,
    private readonly wanted: Repeats,
    private readonly options: WorkloadOptions,
    private readonly task: Task,
  ) {
    this.passes = groups.map((group) => ({ events: [...group, ...others], runs: [] }));
    this.total = wanted.runs * groups.length;
    const { workload } = options;
    if ("program" in workload)
      this.program = baseName(splitEnvironment(workload).prefix.at(0) ?? workload.program);
  }

  get failure(): Failure | null {
    if (this.death) return { kind: "killed", signal: this.death.name };
    return this.badStatuses.length > 0 ? { kind: "exited", status: this.badStatuses[0] } : null;
  }

  readonly hear = (name: string, value: string): void => {
    if (name === "line") this.lines.push(value);
    // A run that ends after Stop may have been cut short.
    if (!["began", "warmed", "counted"].includes(name) || this.task.signal?.aborted) return;
    if (name !== "began") this.endRun(name === "counted", Number(value));
    const isWarm = this.warmed === this.wanted.warmUps;
    this.task.report?.(
      isWarm ? `Counting: run ${Math.min(this.finished + 1, this.total)} of ${this.total}` : "Warming up",
    );
  };

  /** perf 6.1 exits with 0 when the program dies of a signal, and only prints "PROGRAM: Segmentation fault". */
  readonly pass = (text: string, stream: "stdout" | "stderr"): void => {
    this.options.onOutput?.(text, stream);
    if (stream !== "stderr" || this.task.signal?.aborted || this.program === undefined) return;
    const said = this.errorTail + text;
    this.errorTail = said.slice(-MAX_DEATH_LENGTH);
    if (!said.includes(`${this.program}: `)) return;
    this.death ??= FATAL_SIGNALS.find(
      ({ name, description }) =>
        said.includes(`${this.program}: ${description}\n`) && !(name === "SIGTERM" && this.wanted.timeoutMs),
    );
  };

  problems({ wasStopped }: JobResult): Problem[] {
    const problems: Problem[] = [];
    const doubt = "so the counts may not be those of its normal work.";
    if (this.death) {
      const message = `The program crashed or was killed (${this.death.description}), ${doubt} Check its output, or run it in a debugger.`;
      problems.push({ code: "program-crashed", message });
    } else if (this.badStatuses.length > 0) {
      const statuses = [...new Set(this.badStatuses)].join(" or ");
      const often = `${this.badStatuses.length} of ${countOf(this.warmed + this.finished, "run")}`;
      const message = `The program exited with status ${statuses} in ${often}, ${doubt} Check its output, arguments and working folder.`;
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

  private endRun(isCounted: boolean, status: number): void {
    const rows = rowsOf(this.lines.splice(0));
    if (isCounted) this.passes[this.finished++ % this.passes.length].runs.push(rows);
    else this.warmed++;
    const { timeoutMs = Infinity } = this.wanted;
    // However a program answers the timeout's signal, that is no failure of its own.
    if (Number(readingOf(DURATION.name, rows)?.value) >= timeoutMs * NANOSECONDS_PER_MILLISECOND) {
      this.hasTimedOut ||= isCounted;
    } else if (status !== 0) {
      this.death ??= signalOfStatus(status);
      this.badStatuses.push(status);
    }
  }
}

function rowsOf(lines: string[]): StatLine[] {
  const isTable = lines.some((line) => line.startsWith(" Performance counter stats for "));
  return isTable ? parseTable(lines) : lines.flatMap((line) => parseStatLine(line) ?? []);
}
