// The buttons on errors and warnings. Each runs a command, and only when it is clicked.

import type { Remedy } from "../server/api/problems";

export interface Action {
  title: string;
  command: string;
  args?: unknown[];
}

/** An error of the client's own, with what mends it. The server's errors carry a `Remedy` as their `data`. */
export class EditorError extends Error {
  constructor(
    message: string,
    readonly actions: Action[],
  ) {
    super(message);
  }
}

export const RUN_AGAIN = { title: "Run Again", command: "asmheat.rerun" };
export const STOP = { title: "Stop Recording", command: "asmheat.stop" };
export const SHOW_OUTPUT = { title: "Show Output", command: "asmheat.showOutput" };
export const EDIT_TARGET = { title: "Edit Target", command: "asmheat.editTarget" };
export const CHOOSE_BUILD = { title: "Build and Run…", command: "asmheat.chooseBuild" };
export const RUN_WITH_FILE = { title: "Run with a File…", command: "asmheat.runWithInputFile" };
export const RUN_IN_TERMINAL = { title: "Run in a Terminal", command: "asmheat.runInTerminal" };
export const CHECK_HOST = { title: "Check Host", command: "asmheat.checkTargetHost" };
export const FETCH = { title: "Fetch Recording", command: "asmheat.fetchFromTargetHost" };
export const CONNECT = { title: "Try ssh in a Terminal", command: "asmheat.connectInTerminal" };
export const COPY_COMMAND = { title: "Copy Command", command: "asmheat.copyCommand" };
export const REOPEN = { title: "Open It Again", command: "asmheat.reopenProfile" };
export const PROFILE_FUNCTION = { title: "Profile Function", command: "asmheat.profileFunction" };
export const OPEN_RECORDING = { title: "Open Recording…", command: "asmheat.openRecording" };
export const GET_A_PROFILE = [PROFILE_FUNCTION, OPEN_RECORDING];

export function editTarget(field?: string): Action {
  return { ...EDIT_TARGET, args: [field] };
}

/** `name` is a setting's whole id. */
export function openSetting(name: string): Action {
  return {
    title: `Set ${name.replace("asmheat.", "")}`,
    command: "workbench.action.openSettings",
    args: [name],
  };
}

function actionsFor(remedy: Remedy): Action[] {
  switch (remedy.kind) {
    case "edit-target":
      return [editTarget(remedy.field)];
    case "build":
      return [CHOOSE_BUILD, editTarget("program")];
    case "check-host":
      return [
        ...(remedy.command ? [{ ...COPY_COMMAND, args: [remedy.command] }] : []),
        CHECK_HOST,
        editTarget(remedy.field),
      ];
    case "connect":
      return [{ ...CONNECT, args: [remedy.host] }, editTarget("host")];
    case "show-output":
      return [SHOW_OUTPUT, EDIT_TARGET];
    case "fetch":
      return [FETCH];
    case "run-again":
      return [RUN_AGAIN];
    case "open-profile":
      return GET_A_PROFILE;
    case "reopen":
      return [REOPEN];
    case "choose-baseline":
      return [{ title: "Choose a Baseline…", command: "asmheat.compareWithBaseline" }];
    case "setting":
      return [openSetting(remedy.name)];
  }
}

export function actionsOfError(error: unknown): Action[] {
  if (error instanceof EditorError) return error.actions;
  const remedy = error instanceof Error && "data" in error ? (error.data as Remedy | undefined) : undefined;
  return remedy?.kind ? actionsFor(remedy) : [];
}

type ActionsByProblem = [codes: string[], actions: Action[]][];

/** These help with any profile. */
const FOR_ANY_PROFILE: ActionsByProblem = [
  [["binary-missing", "binary-changed", "damaged-binary"], [openSetting("asmheat.binaryPaths")]],
  [["source-missing"], [openSetting("asmheat.sourcePaths")]],
  [["core-ignored"], [openSetting("asmheat.core")]],
  [["time-not-shown"], [{ title: "Show Overview", command: "asmheat.showOverview" }]],
  [["unfinished"], [REOPEN]],
  [["narrowed"], [{ title: "Choose Threads…", command: "asmheat.narrow" }]],
];

/** These change the target or run it, so they are for a profile that the target has just made. */
const FOR_A_RUN: ActionsByProblem = [
  [["stdin-empty"], [RUN_WITH_FILE, RUN_IN_TERMINAL]],
  [
    ["program-failed", "program-crashed"],
    [SHOW_OUTPUT, editTarget("args")],
  ],
  [
    ["no-samples", "too-few-samples"],
    [editTarget("args"), openSetting("asmheat.frequency")],
  ],
  [["source-changed", "no-debug-info", "unverified-binary"], [CHOOSE_BUILD]],
  [
    ["binaries-not-kept", "binary-changed", "run-not-kept", "runs-missing", "link-lost", "truncated"],
    [RUN_AGAIN],
  ],
  [
    ["timer-only", "events-missing", "events-dropped", "spe-unusable", "no-pmu", "event-refused"],
    [CHECK_HOST],
  ],
  [["unknown-event"], [{ title: "Choose Events…", command: "asmheat.countEvents" }]],
  [["size-cap"], [openSetting("asmheat.maxRecordingSize")]],
  [["lost-samples", "throttled"], [openSetting("asmheat.frequency")]],
  [["lost-events"], [editTarget("args")]],
  [["no-stacks", "stacks-cut", "stacks-skip-callers", "stacks-too-deep"], [editTarget("callGraph")]],
  [["kernel-symbols-missing"], [editTarget("sudo")]],
];

/** Where a problem comes from: a profile that was opened, or the target's latest profile or other measurement. */
export type Origin = "opened" | "profile" | "measurement";

export function actionsOfProblem(code: string, origin: Origin): Action[] {
  const table = origin === "opened" ? FOR_ANY_PROFILE : [...FOR_A_RUN, ...FOR_ANY_PROFILE];
  return table
    .flatMap(([codes, actions]) => (codes.includes(code) ? actions : []))
    .filter((action) => action !== RUN_IN_TERMINAL || origin === "profile");
}
