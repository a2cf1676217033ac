// One piece of code can have several names: its author's aliases, and functions that the compiler or linker folded
// into one because their code was identical. The name that is shown may then be of a function that never ran.

import type { Problem } from "../base/problem";
import { listSome } from "../base/text";
import { demangle } from "../read/binary/demangle";
import { nameParts } from "../read/binary/names";
import { isSystemPath } from "../read/perf/modules";
import type { ProfiledFunction, ProfiledModule } from "./module";

/** This is a share of a module's samples. */
const NOTABLE_SHARE = 0.05;

/** For the hot functions of the user's own code. The system's libraries have aliases everywhere, and fold nothing. */
export function sharedCodeProblems(module: ProfiledModule, functions: ProfiledFunction[]): Problem[] {
  if (module.recorded.kind !== "file" || isSystemPath(module.recorded.path)) return [];
  const hot = functions.filter(({ cost }) => cost.sampleCount >= NOTABLE_SHARE * module.cost.sampleCount);
  return hot.flatMap((subject) => sharedCodeProblem(subject) ?? []);
}

/** `asked` is the name that led to it. Undefined if all its names are spellings of one. */
export function sharedCodeProblem({ routine, label }: ProfiledFunction, asked = label): Problem | undefined {
  if (routine?.managed) return undefined;
  const names = routine?.symbols.map(({ name }) => demangle(name)) ?? [];
  const others = [...new Set([asked, ...names])].filter((name) => stemOf(name) !== stemOf(label));
  if (others.length === 0) return undefined;
  const message =
    `${label} shares its code with ${listSome(others)}: they are aliases, or identical functions that were folded into one. ` +
    "Its figures are those of all of them together, and its source lines are those of any one.";
  return { code: "shared-code", message };
}

/** glibc calls `malloc` `__libc_malloc` and `__GI___libc_malloc` too. */
function stemOf(name: string): string {
  return nameParts(name.replace(/\.(ifunc|resolver)$/, ""))
    .join("::")
    .replace(/^(_+(GI|libc)_)*_*/, "");
}
