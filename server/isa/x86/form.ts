// How the tables beside this file describe an instruction.

import type { Access, Operation, Register } from "../effects";

/** What happens to the first operand. The others are read. */
export type Role =
  | "read"
  | "write"
  | "update" // Read and written.
  | "merge" // Written in part.
  | "mergeSecond" // Written, in part from the second.
  | "writeTwo" // It and the second are both written.
  | "exchange" // It and the second are both read and written.
  | "ignore"; // No operand is touched.

export interface Form {
  operation: Operation;
  first: Role;
  /** Registers and flags that the text does not name. */
  reads?: Register[];
  writes?: Register[];
  /** The registers among `writes` that it writes in part. */
  merges?: Register[];
  /** Memory that the text does not name. */
  access?: Access;
  /** It only copies, so with a memory operand it is a load or a store. */
  copies?: boolean;
  /** The result is the same whatever the sources hold, if they are one register, and cores know it. */
  isIdiom?: boolean;
  /** It takes the address of its memory operand, and not the contents. */
  addressOnly?: boolean;
  /** How much memory it touches is not fixed. */
  isUnsized?: boolean;
  /** The size of its memory operand, where capstone prints a wrong one. */
  bytes?: number;
  /** Its mask chooses between the sources, so no lane of the destination is kept. */
  blends?: boolean;
  laneBits?: number;
}

/** Some mnemonics, and what they have in common. */
export type TableEntry = [mnemonics: string, form: Form];

export const FLAGS = ["cf", "of", "zf"];

export function entry(
  mnemonics: string,
  operation: Operation,
  first: Role,
  rest: Partial<Form> = {},
): TableEntry {
  return [mnemonics, { operation, first, ...rest }];
}
