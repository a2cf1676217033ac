// Our end of a supervised command: starts it, keeps up the heartbeat, and passes on its output.

import { randomBytes } from "node:crypto";
import { StringDecoder } from "node:string_decoder";
import { UserError } from "../../../base/errors";
import type { Exit } from "../process";
import type { Host } from "./host";
import { exitOf } from "./notes";
import type { Script } from "./script";
import { type JobScript, supervisor } from "./supervisor";

export interface Job extends JobScript {
  /** Runs once the folder exists, and before the script. */
  prepare?: (folder: string) => Promise<void>;
  /** Hears each `report NAME VALUE` of the script. */
  onReport?: (name: string, value: string) => void;
  /** Hears, twice a second, how large the recording has grown. */
  onSize?: (bytes: number) => void;
  onOutput?: (text: string, stream: "stdout" | "stderr") => void;
  stop?: AbortSignal;
}

export interface JobResult extends Exit {
  folder: string;
  /** What the job's script reported with `report problem …`, if it did. */
  problem?: string;
}

const HEARTBEAT_MS = 500;

export async function supervise(host: Host, job: Job): Promise<JobResult> {
  const script = host.start(supervisor(randomBytes(8).toString("hex"), job));
  script.onErrors = (text) => job.onOutput?.(text, "stderr");
  const heartbeat = setInterval(() => script.stdin.write("beat\n"), HEARTBEAT_MS);
  // Until the command has started there is nothing to keep, so stopping then just hangs up.
  const hangUp = new AbortController();
  let isRunning = false;
  const stop = (): void => void (isRunning ? script.stdin.write("stop\n") : hangUp.abort(job.stop?.reason));
  const begin = async (folder: string): Promise<void> => {
    await job.prepare?.(folder);
    isRunning = true;
    script.stdin.write("go\n");
  };
  if (job.stop?.aborted) stop();
  job.stop?.addEventListener("abort", stop);
  try {
    const reports = await follow(script, job, hangUp, begin);
    const folder = reports.get("folder")?.at(-1);
    if (folder === undefined) {
      throw new UserError(
        `Cannot make a temporary folder on ${host.name}: ${script.errors.trim()}. Make room there, or set TMPDIR.`,
      );
    }
    const exit = exitOf(reports.get("note") ?? [], script.status);
    return {
      ...exit,
      errors: script.errors,
      wasStopped: exit.wasStopped || job.stop?.aborted === true,
      folder,
      problem: reports.get("problem")?.at(-1),
    };
  } finally {
    clearInterval(heartbeat);
    job.stop?.removeEventListener("abort", stop);
  }
}

/** Passes on what the script says, and returns the values of the reports that tell how it went. */
async function follow(
  script: Script,
  job: Job,
  hangUp: AbortController,
  begin: (folder: string) => Promise<void>,
): Promise<Map<string, string[]>> {
  const reports = new Map<string, string[]>(["folder", "problem", "note"].map((name) => [name, []]));
  const decoder = new StringDecoder();
  for await (const event of script.events(hangUp.signal)) {
    if (Buffer.isBuffer(event)) {
      job.onOutput?.(decoder.write(event), "stdout");
      continue;
    }
    reports.get(event.name)?.push(event.value);
    job.onReport?.(event.name, event.value);
    if (event.name === "size") job.onSize?.(Number(event.value));
    if (event.name === "folder") begin(event.value).catch((error) => hangUp.abort(error));
  }
  return reports;
}
