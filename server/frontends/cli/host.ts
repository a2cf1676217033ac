// What the commands that reach a host share: their options, ssh's questions, and Ctrl-C.

import { createInterface } from "node:readline/promises";
import { Writable } from "node:stream";
import type { Question } from "../../api/measuring";
import type { Task } from "../../base/task";
import { printable, splitLines } from "../../base/text";
import { Measurer } from "../../engine/measurer";
import { flag, option } from "./command";
import { type ProgressLine, stoppably } from "./console";
import { text } from "./parsers";

export const HOST_OPTIONS = {
  host: option("--host <ALIAS>", "A host to reach with ssh, in place of this machine", text),
  sshConfig: option("--ssh-config <FILE>", "The SSH config to use", text),
  sudo: flag("--sudo", 'Run perf, and so the program, as root, with "sudo -n"'),
};

export function withMeasurer<T>(
  work: (measurer: Measurer, task: Task, progress: ProgressLine) => Promise<T>,
): Promise<T> {
  return stoppably((task, progress) => {
    const ask = (question: Question): Promise<string | undefined> => {
      progress.clear();
      return askOnTerminal(question, task.signal);
    };
    return work(new Measurer(process.stdin.isTTY ? ask : undefined), task, progress);
  });
}

async function askOnTerminal(
  { text, isSecret }: Question,
  signal?: AbortSignal,
): Promise<string | undefined> {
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
