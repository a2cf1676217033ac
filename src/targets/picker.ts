// "What should run?" Asked the first time, with launch.json entries and the workspace's programs on offer.
// The answer becomes a target in the settings, and later runs take one click.

import path from "node:path";
import * as vscode from "vscode";
import { FindProgramsRequest } from "../../server/api/requests/protocol";
import { plain } from "../messages";
import type { Session } from "../session";
import { saveEdits } from "../unsaved";
import { folderOf } from "./editorVariables";
import { askForHostTarget, askForProgram, completeTarget, TITLE } from "./questions";
import { addTarget, savedTargets } from "./saved";
import { type Target, targetsFromLaunchJson } from "./target";

interface Offer extends vscode.QuickPickItem {
  /** Asks whatever is still unknown. Undefined if the user backs out. */
  complete?: () => Target | undefined | Promise<Target | undefined>;
  isSaved?: boolean;
}

export interface ChosenTarget {
  target: Target;
  /** The file whose folder and settings apply. */
  scope: vscode.Uri | undefined;
}

const CHOSEN_KEY = "chosenTarget";
const CONFIRMATION_MS = 5000;

export class TargetPicker {
  /** The one that was last chosen or run, which is what an error's buttons act on. */
  last?: ChosenTarget;

  constructor(
    private readonly memory: vscode.Memento,
    private readonly session: Session,
  ) {}

  /**
   * The target last chosen, or the only one. Otherwise the user is asked.
   * Unsaved edits are saved first: they may be to the code, or to the target itself.
   */
  async forRun(file: vscode.Uri | undefined): Promise<Target | undefined> {
    await saveEdits();
    const targets = savedTargets(file);
    const chosen = targets.find(({ name }) => name === this.memory.get(CHOSEN_KEY));
    const target = chosen ?? (targets.length === 1 ? targets[0] : await this.choose(file));
    this.last = target && { target, scope: file };
    return target;
  }

  async choose(file: vscode.Uri | undefined): Promise<Target | undefined> {
    const options = {
      title: TITLE,
      placeHolder: "A program that calls the function",
      matchOnDescription: true,
    };
    const offer = await vscode.window.showQuickPick(this.offers(file), options);
    const picked = await offer?.complete?.();
    if (!picked) return undefined;
    const target = offer?.isSaved ? picked : await addTarget(picked, file);
    this.last = { target, scope: file };
    await this.memory.update(CHOSEN_KEY, target.name);
    vscode.window.setStatusBarMessage(`asmheat target: ${plain(target.name)}`, CONFIRMATION_MS);
    return target;
  }

  private async offers(file: vscode.Uri | undefined): Promise<Offer[]> {
    const folder = folderOf(file)?.uri;
    const launchJson: unknown = vscode.workspace.getConfiguration("launch", folder).get("configurations");
    const programs = folder ? await this.session.request(FindProgramsRequest, { folder: folder.fsPath }) : [];
    return [
      ...section(
        "Targets",
        savedTargets(file).map((target) => ({ ...targetOffer(target), isSaved: true })),
      ),
      ...section("launch.json", targetsFromLaunchJson(launchJson).map(targetOffer)),
      ...section(
        "Programs in the workspace",
        programs.map((program) => programOffer(program, folder)),
      ),
      ...section("", [
        {
          label: "Another program…",
          description: "also one not built yet",
          complete: () => askForProgram(folder),
        },
        {
          label: "On a host over SSH…",
          description: "run, upload or attach",
          complete: () => askForHostTarget(this.session, folder, programs),
        },
      ]),
    ];
  }
}

function section(label: string, offers: Offer[]): Offer[] {
  return offers.length > 0 ? [{ label, kind: vscode.QuickPickItemKind.Separator }, ...offers] : [];
}

function targetOffer(target: Target): Offer {
  const what = target.attach ? "a running process" : [target.program, ...(target.args ?? [])].join(" ");
  const description = target.host ? `${what} on ${target.host}` : what;
  return { label: plain(target.name), description: plain(description), complete: () => target };
}

function programOffer(program: string, folder: vscode.Uri | undefined): Offer {
  const relative = path.relative(folder?.fsPath ?? "", program);
  const complete = (): Promise<Target | undefined> =>
    completeTarget(`\${workspaceFolder}/${relative}`, folder);
  return {
    label: plain(path.basename(program)),
    description: plain(path.dirname(relative).replace(/^\.$/, "")),
    complete,
  };
}
