// What mends an error. The engine names it, and an editor offers it as a button beside the message.

export type Remedy =
  /** The target's program, arguments, folder or host is wrong. */
  | { kind: "edit-target" }
  /** The program is missing or out of date. */
  | { kind: "build" }
  | { kind: "check-host" }
  | { kind: "show-output" }
  /** A recording is waiting on the host. */
  | { kind: "fetch" }
  | { kind: "run-again" }
  /** `name` is the id of one of our settings, such as `asmheat.binaryPaths`. */
  | { kind: "setting"; name: string };
