// What mends an error. The engine names it, and an editor offers it as a button beside the message.

export type Remedy =
  /** The target is wrong. `field` is the one to correct or add, such as "cwd". */
  | { kind: "edit-target"; field?: string }
  /** The program is missing or out of date. */
  | { kind: "build" }
  /** `command` would mend the host, and is only ever copied for the user. `field` of the target is a way around. */
  | { kind: "check-host"; command?: string; field?: string }
  /** ssh must be tried by hand, where the user can read and answer it. */
  | { kind: "connect"; host: string }
  | { kind: "show-output" }
  /** A recording is waiting on the host. */
  | { kind: "fetch" }
  | { kind: "run-again" }
  /** No profile is open. */
  | { kind: "open-profile" }
  /** The open recording has changed on disk. */
  | { kind: "reopen" }
  | { kind: "choose-baseline" }
  /** `name` is the id of one of our settings, such as `asmheat.binaryPaths`. */
  | { kind: "setting"; name: string };

/** By an obstacle's code, the field of a target that gets around it. */
const WAYS_AROUND: Partial<Record<string, string>> = {
  "not-linux": "host",
  "perf-missing": "perfPath",
  "perf-wrapper": "perfPath",
  paranoid: "sudo",
  "permission-denied": "sudo",
  "probes-need-root": "sudo",
  "no-tracefs": "sudo",
  "program-did-not-start": "program",
  "call-graph-refused": "callGraph",
};

/** For what keeps a host from recording. A fix that starts with `Run "…"` has a command to copy. */
export function remedyOfObstacle({ code, fix }: { code: string; fix: string }): Remedy {
  return { kind: "check-host", command: /^Run "([^"\n]+)"/.exec(fix)?.[1], field: WAYS_AROUND[code] };
}
