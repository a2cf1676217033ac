// Runs a program that has calipers in it, here or on a host, and takes their lines out of its output. It needs no perf.

import type { Launch } from "../../api/measuring";
import type { Setting } from "../../api/results";
import type { Problem } from "../../base/problem";
import type { Task } from "../../base/task";
import { type Reading, ReadingFinder } from "../caliper/readings";
import { gatherFacts } from "./facts";
import type { Host } from "./host/host";
import { supervise } from "./host/supervise";
import { EXEC } from "./host/supervisor";
import { inputProblems } from "./outcome";
import type { Exit, RunOptions } from "./process";
import { buildAndCheck, settingOf } from "./readiness";
import { checked, uploader, workloadScript } from "./workloadJob";

export interface CaliperRun extends Setting {
  readings: Reading[];
  problems: Problem[];
}

/** The task's signal ends the program. The regions that it had finished still count. */
export async function runCaliper(
  host: Host,
  workload: Launch,
  onOutput: RunOptions["onOutput"],
  task: Task,
): Promise<CaliperRun> {
  const facts = await gatherFacts(host, "perf", task.signal);
  await buildAndCheck(host, facts, { workload, onOutput }, task);
  const finderFor = (stream: "stdout" | "stderr"): ReadingFinder =>
    new ReadingFinder(`the program's ${stream}`, (text) => onOutput?.(text, stream));
  const finders = { stdout: finderFor("stdout"), stderr: finderFor("stderr") };
  const { setup, command } = workloadScript(workload);
  task.report?.(`Running it on ${host.name}`);
  const running = supervise(host, {
    script: `${setup}\n${EXEC} ${command}`,
    prepare: uploader(host, workload, task),
    onOutput: (text, stream) => finders[stream].add(text),
    stop: task.signal,
  });
  const exit = await checked(host, running, "run the program");
  const readings = [...finders.stdout.end(), ...finders.stderr.end()];
  if (readings.length === 0) task.signal?.throwIfAborted();
  const problems = [...endingProblems(exit), ...inputProblems(exit)];
  return { ...settingOf(host, facts, workload), readings, problems };
}

function endingProblems({ code, signal, wasStopped }: Exit): Problem[] {
  if (wasStopped || code === 0) return [];
  const ending = signal ? `crashed or was killed (${signal})` : `exited with status ${code}`;
  const message = `The program ${ending}, so it may not have done its normal work. Check its output.`;
  return [{ code: signal ? "program-crashed" : "program-failed", message }];
}
