// Runs a target, for whichever command measures it: the build first, and one run at a time.
// A notification shows each step, and its Stop button keeps what was measured. Run Again repeats the last.
// The output panel would take a third of the listing's room, so it opens by itself only when something went wrong.

import * as vscode from "vscode";
import type { HostChoice, Workload } from "../server/api/measuring";
import type { SearchPaths } from "../server/api/opening";
import { FindContainerRequest } from "../server/api/requests/protocol";
import { buildHere } from "./buildTask";
import { command, isCancellation, offering, plain, requireTrust, withProgress } from "./messages";
import { ProgramTerminal } from "./programTerminal";
import {
  CHECK_HOST,
  EDIT_TARGET,
  EditorError,
  PROFILE_FUNCTION,
  RUN_AGAIN,
  RUN_WITH_FILE,
  SHOW_OUTPUT,
  STOP,
} from "./remedies";
import type { Session } from "./session";
import { hostSettings, searchPaths } from "./settings";
import { editorVariables } from "./targets/editorVariables";
import { buildNamed } from "./targets/named";
import { DEFAULT_ATTACH_SECONDS, pickProcess } from "./targets/questions";
import { launchOf, type Target } from "./targets/target";

export const STOP_COMMAND = STOP.command;
export const RERUN_COMMAND = RUN_AGAIN.command;
const OUTPUT_COMMAND = SHOW_OUTPUT.command;
/** The program's own words are likely to explain these. */
const PROGRAM_PROBLEMS = ["program-failed", "program-crashed"];

/** A target that is built and ready. `params` go into the request that measures it. */
export interface ReadyRun {
  params: HostChoice & SearchPaths & { perfPath: string; workload: Workload; durationSeconds?: number };
  report: (step: string) => void;
  token: vscode.CancellationToken;
}

/** For the measurements that take no typed input. */
export function requireRepeatableInput({ name, interactive }: Target): void {
  if (!interactive) return;
  throw new EditorError(
    `The target "${name}" takes its input from a terminal, which only a profile can do. Give it a file as its "stdin".`,
    [RUN_WITH_FILE],
  );
}

export class Runner implements vscode.Disposable {
  private running?: vscode.CancellationTokenSource;
  private following?: { stop: vscode.CancellationTokenSource; ended: Promise<unknown> };
  private title?: string;
  private repeat?: () => unknown;
  private terminal?: ProgramTerminal;
  private readonly changed = new vscode.EventEmitter<void>();
  /** Fires when a run starts or ends. */
  readonly onDidChange = this.changed.event;
  private readonly commands = vscode.Disposable.from(
    command(STOP_COMMAND, () => (this.running ?? this.following?.stop)?.cancel()),
    command(RERUN_COMMAND, () => this.runAgain()),
    command(OUTPUT_COMMAND, () => this.session.output.show(true)),
  );

  constructor(private readonly session: Session) {}

  /** The title of the run that is under way. */
  get activity(): string | undefined {
    return this.running && this.title;
  }

  get canRepeat(): boolean {
    return this.repeat !== undefined;
  }

  /** Sets what Run Again does. A run that is refused because another is under way does not count. */
  repeatWith(action: () => unknown): void {
    if (this.running) return;
    this.repeat = action;
    void vscode.commands.executeCommand("setContext", "asmheat.hasRun", true);
  }

  /** `scope` is the file whose folder and settings apply. */
  async run<T>(
    title: string,
    target: Target,
    scope: vscode.Uri | undefined,
    measure: (run: ReadyRun) => Promise<T>,
  ): Promise<T> {
    await this.endFollowUp();
    if (this.running)
      throw new EditorError("A recording is already running. Wait for it, or choose Stop Recording.", [STOP]);
    this.title = title;
    const running = this.setRunning(new vscode.CancellationTokenSource());
    const options = { location: vscode.ProgressLocation.Notification, title: plain(title) };
    try {
      return await vscode.window.withProgress(options, async (progress) => {
        // The built-in button says Cancel, which would suggest that the samples are thrown away.
        // Stop comes first, since a long message is cut.
        const report = (step: string): void =>
          progress.report({
            message: `[Stop](command:${STOP_COMMAND}) · ${plain(step)} · [Output](command:${OUTPUT_COMMAND})`,
          });
        const ready = await offering([EDIT_TARGET], this.prepare(target, scope, report, running.token));
        const measuring = target.interactive
          ? this.inTerminal(target.name, () => measure(ready))
          : this.showingOutputOnFailure(() => measure(ready));
        return offering([EDIT_TARGET, CHECK_HOST], measuring);
      });
    } finally {
      running.dispose();
      this.setRunning(undefined);
    }
  }

