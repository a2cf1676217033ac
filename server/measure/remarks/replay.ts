// A replay is one more run of the compiler on one file, crate or package, with its remarks turned on. All that it writes goes
// to a temporary folder.

import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { causeOf, UserError } from "../../base/errors";
import type { Task } from "../../base/task";
import { printable } from "../../base/text";
import { run } from "../capture/process";

export interface Replay {
  /** Where it runs, and so what the paths in its output start from. */
  directory: string;
  /** The compiler and its arguments. A C compiler writes its object file to `output`. */
  command: (output: string) => string[];
  env?: Record<string, string>;
  /** Its flags are not from the project's build, so it counts only if it makes the very same code. */
  isGuess?: boolean;
}

/** The remarks on a large C++ file are a few megabytes. */
const MAX_OUTPUT_LENGTH = 2 ** 28;

/** `use` gets all that the compiler printed, and its output while that still exists. */
export async function replayed<T>(
  { directory, command, env }: Replay,
  task: Task,
  use: (text: string, output: string) => T,
): Promise<T> {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "asmheat-remarks-"));
  try {
    const output = path.join(folder, "output");
    return use(await printedBy(command(output), directory, task, env), output);
  } finally {
    fs.rmSync(folder, { recursive: true, force: true });
  }
}

/** Throws a `UserError` if the tool cannot be started, or fails. With `stream`, only that one is kept. */
export async function printedBy(
  [tool, ...args]: string[],
  cwd: string,
  task: Task,
  env: Record<string, string> = {},
  stream?: "stdout",
): Promise<string> {
  const name = path.basename(tool);
  task.report?.(`Running ${printable(name)}`);
  let text = "";
  const onOutput = (more: string, from: string): void => {
    if (from === (stream ?? from) && text.length < MAX_OUTPUT_LENGTH) text += more;
  };
  const options = { cwd, env: { ...env, LC_ALL: "C" }, onOutput, stop: task.signal };
  const exit = await run(tool, args, "", options).catch((error: unknown) => {
    throw new UserError(
      `${name} cannot be run in ${cwd}: ${causeOf(error)}. Install it, or put it on the PATH.`,
    );
  });
  task.signal?.throwIfAborted();
  if (exit.code === 0) return text;
  const said = /^.*\berror\b.*$/m.exec(text)?.[0] ?? exit.errors.trim().split("\n").at(-1);
  throw new UserError(`${name} failed in ${cwd}: ${said?.trim().replace(/\.?$/, ".")}`);
}
