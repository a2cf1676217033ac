// Decides what to ask perf for, by trying it: neither perf's version nor the CPU's name tells what a kernel,
// a hypervisor or a container will allow.

import type { Problem, Sampling, SpeSettings } from "../protocol";
import { perfFailure } from "./diagnosis";
import type { Facts } from "./facts";
import type { Host } from "./host/host";
import { memoryEventChoices, sharingObstacle } from "./memoryEvents";
import { type Obstacle, perfObstacle, pmuObstacle, speObstacle } from "./obstacles";
import { PerfTrials } from "./trials";

export interface Plan {
  kind: "spe" | "counters" | "timer";
  /** The arguments after `perf record`, all but the output and what to record. */
  args: string[];
  /** What was taken, for the user: "cycles and Arm SPE". */
  description: string;
  problems: Problem[];
}

/** Just off a round number, so that sampling does not fall in step with periodic work. */
export const DEFAULT_FREQUENCY = 3999;
/** Each sample then holds 8 KiB of stack, and at the usual rate perf's buffers overflow. */
const STACK_COPY_FREQUENCY = 999;
/** One operation in this many. The hardware's minimum, which is perf's default, makes huge files and collisions. */
export const DEFAULT_SPE_PERIOD = 16384;
/** The hardware ignores the low 8 bits of the period, which jitter fills in. */
const SPE_PERIOD_STEP = 256;

const COUNTERS = ["cycles", "cache-misses", "branch-misses"];
const TIMER = "cpu-clock";
/** Every event is user space only, which needs no privilege. `P` asks for the least skid that the CPU offers. */
const COUNTER_MODIFIERS = [":Pu", ":u"];

/**
 * Best first. `--buildid-mmap` (perf and Linux 5.12) names each binary as it is mapped, so that a rebuild
 * during the run cannot be taken for it. `--no-bpf-event` (5.1) saves a second at exit.
 */
const OPTION_SETS = [["--no-bpf-event", "--buildid-mmap"], ["--no-bpf-event"], []];
/** The clock of jitdumps (perf and Linux 4.1). SPE's timestamps convert only to perf's own, so it goes without. */
const MONOTONIC_CLOCK = ["-k", "mono"];
const CLOCKED_OPTION_SETS = [...OPTION_SETS.map((options) => [...options, ...MONOTONIC_CLOCK]), []];
/** `-d` also records the mappings of data, which tell whose variable an address is. */
const DATA_ADDRESSES = ["-d", "--sample-cpu"];
const WEIGHTS = "-W";

export class Planner {
  readonly trials: PerfTrials;

  constructor(
    private readonly host: Host,
    private readonly facts: Facts,
    signal?: AbortSignal,
  ) {
    this.trials = new PerfTrials(host, facts, signal);
  }

  /** The best plan that works in this mode, or what stands in the way of all of them. */
  async plan(sampling: Sampling): Promise<Plan | Obstacle> {
    const plan = perfObstacle(this.facts) ?? (await this.planEvents(sampling));
    return "args" in plan ? this.withStacks(plan, sampling) : plan;
  }

  private async planEvents({
    mode = "auto",
    callGraph,
    frequency: given = DEFAULT_FREQUENCY,
    spe = {},
  }: Sampling): Promise<Plan | Obstacle> {
    if (mode === "spe") return this.planSpe(spe);
    const wanted = callGraph === "dwarf" && given === DEFAULT_FREQUENCY ? STACK_COPY_FREQUENCY : given;
    const frequency = Math.min(wanted, this.facts.maxFrequency ?? Infinity);
    if (mode === "sharing") return this.planSharing(spe, frequency);
    const counters = await this.trials.countable(COUNTERS);
    if (mode === "counters" || !this.facts.spe.device) return this.planCounters(counters, frequency);
    // SPE counts operations, not time, so cycles are recorded beside it.
    const withSpe = await this.planSpe(spe, {
      event: counters.includes("cycles") ? "cycles" : TIMER,
      frequency,
    });
    if ("args" in withSpe) return withSpe;
    const plan = await this.planCounters(counters, frequency);
    if ("args" in plan)
      plan.problems.push({
        code: "spe-unusable",
        message: `${this.host.name} has SPE, but it was not used. ${withSpe.cause} ${withSpe.fix}`,
      });
    return plan;
  }

  /** Frame pointers are the default: the kernel follows them as it takes a sample, which changes no heat. */
  private async withStacks(plan: Plan, { mode, callGraph }: Sampling): Promise<Plan | Obstacle> {
    const method = callGraph ?? (mode === "sharing" || mode === "spe" ? "none" : "fp");
    if (method === "none") return plan;
    if (mode === "spe" || (mode === "sharing" && plan.kind === "spe")) {
      const message = 'Arm SPE has no call stacks. The mode "auto" takes them with cycles, beside SPE.';
      return { ...plan, problems: [...plan.problems, { code: "no-stacks", message }] };
    }
    const args = ["--call-graph", method, ...plan.args];
    const { status, errors } = await this.trials.record(args);
    if (status === 0) return { ...plan, args };
    if (callGraph === undefined) return plan;
    const { cause } = perfFailure({ code: status, signal: null, errors }, this.facts);
    const why = method === "lbr" ? "That takes the PMU of an Intel CPU, from Haswell on." : cause;
    return {
      code: "call-graph-refused",
      cause: `perf cannot take call stacks by ${method}. ${why}`,
      fix: `Choose another method (--call-graph, or a target's "callGraph").`,
    };
  }

