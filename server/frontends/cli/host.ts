// What the commands that reach a host share: their options, ssh's questions, and Ctrl-C.

import { createInterface } from "node:readline/promises";
import { Writable } from "node:stream";
import type { Question } from "../../api/measuring";
import { UserError } from "../../base/errors";
import type { Task } from "../../base/task";
import { printable, splitLines } from "../../base/text";
import type { Host } from "../../measure/capture/host/host";
import { Hosts } from "../../measure/capture/hosts";
import { ProgressLine } from "./console";

export const HOST_OPTIONS = {
  host: { type: "string" },
  "ssh-config": { type: "string" },
  sudo: { type: "boolean" },
} as const;

export const HOST_HELP = `  --host ALIAS         A host to reach with ssh, in place of this machine
  --ssh-config FILE    The SSH config to use
  --sudo               Run perf, and so the program, as root, with "sudo -n"`;

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** The first Ctrl-C raises the task's signal. A second one gives up at once. */
export async function onHost<T>(
  values: { host?: string; "ssh-config"?: string; sudo?: boolean },
  work: (host: Host, task: Task, progress: ProgressLine) => Promise<T>,
): Promise<T> {
  const progress = new ProgressLine();
  const stop = new AbortController();
  const interrupt = (): void =>
    stop.signal.aborted ? process.exit(1) : stop.abort(new UserError("Stopped."));
  const ask = (question: Question): Promise<string | undefined> => {
    progress.clear();
    return askOnTerminal(question, stop.signal);
  };
  for (const signal of STOP_SIGNALS) process.on(signal, interrupt);
  try {
    const task = { signal: stop.signal, report: progress.report };
    const hosts = new Hosts(process.stdin.isTTY ? ask : undefined);
    const host = await hosts.open(
      { host: values.host, sshConfig: values["ssh-config"], sudo: values.sudo },
      task,
    );
    return await work(host, task, progress);
  } finally {
    for (const signal of STOP_SIGNALS) process.off(signal, interrupt);
    progress.clear();
  }
}

async function askOnTerminal({ text, isSecret }: Question, signal: AbortSignal): Promise<string | undefined> {
  const nowhere = new Writable({ write: (_chunk, _encoding, done) => done() });
  // For a secret, the line editor takes over the terminal, and echoes into nothing.
  const reader = createInterface({ input: process.stdin, output: nowhere, terminal: isSecret, signal });
  process.stderr.write(splitLines(text).map(printable).join("\n"));
  try {
    const closed = new Promise<undefined>((resolve) => reader.once("close", () => resolve(undefined)));
    return await Promise.race([reader.question(""), closed]);
  } finally {
    reader.close();
    if (isSecret) process.stderr.write("\n");
  }
}
