// Decides what to ask perf for, by trying it: neither perf's version nor the CPU's name tells what a kernel,
// a hypervisor or a container will allow.

import { DEFAULT_FREQUENCY } from "../../api/constants";
import type { Sampling, SpeSettings } from "../../api/measuring";
import { lazy } from "../../base/collections";
import type { Problem } from "../../base/problem";
import { askCapacity } from "./capacity";
import { perfFailure } from "./diagnosis";
import type { Facts } from "./facts";
import type { Host } from "./host/host";
import { memoryEventChoices, sharingObstacle } from "./memoryEvents";
import { type Obstacle, perfObstacle, pmuObstacle, speObstacle } from "./obstacles";
import { speChoices } from "./spePlan";
import { registerChoices, stackCopyChoices } from "./stackCopies";
import { PerfTrials } from "./trials";

export interface Plan {
  kind: "spe" | "counters" | "timer";
  /** The arguments after `perf record`, all but the output and what to record. */
  args: string[];
  /** What was taken, for the user: "cycles and Arm SPE". */
  description: string;
  problems: Problem[];
}

/** Each sample then holds 8 KiB of stack, and at the usual rate perf's buffers overflow. */
const STACK_COPY_FREQUENCY = 999;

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
/** A new kernel refuses a user any chain that could hold its own frames. perf can leave those out from 5.3 on. */
const CHAIN_SCOPES = [["--user-callchains"], []];
/** `-d` also records the mappings of data, which tell whose variable an address is. */
const DATA_ADDRESSES = ["-d", "--sample-cpu"];
const WEIGHTS = "-W";

export class Planner {
  readonly trials: PerfTrials;
  private readonly capacity = lazy(() => askCapacity(this.host, this.signal));

  constructor(
    private readonly host: Host,
    private readonly facts: Facts,
    private readonly signal?: AbortSignal,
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

  /** By default the kernel follows frame pointers as it takes a sample, and copies of the stack make up for those missing. */
  private async withStacks(plan: Plan, { mode, callGraph, frequency }: Sampling): Promise<Plan | Obstacle> {
    const method = callGraph ?? (mode === "sharing" || mode === "spe" ? "none" : "fp");
    if (method === "none") return plan;
    if (mode === "spe" || (mode === "sharing" && plan.kind === "spe")) {
      const message = 'Arm SPE has no call stacks. The mode "auto" takes them with cycles, beside SPE.';
      return { ...plan, problems: [...plan.problems, { code: "no-stacks", message }] };
    }
    const copyChoices = callGraph === undefined ? await this.copyChoices(plan, frequency) : [];
    let failure = { status: 0, errors: "" };
    for (const copies of [...copyChoices, []]) {
      for (const scope of CHAIN_SCOPES) {
        const args = [...withMethod(plan, method), ...scope, ...copies];
        failure = await this.trials.record(args);
        if (failure.status === 0) return { ...plan, args };
      }
    }
    const { cause } = perfFailure({ code: failure.status, signal: null, errors: failure.errors }, this.facts);
    if (callGraph === undefined) {
      const message = `perf cannot take call stacks here, so there are no callers or totals. ${cause}`;
      return { ...plan, problems: [...plan.problems, { code: "no-stacks", message }] };
    }
    const why = method === "lbr" ? "That takes the PMU of an Intel CPU, from Haswell on." : cause;
    return {
      code: "call-graph-refused",
      cause: `perf cannot take call stacks by ${method}. ${why}`,
      fix: `Choose another method (--call-graph, or a target's "callGraph").`,
    };
  }

  /** Most x86-64 code keeps no frame pointer. AArch64's calling convention asks for one, so its copies are for their registers. */
  private async copyChoices({ kind }: Plan, frequency = DEFAULT_FREQUENCY): Promise<string[][]> {
    const { architecture, maxFrequency = Infinity } = this.facts;
    const rate = Math.min(frequency, maxFrequency);
    if (architecture === "aarch64") return registerChoices(await this.capacity(), rate, kind === "spe");
    if (architecture !== "x86_64") return [];
    return stackCopyChoices(await this.capacity(), Math.min(1, rate / DEFAULT_FREQUENCY));
  }

  /** Loads and stores, each with its data address, thread and CPU. */
  private async planSharing(settings: SpeSettings, frequency: number): Promise<Plan | Obstacle> {
    if (this.facts.spe.device) {
      // No least latency is set unless asked for: it would drop most stores, which tell who writes a line.
      const filtered: SpeSettings = { ...settings, filters: ["load", "store"] };
      return this.withSpe(DATA_ADDRESSES, filtered, "loads and stores with Arm SPE");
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

  private planSpe(
    settings: SpeSettings,
    time?: { event: string; frequency: number },
  ): Promise<Plan | Obstacle> {
    // SPE takes no frequency, so each event states its own rate, and there is no -F.
    const timeArgs = time ? ["-e", `${time.event}/freq=${time.frequency},name='${time.event}'/u`] : [];
    return this.withSpe(timeArgs, settings, time ? `${time.event} and Arm SPE` : "Arm SPE");
  }

  /** perf's own buffers come first, so that a refusal of SPE is not tried again with each larger one. */
  private async withSpe(
    before: string[],
    settings: SpeSettings,
    description: string,
  ): Promise<Plan | Obstacle> {
    const { device, minInterval = 0 } = this.facts.spe;
    if (!device) return speObstacle(this.facts);
    const choices = speChoices(device, minInterval, settings, await this.capacity());
    const [plain] = choices.splice(-1);
    const plan = await this.firstWorking([...before, ...plain], { kind: "spe", description, problems: [] });
    if (!("args" in plan)) return plan;
    for (const choice of choices) {
      const args = [...plan.args.slice(0, -plain.length), ...choice];
      if ((await this.trials.record(args)).status === 0) return { ...plan, args };
    }
    return plan;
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
      `${pmuObstacle(this.facts).cause} So a timer was sampled: ` +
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

/**
 * As an option, `dwarf` asks every event for the registers. With SVE those include one that the kernel refuses for SPE,
 * so beside SPE it is a term of the first event, which measures time.
 */
function withMethod({ kind, args }: Plan, method: string): string[] {
  if (kind !== "spe" || method !== "dwarf") return ["--call-graph", method, ...args];
  const time = args.indexOf("-e") + 1;
  return args.with(time, args[time].replace("/", "/call-graph=dwarf,"));
}
