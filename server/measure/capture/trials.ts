// Short runs of perf on an idle workload, which tell what a host allows.

import type { Facts } from "./facts";
import type { Host } from "./host/host";
import { commandLine, quotePath } from "./host/shell";
import { DROPPED_EVENT } from "./openedEvents";

const IDLE_WORKLOAD = ["--", "/bin/sh", "-c", ":"];

export class PerfTrials {
  constructor(
    private readonly host: Host,
    private readonly facts: Facts,
    private readonly signal?: AbortSignal,
  ) {}

  /** `perf record` cannot answer this: asked for cycles with no PMU, it silently takes the timer. */
  async countable(events: string[]): Promise<string[]> {
    // On a hybrid CPU each event has a row for each kind of core, and the idle kind is "not counted".
    const rows = (await this.count(events.map((name) => `${name}:u`).join(","))).filter((row) =>
      /^(\d|<not counted>)/.test(row),
    );
    return events.filter((name) => rows.some((row) => row.split(";")[2]?.split(/[:/]/).includes(name)));
  }

  /** The rows that `perf stat` prints for these events. */
  async count(events: string): Promise<string[]> {
    const { errors } = await this.perf(["stat", "-x", ";", "-e", events, ...IDLE_WORKLOAD]);
    return errors.split("\n").filter((row) => row.includes(";"));
  }

  /** A status of 0 means that perf recorded with all of `args`. */
  async record(args: string[]): Promise<{ status: number; errors: string }> {
    const { status, errors } = await this.perf(["record", "-o", "/dev/null", ...args, ...IDLE_WORKLOAD]);
    return { status: status || Number(DROPPED_EVENT.test(errors)), errors };
  }

  private perf(args: string[]): ReturnType<Host["ask"]> {
    return this.host.ask(`${quotePath(this.facts.perf.command)} ${commandLine(args)}`, this.signal);
  }
}
