// What to run and where, how to sample it, and what a host can do.

import type { Problem } from "../base/problem";
import type { CALL_GRAPHS, MODES, SPE_FILTERS } from "./constants";

/** Where to run. With no `host`, on the server's own machine. */
export interface HostChoice {
  /** As it would be given to ssh. */
  host?: string;
  sshConfig?: string;
  sudo?: boolean;
}

/** A program to run, with every variable filled in. Its paths are the host's, unless it is uploaded. */
export interface Launch {
  program: string;
  args: string[];
  /** Empty for the default: the login folder on a host. */
  cwd: string;
  env: Record<string, string>;
  /** `program` is on this machine, and is copied to the host for the run. */
  upload?: boolean;
  /** The project's own shared libraries, on this machine. They are copied with an uploaded program. */
  libraries?: string[];
  /** A shell command to run first, on the host and in `cwd`. */
  buildCommand?: string;
  /** A file for the program's standard input. Like `program`, it is copied to the host with `upload`. */
  stdin?: string;
}

/** A target that was built by name, with what the user gave besides. */
export function withAdditions(built: Launch, { args, cwd, env, stdin }: Launch): Launch {
  return {
    ...built,
    args: [...built.args, ...args],
    cwd: cwd || built.cwd,
    env: { ...built.env, ...env },
    stdin,
  };
}

/** A process that is only watched, and never signalled. `others` are the rest of its container. */
export interface Running {
  pid: number;
  others?: number[];
}

export type Workload = Launch | Running;

export interface Sampling {
  mode?: (typeof MODES)[number];
  /** By default, whole stacks with no rebuild. */
  callGraph?: (typeof CALL_GRAPHS)[number];
  frequency?: number;
  spe?: SpeSettings;
}

export interface SpeSettings {
  period?: number;
  /** Keep only these kinds of operation. */
  filters?: (typeof SPE_FILTERS)[number][];
  /** Keep only operations that took at least this many cycles. */
  minLatency?: number;
}

export interface RunningProcess {
  pid: number;
  name: string;
  command: string;
  cpuSeconds: number;
  isBusy: boolean;
}

/** The doctor's report. */
export interface Checkup {
  host: string;
  core: string | null;
  kernel: string;
  perf: string | null;
  /** The hardware events that count. */
  events: string[];
  counters: number | null;
  spe: boolean;
  /** What the mode "auto" would take. */
  mode: "spe" | "counters" | "timer" | null;
  summary: string;
  items: CheckupItem[];
  problems: Problem[];
}

/** One with something missing has a code, a cause and a fix. */
export interface CheckupItem {
  topic: string;
  value: string;
  code?: string;
  cause?: string;
  fix?: string;
}

/** Something that ssh needs the user to answer. */
export interface Question {
  text: string;
  isSecret: boolean;
}
