// A profile, a kept run, or the JSON of `stat`, `calls` or `caliper`, as one run of a comparison.

import * as v from "valibot";
import { runOf } from "../../measure/runs/openProfile";
import type { Run } from "../../measure/runs/run";
import type { OpenProfile } from "../open/openProfile";
import { cutOfRecording, cutOfResult } from "./completeness";
import { type Result, resultSchemas } from "./results";
import type { ComparedRun, MeasuredRun } from "./sides";

/** How a result names the running process that it watched. */
const WATCHED = /^\(process \d+\)$/;

export function comparedRun(open: OpenProfile, label = open.profile.title): ComparedRun {
  const { profile } = open;
  const { outcome } = profile;
  const run = runOf(profile);
  const recorded = { outcome, cut: cutOfRecording(label, profile) };
  if (!run) return { profile, open, label, recorded };
  const { launch, project } = run.manifest;
  return {
    ...resultsOf(run, label),
    profile,
    open,
    recorded,
    launch: launch && { ...launch, cwd: launch.cwd ?? project },
  };
}

export function resultsOf(run: Run, label: string): MeasuredRun {
  // With a recording, the manifest tells of that, and the results were added later.
  const isTimed = !run.hasRecording && run.manifest.launch?.isTimed === true;
  const counted = run.result("counters", resultSchemas().counters);
  const called = run.result("calls", resultSchemas().calls);
  const marked = run.result("caliper", resultSchemas().caliper);
  return {
    label,
    marked: marked && withOrigin(marked, label, false),
    counted: counted && withOrigin(counted, label, isTimed),
    called: called && withOrigin(called, label, isTimed),
  };
}

/** Undefined if the text is no result. */
export function resultsInJson(text: string, label: string): MeasuredRun | undefined {
  const { counters, calls, caliper } = resultSchemas();
  const { success, output } = v.safeParse(
    v.pipe(v.string(), v.parseJson(), v.union([counters, calls, caliper])),
    text,
  );
  if (!success) return undefined;
  if ("regions" in output) return { label, marked: withOrigin(output, label, false) };
  return "counters" in output
    ? { label, counted: withOrigin(output, label, false) }
    : { label, called: withOrigin(output, label, false) };
}

function withOrigin<T extends Pick<Result, "command" | "problems" | "stoppedEarly">>(
  result: T,
  label: string,
  hadDuration: boolean,
): T & Pick<Result, "label" | "cut"> {
  const { command = [], problems = [], stoppedEarly = hadDuration } = result;
  const isTimed = stoppedEarly || WATCHED.test(command.at(0) ?? "");
  return { ...result, label, cut: cutOfResult(label, problems, isTimed) };
}
