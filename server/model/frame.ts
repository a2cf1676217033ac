/** Where an instruction came from. Inlined code has one frame for each level of inlining. */
export interface Frame {
  /** The path as the compiler saw it. */
  file: string;
  /** From 1. Line 0 is code that the compiler could not tie to one line. */
  line: number;
  /** The function's name, mangled where the language mangles. */
  symbol: string;
}
