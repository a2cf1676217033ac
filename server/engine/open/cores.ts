import { UserError } from "../../base/errors";
import { coreNamed } from "../../isa/cores/choose";
import type { Architecture } from "../../isa/instruction";

const ARCHITECTURES: Architecture[] = ["aarch64", "x86-64"];

/** Throws a `UserError` unless some architecture has a core of this name. */
export function requireKnownCore(name: string): void {
  const refusals = ARCHITECTURES.flatMap((architecture) => {
    try {
      coreNamed(architecture, name);
      return [];
    } catch (error) {
      if (error instanceof UserError) return [error.message];
      throw error;
    }
  });
  if (refusals.length === ARCHITECTURES.length)
    throw new UserError(`${refusals[0]} For x86-64 code, give "generic".`);
}
