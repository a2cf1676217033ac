// CPython, as a large real program with an interpreter loop of over 10,000 instructions.

import path from "node:path";
import { PROGRAMS } from "./files";
import { run } from "./tools";

export const INTERPRETER_LOOP = "_PyEval_EvalFrameDefault";

/** The real interpreter, not a version manager's script in front of it. */
export function pythonCommand(rounds = 1) {
  const executable = run("python3", ["-c", "import sys; print(sys.executable)"]).trim();
  return [executable, path.join(PROGRAMS, "busy.py"), String(rounds)];
}
