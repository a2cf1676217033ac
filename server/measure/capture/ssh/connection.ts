// Reaches a host through the system's OpenSSH, so that keys, agents, jump hosts and proxies work as they do
// in the user's terminal.

import { type ChildProcessWithoutNullStreams, spawn, spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { causeOf, UserError } from "../../../base/errors";
import { Host, type Transport } from "../host/host";
import type { Script } from "../host/script";
import { inAnyShell } from "../host/shell";
import { type Ask, Prompter } from "./prompter";

/** Connecting may take this long, not counting the time that the user takes to answer. */
const CONNECT_SECONDS = 30;
/** How long an unused connection stays open for the next run. */
const PERSIST_SECONDS = 300;
/** A socket's path ends at 104 bytes on macOS. ssh adds 17 to ours, and we add about 25 to the folder's. */
const MAX_TEMPORARY_PATH = 55;

const OPTIONS = {
  Compression: "yes",
  ServerAliveInterval: 5,
  ServerAliveCountMax: 4,
  // What the user's config sets up for an interactive login would get in a script's way.
  RequestTTY: "no",
  RemoteCommand: "none",
  ClearAllForwardings: "yes",
  PermitLocalCommand: "no",
};

export class SshConnection implements Transport {
  private readonly folder: string;
  private readonly prompter: Prompter;
  private readonly args: string[];

  /** `platform` is this machine's: Windows's OpenSSH cannot share a connection, so it makes one per script. */
  constructor(
    readonly alias: string,
    configFile: string | undefined,
    ask: Ask | undefined,
    private readonly platform = process.platform,
  ) {
    if (!/^[^\s-]\S*$/.test(alias))
      throw new UserError(
        `"${alias}" is not a host name. Use a Host from your SSH config, or user@address.`,
        { kind: "edit-target", field: "host" },
      );
    if (configFile && !fs.existsSync(configFile))
      throw new UserError(`The SSH config ${configFile} does not exist. Correct its path.`, {
        kind: "setting",
        name: "asmheat.sshConfig",
      });
    this.folder = fs.mkdtempSync(path.join(temporaryFolder(), "asmheat-ssh-"));
    this.prompter = new Prompter(this.folder, ask, platform === "win32");
    const sharing = {
      ControlMaster: "auto",
      ControlPath: path.join(this.folder, "s"),
      ControlPersist: PERSIST_SECONDS,
    };
    const options = Object.entries({ ...OPTIONS, ...(platform === "win32" ? {} : sharing) });
    this.args = [
      ...(configFile ? ["-F", configFile] : []),
      ...options.flatMap(([name, value]) => ["-o", `${name}=${value}`]),
    ];
    process.once("exit", this.close);
  }

  /** Logs in, unless the connection is still open, so that any question comes now. */
  async connect(signal?: AbortSignal): Promise<void> {
    const timeout = new AbortController();
    let waited = 0;
    const timer = setInterval(() => {
      waited = this.prompter.isAsking ? 0 : waited + 1;
      if (waited >= CONNECT_SECONDS)
        timeout.abort(this.cannotConnect(`no answer in ${CONNECT_SECONDS} s`, REACHABLE_FIX));
    }, 1000);
    this.prompter.unanswered = undefined;
    this.prompter.isLoggedIn = false;
    try {
      await new Host(this).ask(":", signal ? AbortSignal.any([signal, timeout.signal]) : timeout.signal);
      this.prompter.isLoggedIn = true;
    } finally {
      clearInterval(timer);
    }
  }

  spawn(script: string): ChildProcessWithoutNullStreams {
    // Apart from our terminal, ssh sends its questions to the prompter, and Ctrl-C reaches only us.
    const options = {
      env: { ...process.env, ...this.prompter.environment },
      detached: process.platform !== "win32",
      windowsHide: true,
    };
    return spawn("ssh", [...this.args, "--", this.alias, inAnyShell(script)], options);
  }

  explainLoss({ hasStarted, errors }: Script, spawnError?: Error): UserError {
    if (spawnError)
      return new UserError(`Cannot run ssh: ${causeOf(spawnError)}. Install the OpenSSH client.`);
    if (hasStarted) return new LinkLostError(`The connection to ${this.alias} was lost.`);
    const { unanswered } = this.prompter;
    const inTerminal = `Run "ssh ${this.alias}" in a terminal`;
    if (/IDENTIFICATION HAS CHANGED/.test(errors)) {
      return this.cannotConnect(
        "its host key has changed",
        `${inTerminal}, and follow its advice if you expected that.`,
      );
    }
    if (/Host key verification failed/.test(errors)) {
      return this.cannotConnect(
        "its host key is not known, and was not accepted",
        `${inTerminal} to check and accept it.`,
      );
    }
    if (unanswered)
      return this.cannotConnect(
        `ssh asked "${unanswered.trim()}" and got no answer`,
        "Answer it, or add your key to an agent with ssh-add.",
      );
    const said = errors.trim().split(/\r?\n/).slice(-2).join(" ") || "ssh gave no reason";
    return this.cannotConnect(
      said,
      /Permission denied/.test(errors) ? "Check User and IdentityFile in your SSH config." : REACHABLE_FIX,
    );
  }

  readonly close = (): void => {
    process.off("exit", this.close);
    // "stop" lets a script that is cleaning up finish; the connection ends with it.
    if (this.platform !== "win32")
      spawnSync("ssh", [...this.args, "-O", "stop", "--", this.alias], { stdio: "ignore", timeout: 2000 });
    this.prompter.close();
    fs.rmSync(this.folder, { recursive: true, force: true });
  };

  private cannotConnect(cause: string, fix: string): UserError {
    return new UserError(`Cannot connect to ${this.alias}: ${cause.replace(/\.$/, "")}. ${fix}`, {
      kind: "connect",
      host: this.alias,
    });
  }
}

export class LinkLostError extends UserError {}

const REACHABLE_FIX =
  "Check that the host is up, and that its name, port and proxy in your SSH config are right.";

/** ssh would split a path at a space, and expand a `%` or `$` in it. */
function temporaryFolder(): string {
  const folder = os.tmpdir();
  const isUsable = folder.length <= MAX_TEMPORARY_PATH && /^[\w/.-]+$/.test(folder) && fs.existsSync(folder);
  return isUsable || process.platform === "win32" ? folder : "/tmp";
}
