// A replay is one more run of the compiler on one file, crate or package, with its remarks turned on. All that it writes goes
// to a temporary folder.

import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import type { Task } from "../../base/task";
import { printedBy } from "../capture/tools";

export interface Replay {
  /** Where it runs, and so what the paths in its output start from. */
  directory: string;
  /** The compiler and its arguments. A C compiler writes its object file to `output`. */
  command: (output: string) => string[];
  env?: Record<string, string>;
  /** Its flags are not from the project's build, so it counts only if it makes the very same code. */
  isGuess?: boolean;
}

/** `use` gets all that the compiler printed, and its output while that still exists. */
export async function replayed<T>(
  { directory, command, env }: Replay,
  task: Task,
  use: (text: string, output: string) => T,
): Promise<T> {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "asmheat-remarks-"));
  try {
    const output = path.join(folder, "output");
    return use(await printedBy(command(output), directory, task, { env }), output);
  } finally {
    fs.rmSync(folder, { recursive: true, force: true });
  }
}
