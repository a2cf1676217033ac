// When the program that perf started began and ended, by the kernel's own timestamps.

/** perf gives this name to the process that it starts, until that process runs the program. */
const WORKLOAD_NAME = "perf-exec";
const NANOSECONDS = 1e9;

export class WorkloadLifetime {
  private pid?: number;
  private start = Infinity;
  private lastExit = -Infinity;
  private hasMainExited = false;

  /** Undefined if perf started nothing, or stopped before the program did. */
  get span(): { start: number; end: number } | undefined {
    return this.hasMainExited && this.start < Infinity
      ? { start: this.start, end: this.lastExit }
      : undefined;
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
