// What perf maps and jitdumps share: limits, and how a generated function is named.

import type { ElfAddress } from "../../../../base/address";
import { managedNameOf } from "../../../binary/managedNames";
import { bareNameOf } from "../../../binary/names";
import type { Routine } from "../../../binary/symbols";

/** A JVM that has run for days has some hundred thousand. */
export const MAX_FUNCTIONS = 2 ** 20;
export const MAX_NAME_BYTES = 4096;

/** Undefined for bounds that no function can have. */
export function generatedRoutine(name: string, start: number, size: number): Routine | undefined {
  const end = start + size;
  if (!(start > 0 && size > 0 && Number.isSafeInteger(end))) return undefined;
  const bounds = { start: start as ElfAddress, end: end as ElfAddress };
  const bareName = bareNameOf(name);
  const managed = bareName ? undefined : managedNameOf(name);
  if (managed) return { ...bounds, managed, symbols: [{ name: managed.name }, { name }] };
  return { ...bounds, symbols: bareName ? [{ name }, { name: bareName }] : [{ name: name || "(unnamed)" }] };
}

/** A runtime may compile a method several times at one tier, as for each of its loops. The later ones get numbers. */
export function numberVersions(routines: Iterable<Routine>): void {
  const counts = new Map<string, number>();
  for (const { managed, symbols } of routines) {
    const { name } = symbols[0];
    if (!managed || !name.endsWith("]")) continue;
    const count = (counts.get(name) ?? 0) + 1;
    counts.set(name, count);
    if (count > 1) symbols[0] = { name: `${name.slice(0, -1)} #${count}]` };
  }
}
