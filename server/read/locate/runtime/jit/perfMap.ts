// A perf map: a line of "START SIZE name" for each generated function, with the numbers in hexadecimal.

import { countOf } from "../../../../base/text";
import type { Routine } from "../../../binary/symbols";
import { generatedRoutine, MAX_FUNCTIONS, MAX_NAME_BYTES, numberVersions } from "./routines";

export const MAX_MAP_BYTES = 2 ** 28;

const NEWLINE = 0x0a;
const BOUNDS = /^(?:0x)?([0-9a-f]{1,16})[ \t]+(?:0x)?([0-9a-f]{1,16})[ \t]/i;

/** The functions in the order that they were written. */
export function readPerfMap(bytes: Buffer): { routines: Routine[]; damage?: string } {
  const routines: Routine[] = [];
  let unreadable = 0;
  // A last line with no end may be one that the process was still writing, but its bounds are whole if it has a name.
  for (let start = 0, end = 0; start < bytes.length; start = end + 1) {
    if (routines.length + unreadable === MAX_FUNCTIONS)
      return { routines, damage: `it has over ${countOf(MAX_FUNCTIONS, "line")}` };
    end = bytes.indexOf(NEWLINE, start);
    if (end < 0) end = bytes.length;
    const line = bytes.toString("utf8", start, Math.min(end, start + MAX_NAME_BYTES));
    const bounds = BOUNDS.exec(line);
    if (!bounds) {
      unreadable++;
      continue;
    }
    const name = line.slice(bounds[0].length).trim();
    const routine = generatedRoutine(name, parseInt(bounds[1], 16), parseInt(bounds[2], 16));
    if (routine) routines.push(routine);
  }
  numberVersions(routines);
  // V8 prints regular expressions as they are, line breaks and all, so a few odd lines are no sign of damage.
  const isDamaged = unreadable > routines.length;
  return {
    routines,
    damage: isDamaged ? "most of its lines are not an address, a size and a name" : undefined,
  };
}
