// When the program that perf started began and ended, by the kernel's own timestamps.

/** perf gives this name to the process that it starts, until that process runs the program. */
const WORKLOAD_NAME = "perf-exec";
const NANOSECONDS = 1e9;

/** In nanoseconds, by the recording's clock. */
export interface Span {
  start: number;
  end: number;
}

export class WorkloadLifetime {
  private pid?: number;
  private start = Infinity;
  private lastExit = -Infinity;
  private hasMainExited = false;

  /** Undefined if perf started nothing, or stopped before the program did. */
  get span(): Span | undefined {
    return this.hasMainExited && this.start < Infinity
      ? { start: this.start, end: this.lastExit }
      : undefined;
  }

  /** It is known even if the program was not seen to end. */
  get startTime(): number | undefined {
    return this.start < Infinity ? this.start : undefined;
  }

  get seconds(): number | null {
    const { span } = this;
    return span && span.end >= span.start ? (span.end - span.start) / NANOSECONDS : null;
  }

  noteName(pid: number, name: string): void {
    if (name === WORKLOAD_NAME) this.pid ??= pid;
  }

  noteExec(pid: number, time: number): void {
    if (pid === this.pid) this.start = Math.min(this.start, time);
  }

  /** Notes the exit of any thread: the first one may leave while others work on. */
  noteExit(pid: number, tid: number, time: number): void {
    if (pid !== this.pid) return;
    this.lastExit = Math.max(this.lastExit, time);
    this.hasMainExited ||= tid === pid;
  }
}
