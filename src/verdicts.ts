// After a new build has been profiled, one line says what changed. The profile is on show by then, and the old and new builds
// are timed in pairs behind it. That runs the program many times, so it needs the user's agreement.

import * as vscode from "vscode";
import { FEWEST_RUNS } from "../server/api/ab";
import { ProspectRequest, type RepeatParams, type Told, VerdictRequest } from "../server/api/requests/tuning";
import { command, plain } from "./messages";
import type { Pages } from "./pages";
import type { ReadyRun, Runner } from "./runner";
import type { Session } from "./session";
import { statusItem } from "./statusBar";
import type { ChosenTarget, TargetPicker } from "./targets/picker";

const PAGE_ID = "verdict";
const SHOW_COMMAND = "asmheat.showVerdict";
/** A program whose two builds take longer than this together is never repeated unasked. */
const MAX_UNASKED_PAIR_SECONDS = 6;
const Button = { details: "Details", once: "Time It", always: "Always for This Target" };

export class Verdicts implements vscode.Disposable {
  private readonly item = statusItem("asmheat.verdict", "asmheat verdict", -1);
  private readonly parts: vscode.Disposable;
  private last?: Told;

  constructor(
    private readonly session: Session,
    private readonly runner: Runner,
    private readonly targets: TargetPicker,
    private readonly pages: Pages,
  ) {
    this.item.command = SHOW_COMMAND;
    this.parts = vscode.Disposable.from(
      this.item,
      command(SHOW_COMMAND, () => this.last?.page && pages.show(PAGE_ID, this.last.page)),
      runner.onDidChange(() => runner.activity && this.item.hide()),
    );
  }

  /** `params` are those of the run that has just been opened. Only Run Again says so when nothing has changed. */
  async follow(
    chosen: ChosenTarget,
    { workload, host, sshConfig, sudo }: ReadyRun["params"],
    isRepeat: boolean,
  ): Promise<void> {
    const { session } = this;
    if ("pid" in workload || chosen.target.interactive) return;
    const [params, run] = [{ host, sshConfig, sudo, launch: workload }, session.profile?.reopen.path];
    const isCurrent = (): boolean => session.profile?.reopen.path === run && !this.runner.activity;
    const prospect = await session.request(ProspectRequest, params).catch((error: unknown) => {
      if (isCurrent()) throw error;
    });
    if (!prospect || !isCurrent() || (prospect.isUnchanged && !isRepeat)) return;
    if (prospect.pairSeconds === undefined || chosen.target.repeat === false) return this.tell(prospect);
    if ((await this.agrees(chosen, prospect.line, prospect.pairSeconds)) && isCurrent())
      await this.time(params);
  }

  tell(told: Told): void {
    const { line, brief, page } = (this.last = told);
    if (brief) {
      Object.assign(this.item, { text: `$(dashboard) ${plain(brief)}`, tooltip: line });
      this.item.show();
    }
    // A notification with no button would be cut to one line.
    void vscode.window.showInformationMessage(plain(line), page ? Button.details : "OK").then((chosen) => {
      if (page && chosen) this.pages.show(PAGE_ID, page);
    });
  }

  dispose(): void {
    this.parts.dispose();
  }

  private async agrees({ target, scope }: ChosenTarget, line: string, pairSeconds: number): Promise<boolean> {
    const isShort = pairSeconds <= MAX_UNASKED_PAIR_SECONDS;
    if (isShort && target.repeat) return true;
    const cost = `To be sure, time both builds: at least ${FEWEST_RUNS} runs, or ${Math.ceil((pairSeconds * FEWEST_RUNS) / 2)} s.`;
    const answer = await vscode.window.showInformationMessage(
      plain(`${line} ${cost}`),
      Button.once,
      ...(isShort ? [Button.always] : []),
    );
    if (answer === Button.always) await this.targets.change(target, { repeat: true }, scope);
    return answer !== undefined;
  }

  private async time(params: RepeatParams): Promise<void> {
    const told = await this.runner.followUp("Timing it against the last build", (report, token) =>
      this.session.longRequest(VerdictRequest, params, report, token),
    );
    if (told) this.tell(told);
  }
}
