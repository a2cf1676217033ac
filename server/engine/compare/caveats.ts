// The ways in which two sides may not be comparable.

import { both } from "../../api/comparison";
import type { Problem } from "../../base/problem";
import { withoutSecrets } from "../../base/secrets";
import { truncate } from "../../base/text";
import { runOf } from "../../measure/runs/openProfile";
import { isUndercount } from "./completeness";
import { architectureOf, describeMachine, differ, machineGap } from "./machines";
import { type Measure, TIME } from "./measure";
import { isUserOnly, type Result } from "./results";
import { argumentsOf, isSameProgram } from "./sameness";
import { type ComparedRun, shownProfiles, type Sides } from "./sides";

const UNNAMED = ["binary-missing", "binary-changed"];
const DIFFERENT_COMMANDS = "The commands differ, so the runs may have done different work";
const MAX_COMMAND_LENGTH = 120;
/** With fewer, sampling error alone hides a change of 30%. */
const FEW_SAMPLES = 300;

export function caveatsOf(sides: Sides, measure: Measure): Problem[] {
  const runs = both(sides).flat();
  return [
    ...runs.flatMap(({ label, profile }) => runCaveats(label, profile.problems)),
    ...commandCaveats(runs),
    ...machineCaveats(sides, measure),
    ...measureCaveats(measure),
    ...both(sides).flatMap(repeatCaveats),
  ];
}

/** What makes a comparison doubtful, for results of one kind, from `stat` or from `calls`. */
export function caveatsOfResults(runs: Result[]): Problem[] {
  const problems: Problem[] = [];
  if (differ(runs.map(({ command }) => command && JSON.stringify(withoutSecrets(command).slice(1)))))
    problems.push({ code: "different-commands", message: `${DIFFERENT_COMMANDS}.` });
  if (differ(runs.map(({ architecture }) => architecture))) {
    const message = "The runs are from different architectures, so hardware events are not compared.";
    problems.push({ code: "different-architectures", message });
  } else if (differ(runs.map(({ cpu }) => cpu ?? undefined))) {
    const message =
      "The runs are from different CPUs. Each kind counts events in its own way, so more may not be slower.";
    problems.push({ code: "different-cpus", message });
  }
  if (differ(runs.map(({ problems }) => problems && String(isUserOnly({ problems }))))) {
    const message =
      "Some runs counted only user space, and others the kernel too. Count all with sudo, or none.";
    problems.push({ code: "different-scopes", message });
  }
  return problems;
}

export function commandOf({ profile }: ComparedRun): string | undefined {
  const { command: recorded, isAttached } = profile.recording.setup ?? {};
  // perf knows an uploaded program only by its temporary path.
  const kept = runOf(profile)?.manifest.command;
  const command = kept?.length ? kept : recorded;
  return isAttached
    ? "attached to what was running"
    : command && truncate(withoutSecrets(command).join(" "), MAX_COMMAND_LENGTH);
}

function runCaveats(label: string, problems: Problem[]): Problem[] {
  return problems.flatMap(({ code, message }) => {
    if (isUndercount(code)) return { code, message: `The costs of ${label} are too low. ${message}` };
    if (code === "stdin-empty") return { code, message: `${label} had no input. ${message}` };
    if (UNNAMED.includes(code))
      return { code, message: `Some functions of ${label} cannot be named, and so not paired. ${message}` };
    return [];
  });
}

function commandCaveats(runs: ComparedRun[]): Problem[] {
  const problems: Problem[] = [];
  const known = runs.filter((run) => argumentsOf(run) !== undefined);
  const other = known.find((run) => argumentsOf(run) !== argumentsOf(known[0]));
  if (other) {
    const message = `${DIFFERENT_COMMANDS}: "${commandOf(known[0])}" and "${commandOf(other)}".`;
    problems.push({ code: "different-commands", message });
  }
  if (differ(runs.map(({ launch }) => launch?.environment))) {
    const message =
      "The runs were given different environment variables, so they may have done different work.";
    problems.push({ code: "different-environments", message });
  }
  return problems;
}

function machineCaveats(sides: Sides, { name }: Measure): Problem[] {
  const gap = machineGap(sides);
  if (!gap) return [];
  const { before, after } = shownProfiles(sides);
  const unlike =
    name === TIME ? "" : ` Each kind of CPU counts ${name} in its own way, so more may not be slower.`;
  if (gap === "cpu") {
    const message = `The runs are from different CPUs: ${describeMachine(before)}; and ${describeMachine(after)}.${unlike}`;
    return [{ code: "different-cpus", message }];
  }
  const only =
    name === TIME ? " They are compared in CPU time: cycles and other hardware events are not alike." : "";
  const message = `The runs are from different architectures, ${architectureOf(before)} and ${architectureOf(after)}.${only}${unlike}`;
  return [{ code: "different-architectures", message }];
}

function measureCaveats({ name, isEstimate, dropsKernel, gauges }: Measure): Problem[] {
  const all = both(gauges).flat();
  const problems: Problem[] = [];
  if (isEstimate) {
    const message =
      "Where cycles were sampled, time is an estimate: the number of samples over the sampling rate.";
    problems.push({ code: "estimated-time", message });
  }
  if (dropsKernel) {
    const message = "Only some runs sampled the kernel, so its cost is left out of all.";
    problems.push({ code: "kernel-left-out", message });
  }
  const filters = all
    .filter(({ event }) => event.kind === "spe")
    .map(({ profile }) => profile.problems.find(({ code }) => code === "spe-filtered")?.message ?? "");
  if (differ(filters)) {
    const message = "SPE had different filters in these runs, so it counted different operations.";
    problems.push({ code: "different-filters", message });
  }
  if (all.every(({ event }) => event.samples < FEW_SAMPLES)) {
    const message = `With under ${FEW_SAMPLES} samples of ${name} in a run, only a large change can show. Give the program more work.`;
    problems.push({ code: "few-samples", message });
  }
  return problems;
}

function repeatCaveats([first, ...repeats]: ComparedRun[]): Problem[] {
  const hasGeneratedCode = first.profile.sampledModules.some(({ recorded }) => recorded.kind === "jit");
  const odd = repeats.find(({ profile }) => !hasGeneratedCode && !isSameProgram(first.profile, profile));
  if (!odd) return [];
  const message = `${first.label} and ${odd.label} are taken as repeats, but they ran different code.`;
  return [{ code: "unlike-repeats", message }];
}
