// A machine that we can run shell scripts on: this one, or one behind ssh. It needs only perf and a POSIX shell.

import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { causeOf, UserError } from "../../../base/errors";
import { Script } from "./script";
import { quote } from "./shell";

/** How a script gets to a host. */
export interface Transport {
  /** The name in the user's ssh config. Absent for this machine. */
  readonly alias?: string;
  spawn(script: string): ChildProcessWithoutNullStreams;
  explainLoss(script: Script, spawnError?: Error): Error;
}

interface Reply {
  status: number;
  /** What it reported, in order. */
  reports: { name: string; value: string }[];
  errors: string;
}

const DISCARD_MS = 10_000;

export const LOCAL: Transport = {
  spawn: (script) => spawn("/bin/sh", ["-c", script], { detached: true }),
  explainLoss: ({ errors }, spawnError) =>
    new UserError(`The shell on this machine failed: ${spawnError ? causeOf(spawnError) : errors}`),
};

export class Host {
  /** `usesSudo` is only ever set because the user asked for it. */
  constructor(
    private readonly transport: Transport,
    readonly usesSudo = false,
    private readonly wrap = (script: string): string => script,
  ) {}

  get alias(): string | undefined {
    return this.transport.alias;
  }

  /** The host's name, for messages. */
  get name(): string {
    return this.alias ?? "this machine";
  }

  /** For what never needs root, such as a build. */
  get asUser(): Host {
    return new Host(this.transport);
  }

  /** The same host, where each script is first passed through `wrap`. */
  wrapping(wrap: (script: string) => string): Host {
    return new Host(this.transport, this.usesSudo, wrap);
  }

  start(body: string): Script {
    const elevate = (script: string): string =>
      this.usesSudo ? `exec sudo -n /bin/sh -c ${quote(script)}` : script;
    const spawn = (script: string): ChildProcessWithoutNullStreams =>
      this.transport.spawn(elevate(this.wrap(script)));
    return new Script(
      body,
      spawn,
      (script, spawnError) => this.sudoError(script) ?? this.transport.explainLoss(script, spawnError),
    );
  }

  /** Runs a short script that answers with `report NAME VALUE`. It speaks English, whatever the host's locale. */
  async ask(body: string, signal?: AbortSignal): Promise<Reply> {
    const script = this.start(`export LC_ALL=C; exec </dev/null\n${body}`);
    const reports: Reply["reports"] = [];
    for await (const event of script.events(signal)) if (!Buffer.isBuffer(event)) reports.push(event);
    return { status: script.status, reports, errors: script.errors };
  }

  /** Removes a temporary folder of ours. It does not fail, or wait for a host that has stopped answering. */
  async discard(folder: string): Promise<void> {
    await this.ask(`rm -rf -- ${quote(folder)}`, AbortSignal.timeout(DISCARD_MS)).catch(() => undefined);
  }

  private sudoError({ hasStarted, errors }: Script): UserError | undefined {
    const said = this.usesSudo && !hasStarted ? /^.*\bsudo\b.*$/m.exec(errors)?.[0] : undefined;
    if (said === undefined) return undefined;
    return new UserError(
      `sudo does not work without a password on ${this.name} (${said.trim()}). Allow it with NOPASSWD, or turn sudo off.`,
      { kind: "edit-target", field: "sudo" },
    );
  }
}