  /** Loads and stores, each with its data address, thread and CPU. */
  private async planSharing(settings: SpeSettings, frequency: number): Promise<Plan | Obstacle> {
    const { device, minInterval = 0 } = this.facts.spe;
    if (device) {
      // No least latency is set unless asked for: it would drop most stores, which tell who writes a line.
      const event = speEvent(device, minInterval, { ...settings, filters: ["load", "store"] });
      const description = "loads and stores with Arm SPE";
      return this.firstWorking([...DATA_ADDRESSES, "-e", event], { kind: "spe", description, problems: [] });
    }
    let failure: Obstacle | undefined;
    for (const { description, events } of memoryEventChoices(this.facts, settings.minLatency)) {
      const args = [WEIGHTS, ...DATA_ADDRESSES, "-F", String(frequency), "-e", events.join(",")];
      const plan = await this.firstWorking(args, { kind: "counters", description, problems: [] });
      if ("args" in plan) return plan;
      failure = plan;
    }
    return sharingObstacle(this.facts, failure);
  }

  private async planSpe(
    settings: SpeSettings,
    time?: { event: string; frequency: number },
  ): Promise<Plan | Obstacle> {
    const { device, minInterval = 0 } = this.facts.spe;
    if (!device) return speObstacle(this.facts);
    // SPE takes no frequency, so each event states its own rate, and there is no -F.
    const timeArgs = time ? ["-e", `${time.event}/freq=${time.frequency},name='${time.event}'/u`] : [];
    const description = time ? `${time.event} and Arm SPE` : "Arm SPE";
    return this.firstWorking([...timeArgs, "-e", speEvent(device, minInterval, settings)], {
      kind: "spe",
      description,
      problems: [],
    });
  }

  private async planCounters(counters: string[], frequency: number): Promise<Plan | Obstacle> {
    const eventArgs = (events: string[]): string[] => ["-F", String(frequency), "-e", events.join(",")];
    for (const modifier of counters.includes("cycles") ? COUNTER_MODIFIERS : []) {
      const described = {
        kind: "counters" as const,
        description: counters.join(", "),
        problems: this.missingEvents(counters),
      };
      const plan = await this.firstWorking(eventArgs(counters.map((name) => name + modifier)), described);
      if ("args" in plan) return plan;
    }
    const message =
      `${pmuObstacle(this.facts).cause} So the timer ${TIMER} was sampled: ` +
      "heat shows time, and there are no cache or branch misses.";
    return this.firstWorking(eventArgs([`${TIMER}:u`]), {
      kind: "timer",
      description: `the timer (${TIMER})`,
      problems: [{ code: "timer-only", message }],
    });
  }

  private missingEvents(counters: string[]): Problem[] {
    const missing = COUNTERS.filter((name) => !counters.includes(name));
    const message =
      `The PMU of ${this.host.name} does not offer ${missing.join(" or ")}, ` +
      `so only ${counters.join(" and ")} could be sampled.`;
    return missing.length > 0 ? [{ code: "events-missing", message }] : [];
  }

  private async firstWorking(eventArgs: string[], described: Omit<Plan, "args">): Promise<Plan | Obstacle> {
    let failure = { status: 0, errors: "" };
    for (const options of described.kind === "spe" ? OPTION_SETS : CLOCKED_OPTION_SETS) {
      // We keep binaries ourselves, and leave perf's cache in the user's home alone.
      const args = ["--no-buildid-cache", ...options, ...eventArgs];
      failure = await this.trials.record(args);
      if (failure.status === 0) return { ...described, args };
    }
    return perfFailure({ code: failure.status, signal: null, errors: failure.errors }, this.facts);
  }
}

/** Timestamps tie records to threads. Without jitter, sampling can lock onto one instruction of a loop. */
function speEvent(
  device: string,
  minInterval: number,
  { period = DEFAULT_SPE_PERIOD, filters = [], minLatency }: SpeSettings,
): string {
  const interval = Math.ceil(Math.max(period, minInterval) / SPE_PERIOD_STEP) * SPE_PERIOD_STEP;
  const terms = [
    "ts_enable=1",
    "jitter=1",
    `period=${interval}`,
    ...filters.map((kind) => `${kind}_filter=1`),
  ];
  if (minLatency) terms.push(`min_latency=${minLatency}`);
  return `${device}/${terms.join(",")}/u`;
}