  /** For work that follows a run, and that the user need not wait for. The next run ends it. */
  async followUp<T>(
    title: string,
    work: (report: ReadyRun["report"], token: vscode.CancellationToken) => Promise<T>,
  ): Promise<T> {
    await this.endFollowUp();
    if (this.running) throw new vscode.CancellationError();
    const stop = new vscode.CancellationTokenSource();
    const result = withProgress(title, (report, token) => {
      token.onCancellationRequested(() => stop.cancel());
      return work(report, stop.token);
    });
    this.following = { stop, ended: Promise.allSettled([result]) };
    const value = await result;
    if (stop.token.isCancellationRequested) throw new vscode.CancellationError();
    return value;
  }

  dispose(): void {
    this.terminal?.dispose();
    vscode.Disposable.from(this.commands, this.changed).dispose();
  }

  private async endFollowUp(): Promise<void> {
    this.following?.stop.cancel();
    await this.following?.ended;
  }

  private runAgain(): unknown {
    requireTrust();
    if (this.repeat) return this.repeat();
    throw new EditorError(
      "Nothing has been run here yet. Right-click inside a function and choose Profile Function.",
      [PROFILE_FUNCTION],
    );
  }

  private async prepare(
    target: Target,
    scope: vscode.Uri | undefined,
    report: ReadyRun["report"],
    token: vscode.CancellationToken,
  ): Promise<ReadyRun> {
    const host = await hostSettings(scope, target);
    const given = target.attach
      ? await this.runningOf(target, host)
      : await launchOf(target, editorVariables(scope));
    if (!given) throw new vscode.CancellationError();
    await buildHere(target, scope, { report, token, purpose: "recorded" });
    const workload =
      target.target === undefined
        ? given
        : await this.showingOutputOnFailure(() =>
            buildNamed(this.session, target, scope, { host, report, token }),
          );
    const durationSeconds = target.duration ?? (target.attach ? DEFAULT_ATTACH_SECONDS : undefined);
    const params = { ...host, ...(await searchPaths(scope)), workload, durationSeconds };
    this.startOutput(workload, target.host);
    return { params, report, token };
  }

  private runningOf({ container: name }: Target, host: HostChoice): Promise<Workload | undefined> {
    return name === undefined
      ? pickProcess(this.session, host)
      : this.session.request(FindContainerRequest, { ...host, name });
  }

  private startOutput(workload: Workload, host: string | undefined): void {
    const what =
      "pid" in workload ? `process ${workload.pid}` : [workload.program, ...workload.args].join(" ");
    this.session.output.replace(`${host ?? ""}> ${what}\n`);
  }

  private async inTerminal<T>(name: string, measure: () => Promise<T>): Promise<T> {
    this.terminal?.dispose();
    const terminal = (this.terminal = new ProgramTerminal(this.session, name, () => this.running?.cancel()));
    return measure().finally(() => terminal.finish());
  }

  private async showingOutputOnFailure<T>(measure: () => Promise<T>): Promise<T> {
    const { session } = this;
    const [profile, outputs] = [session.profile, session.outputCount];
    let hasFailed = false;
    try {
      const result = await measure();
      hasFailed =
        session.profile !== profile &&
        session.profile?.problems.some(({ code }) => PROGRAM_PROBLEMS.includes(code)) === true;
      return result;
    } catch (error) {
      hasFailed = !isCancellation(error);
      throw error;
    } finally {
      if (hasFailed && session.outputCount > outputs) session.output.show(true);
    }
  }

  private setRunning<T extends vscode.CancellationTokenSource | undefined>(running: T): T {
    this.running = running;
    void vscode.commands.executeCommand("setContext", "asmheat.isRecording", running !== undefined);
    this.changed.fire();
    return running;
  }
}
