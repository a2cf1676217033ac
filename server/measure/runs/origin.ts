// What a new run was of, as its manifest tells it.

import { createHash } from "node:crypto";
import os from "node:os";
import type { Launch, Workload } from "../../api/measuring";
import type { RunLabels } from "../../api/runs";
import type { Manifest } from "./format";

/** Enough to notice a change, and too little to give away a secret. */
const ENVIRONMENT_HASH_LENGTH = 4;

export interface RunOrigin extends RunLabels {
  /** The SSH alias. With none, it ran on this machine. */
  host?: string;
  workload?: Workload;
  /** It was ended by a limit or by the user, and not by its work being done. */
  wasStopped?: boolean;
}

export type RunFacts = Omit<Manifest, "format" | "id" | "asmheat" | "project" | "bytes">;

export function factsOf({ host, workload, target, function: functionName, wasStopped }: RunOrigin): RunFacts {
  const facts = {
    time: new Date().toISOString(),
    host: host ?? os.hostname(),
    target,
    function: functionName,
  };
  if (!workload) return { ...facts, command: [] };
  if ("pid" in workload)
    return { ...facts, command: [`process ${workload.pid}`], launch: { environment: "", isTimed: true } };
  const { program, args, env, cwd } = workload;
  const launch = { environment: hashOf(env), cwd: cwd || undefined, isTimed: wasStopped === true };
  return { ...facts, command: [program, ...args], launch };
}

function hashOf(env: Launch["env"]): string {
  const variables = Object.entries(env).map((variable) => variable.join("="));
  if (variables.length === 0) return "";
  return createHash("sha256")
    .update(variables.sort().join("\0"))
    .digest("hex")
    .slice(0, ENVIRONMENT_HASH_LENGTH);
}
