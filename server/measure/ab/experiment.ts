// Collects the runs of two sides, A and B, and judges them pair by pair.

import {
  type Ab,
  type AbChoices,
  type AbTimes,
  type AbVerdict,
  DEFAULT_FLOOR_PERCENT,
  type Ratio,
} from "../../api/ab";
import { meanOf } from "../../base/collections";
import type { Problem } from "../../base/problem";
import { statistics } from "../../base/statistics";
import { listSome, printable } from "../../base/text";
import { benchmarksIn } from "./benchmarks";
import { differenceOf, type Output, Outputs, uncomparedProblems, unlikeCountsOf } from "./outputs";
import { ratioOf, verdictOf } from "./ratio";
import type { Timing } from "./stopwatch";

export type Side = "a" | "b";
type Run = Timing & { benchmarks: Map<string, number> };

const CLOCKS: Record<Ab["clock"], (run: Timing) => number> = {
  wall: ({ wall }) => wall,
  cpu: ({ cpu }) => cpu,
  // The stopwatch may have waited for the very CPU that the program had.
  unqueued: ({ wall, queued, ownCpu }) => Math.max(wall - queued, ownCpu),
};
/** A program is serial if its first thread has this much of its CPU time. */
const SERIAL_SHARE = 0.95;
/** A thread that loses its CPU gets it back within a few time slices. Time off the CPU beyond that is sleep. */
const MAX_QUEUE_SECONDS = 0.02;
/** The ratio of the two ends of the wall time's interval. */
const MAX_HIDDEN_SPREAD = 1.3;
/** Starting a shell and a program takes about a millisecond of each run. */
const SHORT_SECONDS = 0.005;

const UNREAD_HARNESS: Problem = {
  code: "fixed-time",
  message:
    "These are benchmarks, which run for a fixed time, and no time for an iteration was found in what they print. Let them print their usual table.",
};

export class Experiment {
  private readonly runs: Record<Side, Run[]> = { a: [], b: [] };
  private readonly outputs: Record<Side, Outputs>;

  /** `names` matches what either program may call itself in its output. `isHarness` tells that its arguments are a benchmark's. */
  constructor(
    private readonly choices: AbChoices,
    names: RegExp,
    private readonly isHarness = false,
  ) {
    this.outputs = { a: new Outputs(names), b: new Outputs(names) };
  }

  get pairs(): number {
    return Math.min(this.runs.a.length, this.runs.b.length);
  }

  /** A run to warm the caches up has no `timing`, and only its output counts. */
  add(side: Side, output: Output, timing?: Timing): void {
    const { benchmarks, rest } = benchmarksIn(output.text);
    this.outputs[side].add(
      benchmarks.size > 0 ? { ...output, text: rest, checksum: rest.replace(/\W/g, "") } : output,
    );
    if (timing) this.runs[side].push({ ...timing, benchmarks });
  }

  /** `isKnown` tells that more pairs would not change the answer. */
  judge(): { result: Ab; isKnown: boolean } {
    const { floor = DEFAULT_FLOOR_PERCENT, threshold } = this.choices;
    const clock = this.choices.clock ?? this.steadiestClock(floor);
    const time = {
      judged: this.times(CLOCKS[clock]),
      wall: this.times(CLOCKS.wall),
      cpu: this.times(CLOCKS.cpu),
    };
    const { names, unshared } = this.benchmarkNames();
    const perIteration = (run: Run, name: string): number =>
      ((run.benchmarks.get(name) ?? NaN) * CLOCKS[clock](run)) / run.wall;
    const benchmarks = names.map((name) => {
      const times = this.times((run) => perIteration(run, name));
      return { name, verdict: verdictOf(times.ratio, floor), ...times };
    });
    const meanIteration = (run: Run): number =>
      Math.exp(meanOf(names.map((name) => Math.log(perIteration(run, name)))));
    const { ratio } = names.length > 0 ? this.times(meanIteration) : time.judged;
    const byTime = verdictOf(ratio, floor);
    const doubts = [
      ...(this.isHarness && unshared.length + names.length === 0
        ? [UNREAD_HARNESS]
        : benchmarkDoubts(byTime, benchmarks, unshared)),
      ...this.outputDoubts(byTime),
    ];
    const isUnread = doubts.includes(UNREAD_HARNESS);
    const ratios = names.length > 0 ? benchmarks.map((each) => each.ratio) : [ratio];
    const gate =
      threshold === undefined ? null : gateOf(isUnread ? [] : ratios, threshold, floor, doubts.length > 0);
    const notes = names.length > 0 ? [] : this.notes(time.wall);
    // A slower program is slower whatever it prints.
    const verdict = isUnread || (doubts.length > 0 && byTime !== "slower") ? "inconclusive" : byTime;
    const isSettled = gate ? gate.outcome !== "inconclusive" : byTime !== "inconclusive";
    return {
      result: {
        verdict,
        ratio,
        pairs: this.pairs,
        floor,
        clock,
        time,
        benchmarks,
        gate,
        problems: [...doubts, ...notes],
      },
      isKnown: isSettled || isUnread || doubts.some(({ code }) => code === "different-output"),
    };
  }

