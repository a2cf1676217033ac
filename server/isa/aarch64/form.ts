// The terms that the tables of mnemonics are written in.

import type { Operation, Register } from "../effects";
import { expand } from "../mnemonics";

/** What an instruction does with its leading register operands. It reads all the others. */
export type Role =
  | "write"
  | "update" // Reads it too, as an accumulator does.
  | "merge" // Writes a part, and keeps the rest.
  | "read";

export interface Form {
  /** On general registers. `operationOf` adjusts it for vectors and predicates. */
  operation: Operation;
  role: Role;
  /** Registers that its text does not name. */
  reads?: Register[];
  writes?: Register[];
  memory?: MemoryForm;
}

export interface MemoryForm {
  loads: boolean;
  stores: boolean;
  /** Which of the registers before the address take the role. The default is all but a predicate that governs. */
  results?: "first" | "firstHalf" | "last";
  /** The bytes moved for each data register, if not its whole width. "lane" is one element, and "open" is not fixed. */
  bytes?: number | "lane" | "open";
  isOrdered?: boolean;
}

/** A form, and the mnemonics that have it. */
export type TableEntry = [form: Form, mnemonics: string];

export const FLAGS = ["nzcv"];
/** SVE's record of the lanes that a first-faulting load could read. */
export const FAULTS = ["ffr"];

export function indexForms(entries: TableEntry[]): Map<string, Form> {
  return new Map(entries.flatMap(([form, mnemonics]) => expand(mnemonics).map((name) => [name, form])));
}
