// The JSON of `timeline`.

import type { TimelineJson } from "../../api/json/timeline";
import type { Timeline, Waiting } from "../../api/timeline";
import type { Problem } from "../../base/problem";

export function timelineJson(
  { seconds, functions, lanes }: Timeline,
  { waits }: Waiting,
  problems: Problem[],
): TimelineJson {
  return {
    seconds,
    functions: functions.map(({ name, module }) => ({ name, module: module.name })),
    lanes: lanes.map(({ thread = null, costs, asleep = null }) => ({ thread, costs, asleep })),
    waits: waits.map(({ routine = null, function: host, source, ...rest }) => ({
      ...rest,
      routine,
      function: host?.name ?? null,
      source: source ? { file: source.file, line: source.line } : null,
    })),
    problems,
  };
}
