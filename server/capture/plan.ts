// Decides what to ask perf for, by trying it: neither perf's version nor the CPU's name tells what a kernel,
// a hypervisor or a container will allow.

import os from "node:os";
import type { Problem } from "../protocol";
import { causeOf, isSystemError } from "../support/errors";
import { perfFailure, perfMissingError } from "./diagnosis";
import { type Exit, run } from "./process";

export interface Plan {
  /** The arguments after `perf record`, all but the output and what to record. */
  args: string[];
  /** What to tell the user while it runs: "cycles, cache-misses and branch-misses". */
  description: string;
  problems: Problem[];
}

/** Just off a round number, so that sampling does not fall in step with periodic work. */
export const DEFAULT_FREQUENCY = 3999;

const COUNTERS = ["cycles", "cache-misses", "branch-misses"];
const TIMER = "cpu-clock";
/** Every event is user space only, which needs no privilege. `P` asks for the least skid that the CPU offers. */
const COUNTER_MODIFIERS = [":Pu", ":u"];

/**
 * Best first. `--buildid-mmap` (perf and Linux 5.12) names each binary as it is mapped, so that a rebuild
 * during the run cannot be taken for it. `--no-bpf-event` (5.1) saves a second at exit.
 */
const OPTION_SETS = [["--no-bpf-event", "--buildid-mmap"], ["--no-bpf-event"], []];

const PROBE_TIMEOUT_MS = 30_000;
const IDLE_WORKLOAD = ["--", "true"];

export async function planRecording(perf: string, frequency: number): Promise<Plan> {
  const counters = await countableEvents(perf);
  const choices = COUNTER_MODIFIERS.map((modifier) => counters.map((name) => name + modifier));
  let failure: Exit | undefined;
  for (const events of [...(counters.includes(COUNTERS[0]) ? choices : []), [`${TIMER}:u`]]) {
    for (const options of OPTION_SETS) {
      // We keep binaries ourselves, and leave perf's cache in the user's home alone.
      const args = ["--no-buildid-cache", ...options, "-F", String(frequency), "-e", events.join(",")];
      const trial = await probe(perf, ["record", "-o", os.devNull, ...args, ...IDLE_WORKLOAD]);
      if (trial.code === 0) return { args, ...describe(events[0].startsWith(TIMER) ? [] : counters) };
      failure = trial;
    }
  }
  throw perfFailure(failure as Exit);
}

/** `perf record` cannot answer this: asked for cycles with no PMU, it silently takes the timer. */
async function countableEvents(perf: string): Promise<string[]> {
  const events = COUNTERS.map((name) => `${name}:u`).join(",");
  const { errors } = await probe(perf, ["stat", "-x", ";", "-e", events, ...IDLE_WORKLOAD]);
  // On a hybrid CPU each event has a row for each kind of core, and the idle kind is "not counted".
  const rows = errors.split("\n").filter((row) => /^(\d|<not counted>).*;/.test(row));
  return COUNTERS.filter((name) => rows.some((row) => row.includes(name)));
}

async function probe(perf: string, args: string[]): Promise<Exit> {
  try {
    return await run(perf, args, { env: { LC_ALL: "C" }, stop: AbortSignal.timeout(PROBE_TIMEOUT_MS) });
  } catch (error) {
    throw isSystemError(error) ? perfMissingError(perf, causeOf(error)) : error;
  }
}

function describe(counters: string[]): Omit<Plan, "args"> {
  if (counters.length === 0) {
    const message = `This machine offers no hardware counters (no PMU, as in many virtual machines), so the timer ${TIMER} was sampled. Heat shows time; there are no cache or branch misses.`;
    return { description: `the timer (${TIMER})`, problems: [{ code: "timer-only", message }] };
  }
  const missing = COUNTERS.filter((name) => !counters.includes(name));
  const message = `This machine's PMU does not offer ${missing.join(" or ")}, so only ${counters.join(" and ")} could be sampled.`;
  return {
    description: counters.join(", "),
    problems: missing.length > 0 ? [{ code: "events-missing", message }] : [],
  };
}
