// What perf maps and jitdumps share: limits, and how a generated function is named.

import type { ElfAddress } from "../../../../base/address";
import { bareNameOf } from "../../../binary/names";
import type { Routine } from "../../../binary/symbols";

/** A JVM that has run for days has some hundred thousand. */
export const MAX_FUNCTIONS = 2 ** 20;
export const MAX_NAME_BYTES = 4096;

/** Undefined for bounds that no function can have. */
export function generatedRoutine(name: string, start: number, size: number): Routine | undefined {
  const end = start + size;
  if (!(start > 0 && size > 0 && Number.isSafeInteger(end))) return undefined;
  const bareName = bareNameOf(name);
  const symbols = bareName ? [{ name }, { name: bareName }] : [{ name: name || "(unnamed)" }];
  return { start: start as ElfAddress, end: end as ElfAddress, symbols };
}
