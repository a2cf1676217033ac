// Finds the functions in a source file, with no compiler and no other extension.
//
// Only their bounds must be right: debug info ties lines to code, and the name is needed only where there is
// none. So this matches braces and does not parse, which also carries it through macros that defeat a grammar.

import path from "node:path";
import type { SourceFunction } from "../../../api/source";
import { assemblyFunctions } from "./assembly";
import { bracedFunctions, type Language } from "./braces";
import { cFamily } from "./cFamily";
import { d } from "./d";
import { fortranFunctions } from "./fortran";
import { go } from "./go";
import { javaAndCSharp } from "./javaAndCSharp";
import { rust } from "./rust";
import { swift } from "./swift";
import { zig } from "./zig";

const ASSEMBLY_EXTENSIONS = [".s", ".sx", ".asm", ".nasm"];
const FIXED_FORM_EXTENSIONS = [".f", ".for"];
const FORTRAN_EXTENSIONS = [...FIXED_FORM_EXTENSIONS, ".f90", ".f95", ".f03", ".f08"];
const LANGUAGES: Partial<Record<string, Language>> = {
  ".rs": rust,
  ".go": go,
  ".zig": zig,
  ".d": d,
  ".swift": swift,
  ".java": javaAndCSharp,
  ".cs": javaAndCSharp,
};

export function findFunctions(fileName: string, text: string): SourceFunction[] {
  const extension = path.extname(fileName).toLowerCase();
  const lines = text.replace(/\r\n?/g, "\n");
  if (ASSEMBLY_EXTENSIONS.includes(extension)) return assemblyFunctions(lines, path.basename(fileName));
  if (FORTRAN_EXTENSIONS.includes(extension))
    return fortranFunctions(lines, FIXED_FORM_EXTENSIONS.includes(extension));
  return bracedFunctions(lines, LANGUAGES[extension] ?? cFamily);
}

export function spansLine({ firstLine, lastLine }: SourceFunction, line: number): boolean {
  return firstLine <= line && line <= lastLine;
}

/** The function that each line, counted from 1, is in. */
export function functionsByLine(functions: SourceFunction[]): Map<number, SourceFunction> {
  const owners = new Map<number, SourceFunction>();
  for (const source of functions) {
    for (let line = source.firstLine; line <= source.lastLine; line++) owners.set(line, source);
  }
  return owners;
}
