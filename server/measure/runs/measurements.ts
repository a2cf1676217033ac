// The results of Count Events, Measure Calls, the caliper and timing in pairs, as they are kept with runs.

import { type Ab, AbSchema } from "../../api/ab";
import { type CaliperResult, CaliperResultSchema } from "../../api/caliper";
import { type CallsResult, CallsResultSchema } from "../../api/calls";
import { type StatResult, StatResultSchema } from "../../api/counters";
import type { ResultKind } from "../../api/results";
import { explain, UserError } from "../../base/errors";
import type { Problem } from "../../base/problem";
import type { RunOrigin } from "./origin";
import { Run } from "./run";
import type { RunStore } from "./store";

/** With an earlier run, or as a new one. A failure costs only the keeping, and is added to the result's problems. */
export async function keepResult(
  store: RunStore,
  home: Run | RunOrigin,
  kind: ResultKind,
  result: { problems: Problem[] },
): Promise<Run | undefined> {
  try {
    if (!(home instanceof Run)) return await store.addResults(home, { [kind]: result });
    home.attach(kind, result);
    return home;
  } catch (error) {
    result.problems.push({ code: "run-not-kept", message: `The result was not kept. ${explain(error)}` });
    return undefined;
  }
}

export function countersOf(run: Run): StatResult | undefined {
  return run.result("counters", StatResultSchema);
}

export function callsOf(run: Run): CallsResult | undefined {
  return run.result("calls", CallsResultSchema);
}

export function caliperOf(run: Run): CaliperResult | undefined {
  return run.result("caliper", CaliperResultSchema);
}

/** How the run's build compared with the one before it. A damaged result is as good as none, since it only adds to a title. */
export function pairsOf(run: Run): Ab | undefined {
  try {
    return run.result("pairs", AbSchema);
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}
