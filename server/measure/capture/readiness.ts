// What every measurement but a recording does first: learn about the host, and build the workload.

import type { Workload } from "../../api/measuring";
import type { Setting } from "../../api/results";
import type { Task } from "../../base/task";
import { checkUpload, checkWorkload } from "./checks";
import { type Facts, gatherFacts } from "./facts";
import type { Host } from "./host/host";
import { asError, perfObstacle } from "./obstacles";
import type { RunOptions } from "./process";
import { perfCommand } from "./record";
import { build } from "./runOnHost";

export interface WorkloadOptions extends Pick<RunOptions, "onOutput"> {
  workload: Workload;
  perfPath?: string;
  durationSeconds?: number;
}

/** `action` is for messages: "count events". */
export async function getReady(
  host: Host,
  options: WorkloadOptions,
  action: string,
  task: Task,
): Promise<Facts> {
  task.report?.(`Checking ${host.name}`);
  const facts = await gatherFacts(host, perfCommand(host, options.perfPath), task.signal);
  const obstacle = perfObstacle(facts);
  if (obstacle) throw asError(host.name, obstacle, action);
  await buildAndCheck(host, facts, options, task);
  return facts;
}

export async function buildAndCheck(
  host: Host,
  facts: Facts,
  { workload, onOutput }: WorkloadOptions,
  task: Task,
): Promise<void> {
  if ("program" in workload && workload.upload) checkUpload(workload.program, facts);
  await build(host, workload, onOutput, task);
  if (host.alias === undefined) checkWorkload(workload);
}

export function settingOf(host: Host, facts: Facts, workload: Workload): Setting {
  return {
    host: host.alias ?? null,
    architecture: facts.architecture,
    cpu: [...new Set(facts.cores.map(({ name }) => name))].join(", ") || (facts.cpuModel ?? null),
    command: "pid" in workload ? [`(process ${workload.pid})`] : [workload.program, ...workload.args],
  };
}
