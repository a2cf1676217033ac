// What a unit says of the run of the compiler that made it.

import path from "node:path";
import { Attribute } from "./constants";
import type { Unit } from "./unit";

/** Its paths are as the compiler saw them. */
export interface Compilation {
  /** The compiler and its version. gcc adds most of its flags, but no `-D` or `-I`. */
  producer: string;
  /** The file that it was given, or the root of a crate. */
  file: string;
  /** The same as it stood on the command line. */
  givenName: string;
  /** That file, and the headers that it used. */
  files: string[];
}

/** `full` is the split unit, where `unit` is only a skeleton. */
export function compilationOf(unit: Unit, full: Unit, files: string[]): Compilation {
  const textOf = (attribute: number): string =>
    full.string(full.root().get(attribute)) ?? unit.string(unit.root().get(attribute)) ?? "";
  // rustc adds the name of the codegen unit.
  const name = textOf(Attribute.name).replace(/\/@\/.*/, "");
  return {
    producer: textOf(Attribute.producer),
    file: path.posix.resolve("/", textOf(Attribute.compilationDirectory), name),
    givenName: name,
    files,
  };
}
