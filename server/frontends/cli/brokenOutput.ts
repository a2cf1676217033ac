// Ends a command whose results can no longer be written.

import fs from "node:fs";
import { causeOf } from "../../base/errors";

/** Set while the exit must wait. It gets the status that the output's failure asks for. */
let held: { status?: number } | undefined;

export function exitOnBrokenOutput(): void {
  process.stdout.on("error", fail);
  // A note that cannot be written is no reason to give up the work.
  process.stderr.on("error", () => undefined);
  if (fs.fstatSync(process.stdout.fd).isFile()) process.stdout._write = writeAllToFile;
}

/** For work that goes on after a result is printed, and must not be lost. Call what it returns once that is done. */
export function holdExit(): () => void {
  const hold: typeof held = (held = {});
  return () => {
    held = undefined;
    if (hold.status !== undefined) process.exit(hold.status);
  };
}

/** Node.js makes one attempt to write to a file, and takes a short count for success. */
function writeAllToFile(chunk: Buffer, _encoding: unknown, done: () => void): void {
  try {
    fs.writeFileSync(process.stdout.fd, chunk);
  } catch (error) {
    fail(error as NodeJS.ErrnoException);
  }
  done();
}

/** A reader such as `head` may close the pipe early, and that is no failure. */
function fail(error: NodeJS.ErrnoException): void {
  const status = Number(error.code !== "EPIPE");
  if (status !== 0 && held?.status === undefined)
    console.error(
      `error: The output is cut short: ${causeOf(error)}. Make room for it, or send it elsewhere.`,
    );
  if (held) held.status = status;
  else process.exit(status);
}
