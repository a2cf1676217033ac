import fs from "node:fs";
import path from "node:path";
import { isSystemError, UserError } from "../../base/errors";
import { PartialFile, PRIVATE } from "../../base/wholeFile";
import type { Exit } from "./process";

/**
 * A recording that is made and read under a private name, where another run with the same output cannot replace it.
 * If it is never accepted, an earlier recording stays where it was. Otherwise that moves to `.old`, as with perf.
 */
export class NewRecording {
  private readonly file: PartialFile;
  private isAccepted = false;

  constructor(readonly output: string) {
    this.file = new PartialFile(output, PRIVATE, path.dirname(output));
  }

  get path(): string {
    return this.file.path;
  }

  /** From now on it is put in place whatever happens, even if the user gives up on the rest. */
  accept(): void {
    if (!this.isAccepted) process.prependListener("exit", this.close);
    this.isAccepted = true;
  }

  readonly close = (): void => {
    process.off("exit", this.close);
    try {
      if (!this.isAccepted) return;
      this.file.flush();
      moveAside(this.output);
      this.file.commit(this.output);
    } finally {
      this.file.discard();
    }
  };
}

/** For a perf that left no finished file. `place` is where it was writing. */
export function writeFailure({ signal, errors }: Exit, place: string): UserError | undefined {
  const isTooLarge = signal === "SIGXFSZ" || /failed to write perf data.*File too large/.test(errors);
  if (!isTooLarge && !/failed to write perf data/.test(errors)) return undefined;
  const why = isTooLarge
    ? "it passed the limit on the size of a file. Raise that limit (ulimit -f), or stop below it with --max-size."
    : "the disk is full or failing. Make room there.";
  return new UserError(
    `perf could not write the recording to ${place}: ${why} No earlier recording was touched.`,
  );
}

function moveAside(file: string): void {
  try {
    fs.renameSync(file, `${file}.old`);
  } catch (error) {
    if (!isSystemError(error) || error.code !== "ENOENT") throw error;
  }
}