  /**
   * Waiting for a CPU can be taken off only if one thread does the work on both sides, since threads also wait for each
   * other. If neither side ever sleeps either, what is left is CPU time, which also leaves out what a hypervisor took.
   */
  private steadiestClock(floor: number): Ab["clock"] {
    if (!this.mostly(({ ownCpu, cpu }) => ownCpu >= SERIAL_SHARE * cpu))
      return this.isHiddenByLoad(floor) ? "cpu" : "wall";
    return this.mostly(({ waits }) => waits <= 1) ? "cpu" : "unqueued";
  }

  /**
   * Whether CPU time shows a change that other work on the machine hides in wall time. The wall time must agree with it, and
   * rule out a large change of its own, as more threads or less sleep would make.
   */
  private isHiddenByLoad(floor: number): boolean {
    const [wall, cpu] = [this.times(CLOCKS.wall).ratio, this.times(CLOCKS.cpu).ratio];
    return (
      verdictOf(wall, floor) === "inconclusive" &&
      ["faster", "slower"].includes(verdictOf(cpu, floor)) &&
      wall.high / wall.low <= MAX_HIDDEN_SPREAD &&
      wall.low <= cpu.value &&
      cpu.value <= wall.high &&
      this.mostly((run) => run.wall > run.cpu && run.wall - run.cpu <= run.preemptions * MAX_QUEUE_SECONDS)
    );
  }

  private mostly(holds: (run: Run) => boolean): boolean {
    return Object.values(this.runs).every((runs) => runs.filter(holds).length > runs.length / 2);
  }

  private times(secondsOf: (run: Run) => number): AbTimes {
    const [a, b] = [this.runs.a, this.runs.b].map((runs) => runs.slice(0, this.pairs).map(secondsOf));
    return { a: statistics().median(a), b: statistics().median(b), ratio: ratioOf(a, b) };
  }

  private benchmarkNames(): { names: string[]; unshared: string[] } {
    const runs = [...this.runs.a, ...this.runs.b];
    const all = [...new Set(runs.flatMap(({ benchmarks }) => [...benchmarks.keys()]))];
    const isShared = (name: string): boolean => runs.every(({ benchmarks }) => benchmarks.has(name));
    return { names: all.filter(isShared), unshared: all.filter((name) => !isShared(name)) };
  }

  private outputDoubts(byTime: AbVerdict): Problem[] {
    if (this.choices.ignoresOutput) return [];
    const { a, b } = this.outputs;
    const difference = differenceOf(a, b);
    if (difference)
      return [{ code: "different-output", message: `The two sides print different results. ${difference}` }];
    const counts = byTime === "same" && unlikeCountsOf(a, b);
    const message = `They take equally long, but ${counts}. If they run for a fixed time, give them a fixed amount of work.`;
    return counts ? [{ code: "fixed-time", message }] : [];
  }

  private notes({ a, b }: AbTimes): Problem[] {
    const message = "The runs are so short that starting them is much of their time. Give them more work.";
    return [
      ...(this.choices.ignoresOutput ? [] : uncomparedProblems(this.outputs.a)),
      ...(Math.max(a, b) < SHORT_SECONDS ? [{ code: "short-runs", message }] : []),
    ];
  }
}

function benchmarkDoubts(overall: AbVerdict, benchmarks: Ab["benchmarks"], unshared: string[]): Problem[] {
  if (unshared.length > 0) {
    const message = `The two sides run different benchmarks. Not every run has ${printable(listSome(unshared))}.`;
    return [{ code: "different-output", message }];
  }
  const has = (wanted: AbVerdict): boolean => benchmarks.some(({ verdict }) => verdict === wanted);
  const isMixed =
    overall === "faster" ? has("slower") : overall === "same" && (has("slower") || has("faster"));
  const message = "The benchmarks did not all change alike, so their mean is no verdict. Each has its own.";
  return isMixed ? [{ code: "mixed-benchmarks", message }] : [];
}

/** It passes only when the pairs rule out a larger regression. No number of them can rule out one within the floor. */
function gateOf(
  ratios: Ratio[],
  threshold: number,
  floor: number,
  isInDoubt: boolean,
): NonNullable<Ab["gate"]> {
  const most = 1 + Math.max(threshold, floor) / 100;
  if (ratios.some(({ low }) => low > most)) return { threshold, outcome: "regression" };
  return {
    threshold,
    outcome: !isInDoubt && ratios.every(({ high }) => high <= most) ? "passed" : "inconclusive",
  };
}
