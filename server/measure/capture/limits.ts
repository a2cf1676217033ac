// The time and the space that a recording may take.

import fs from "node:fs";
import path from "node:path";
import { DEFAULT_MAX_MEBIBYTES } from "../../api/constants";
import { UserError } from "../../base/errors";
import type { Problem } from "../../base/problem";
import type { Task } from "../../base/task";
import { formatSize } from "../../base/text";
import { withoutPerfChatter } from "./diagnosis";
import type { Facts } from "./facts";
import type { Host } from "./host/host";
import { exitProblems, type StopCause } from "./outcome";
import type { PerfRun, RecordOptions } from "./perfRun";
import type { Plan } from "./plan";
import type { Exit } from "./process";

const MEBIBYTE = 2 ** 20;
/** A recording may take this much of the free space, and no more. */
const FREE_SPACE_SHARE = 0.5;
const MIN_FREE_BYTES = 16 * MEBIBYTE;

/** Ends a run when its time or its space is used up, and reports how it goes. */
export class RunLimits {
  private readonly limit = new AbortController();
  private startMs?: number;
  private isFull = false;

  constructor(
    private readonly plan: Plan,
    private readonly maxBytes: number,
    private readonly options: RecordOptions,
    private readonly task: Task,
  ) {}

  describe(facts: Facts): Omit<PerfRun, "watch"> {
    const { workload, terminal, input, onOutput, durationSeconds } = this.options;
    const { signal } = this.task;
    const errors = onOutput && withoutPerfChatter((text) => onOutput(text, "stderr"));
    return {
      perf: facts.perf.command,
      args: this.plan.args,
      workload,
      attachSeconds: durationSeconds,
      terminal,
      input,
      onOutput: (text, stream) => (stream === "stderr" ? errors?.(text) : onOutput?.(text, stream)),
      onSize: (bytes) => this.observe(bytes),
      stop: signal ? AbortSignal.any([signal, this.limit.signal]) : this.limit.signal,
    };
  }

  get stopCause(): StopCause {
    if (this.isFull) return "size-cap";
    return this.limit.signal.aborted ? "duration" : "user";
  }

  problems(exit: Exit): Problem[] {
    if (!this.isFull) return exitProblems(exit);
    const message =
      `Recording stopped at its size cap of ${formatSize(this.maxBytes)}, so only the start of the run is shown. ` +
      "Sample less often, or raise the cap (--max-size, or the asmheat.maxRecordingSize setting).";
    return [{ code: "size-cap", message }];
  }

  /** The clock starts when perf first writes, so a slow upload or start-up takes nothing from the duration. */
  private observe(bytes: number): void {
    if (bytes === 0) return;
    const { durationSeconds, workload } = this.options;
    if (this.startMs === undefined && durationSeconds !== undefined && "program" in workload) {
      setTimeout(() => this.limit.abort(), durationSeconds * 1000).unref();
    }
    this.startMs ??= Date.now();
    const seconds = Math.floor((Date.now() - this.startMs) / 1000);
    this.task.report?.(`Recording ${this.plan.description}: ${seconds} s, ${formatSize(bytes)}`);
    this.isFull ||= bytes >= this.maxBytes;
    if (this.isFull) this.limit.abort();
  }
}

export function sizeCap(
  host: Host,
  freeOnHost: number | undefined,
  output: string,
  maxMebibytes = DEFAULT_MAX_MEBIBYTES,
): number {
  const { bavail, bsize } = fs.statfsSync(path.dirname(output));
  const places = [
    { free: bavail * bsize, name: path.dirname(output) },
    { free: freeOnHost ?? Infinity, name: `the temporary folder of ${host.name} (TMPDIR, or /tmp)` },
  ];
  const full = places.find(({ free }) => free < MIN_FREE_BYTES);
  if (full)
    throw new UserError(
      `Only ${formatSize(full.free)} is free in ${full.name}. Make room for the recording.`,
    );
  return Math.min(maxMebibytes * MEBIBYTE, ...places.map(({ free }) => free * FREE_SPACE_SHARE));
}
