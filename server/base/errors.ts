import { getSystemErrorMap } from "node:util";
import type { Remedy } from "./remedy";

/** A failure the user can act on. The message names the cause and the fix, and is shown as it is. */
export class UserError extends Error {
  constructor(
    message: string,
    readonly remedy?: Remedy,
  ) {
    super(message);
  }
}

/** Bytes that break their format's rules. Parsers throw it; their callers turn it into a named problem. */
export class DamageError extends Error {}

/** Runs a parser, and gives `recover`'s answer in its place if the data turns out to be damaged. */
export function unlessDamaged<T>(parse: () => T, recover: (cause: string) => T): T {
  try {
    return parse();
  } catch (error) {
    if (error instanceof DamageError) return recover(error.message);
    throw error;
  }
}

/** For a part whose refusal must not cost the whole: it is given as a value. */
export async function orRefusal<T>(make: () => T | Promise<T>): Promise<T | UserError> {
  try {
    return await make();
  } catch (error) {
    if (error instanceof UserError) return error;
    throw error;
  }
}

export async function unlessRefused<T>(make: () => T | Promise<T>): Promise<T | undefined> {
  const made = await orRefusal(make);
  return made instanceof UserError ? undefined : made;
}

export function isSystemError(error: unknown): error is NodeJS.ErrnoException & { errno: number } {
  return error instanceof Error && "errno" in error && "syscall" in error;
}

/** An error as a phrase to quote in a message, such as "permission denied". */
export function causeOf(error: unknown): string {
  if (isSystemError(error)) return getSystemErrorMap().get(error.errno)?.[1] ?? error.message;
  return error instanceof Error ? error.message : String(error);
}

/** What to tell the user about any error that reaches a front end. */
export function explain(error: unknown): string {
  if (error instanceof UserError) return error.message;
  if (isSystemError(error)) return `Cannot ${error.syscall} ${error.path ?? "a file"}: ${causeOf(error)}.`;
  return `Internal error, please report it: ${causeOf(error)}`;
}
