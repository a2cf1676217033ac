// "What should run?" Asked the first time, with the project's tests and benchmarks, launch.json entries and the workspace's
// programs on offer. The answer is remembered, and later runs take one click. One that needed typing goes into the settings.

import path from "node:path";
import * as vscode from "vscode";
import type { Problem } from "../../server/api/problems";
import { FindProgramsRequest } from "../../server/api/requests/protocol";
import { plain } from "../messages";
import type { Session } from "../session";
import { saveEdits } from "../unsaved";
import { folderOf } from "./editorVariables";
import { itemOf, namedTargets, REPEAT_NOTICE, type Subject, targetOf } from "./named";
import { askForHostTarget, askForProgram, completeTarget, TITLE } from "./questions";
import { addTarget, changeTarget, savedTargets } from "./saved";
import { type Target, targetsFromLaunchJson } from "./target";

interface Offer extends vscode.QuickPickItem {
  /** Asks whatever is still unknown. Undefined if the user backs out. */
  complete?: () => Target | undefined | Promise<Target | undefined>;
  /** By default it is added to the settings. */
  keeping?: "saved" | "remembered";
}

/** A target that was picked by name, and the function that it was picked for. */
interface Remembered {
  target: Target;
  subject?: string;
}

export interface ChosenTarget {
  target: Target;
  /** The file whose folder and settings apply. */
  scope: vscode.Uri | undefined;
}

const CHOSEN_KEY = "chosenTarget";
const REMEMBERED_KEY = "namedTarget.v1";
const CONFIRMATION_MS = 5000;

export class TargetPicker {
  /** The one that was last chosen or run, which is what an error's buttons act on. */
  last?: ChosenTarget;

  constructor(
    private readonly memory: vscode.Memento,
    private readonly session: Session,
  ) {}

  /**
   * The target last chosen, or the only one. Otherwise the user is asked, as they are when a test was picked for another
   * function than `subject`. Unsaved edits are saved first: they may be to the code, or to the target itself.
   */
  async forRun(file: vscode.Uri | undefined, subject?: Subject): Promise<Target | undefined> {
    await saveEdits();
    const targets = savedTargets(file);
    const remembered = this.memory.get<Remembered>(REMEMBERED_KEY);
    const saved =
      targets.find(({ name }) => name === this.memory.get(CHOSEN_KEY)) ??
      (targets.length === 1 ? targets[0] : undefined);
    const isForOther = subject && remembered?.subject !== undefined && remembered.subject !== keyOf(subject);
    const target =
      (isForOther ? undefined : (remembered?.target ?? saved)) ?? (await this.choose(file, subject));
    this.last = target && { target, scope: file };
    return target;
  }

  async choose(file: vscode.Uri | undefined, subject?: Subject): Promise<Target | undefined> {
    const options = {
      title: TITLE,
      placeHolder: REPEAT_NOTICE,
      matchOnDescription: true,
    };
    const listing = new vscode.CancellationTokenSource();
    const offer = await vscode.window.showQuickPick(this.offers(file, subject, listing.token), options);
    listing.cancel();
    const picked = await offer?.complete?.();
    if (!picked) return undefined;
    const target = offer?.keeping ? picked : await addTarget(picked, file);
    await (offer?.keeping === "remembered" ? this.remember(target, file, subject) : this.use(target, file));
    vscode.window.setStatusBarMessage(`asmheat target: ${plain(target.name)}`, CONFIRMATION_MS);
    return target;
  }

  /** Makes a target that is not in the settings the chosen one. */
  async remember(target: Target, file: vscode.Uri | undefined, subject?: Subject): Promise<void> {
    this.last = { target, scope: file };
    await this.memory.update(REMEMBERED_KEY, {
      target,
      subject: subject && keyOf(subject),
    } satisfies Remembered);
  }

  /** Puts such a target into the settings, so that it can be changed there. */
  async saveRemembered(file: vscode.Uri | undefined): Promise<void> {
    const remembered = this.memory.get<Remembered>(REMEMBERED_KEY);
    if (remembered) await this.use(await addTarget(remembered.target, file), file);
  }

  /** Changes the target wherever it is kept. */
  async change({ name }: Target, changes: Partial<Target>, file: vscode.Uri | undefined): Promise<void> {
    const remembered = this.memory.get<Remembered>(REMEMBERED_KEY);
    if (remembered?.target.name !== name) return changeTarget(name, changes, file);
    await this.memory.update(REMEMBERED_KEY, { ...remembered, target: { ...remembered.target, ...changes } });
  }

  private async use(target: Target, file: vscode.Uri | undefined): Promise<void> {
    this.last = { target, scope: file };
    await this.memory.update(REMEMBERED_KEY, undefined);
    await this.memory.update(CHOSEN_KEY, target.name);
  }

  private async offers(
    file: vscode.Uri | undefined,
    subject: Subject | undefined,
    token: vscode.CancellationToken,
  ): Promise<Offer[]> {
    const folder = folderOf(file)?.uri;
    const launchJson: unknown = vscode.workspace.getConfiguration("launch", folder).get("configurations");
    const programs = folder ? await this.session.request(FindProgramsRequest, { folder: folder.fsPath }) : [];
    const { targets, problems } = await namedTargets(this.session, file, subject, token);
    const named = (holds: boolean): Offer[] =>
      targets
        .filter(({ relation }) => holds === (relation !== "none"))
        .map(({ target }) => ({
          ...itemOf(target),
          complete: () => targetOf(target, file),
          keeping: "remembered",
        }));
    return [
      ...section(`Built with ${plain(subject?.name ?? "")}`, named(true)),
      ...section(
        "Targets",
        savedTargets(file).map((target) => ({ ...targetOffer(target), keeping: "saved" })),
      ),
      ...section("launch.json", targetsFromLaunchJson(launchJson).map(targetOffer)),
      ...section("In the project", [...named(false), ...problems.map(problemOffer)]),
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
          complete: () =>
            askForHostTarget(
              this.session,
              folder,
              programs,
              targets.map(({ target }) => target),
            ),
        },
      ]),
    ];
  }
}

function keyOf({ uri, name }: Subject): string {
  return `${uri} ${name}`;
}

function problemOffer({ message }: Problem): Offer {
  const complete = (): never => {
    throw new Error(message);
  };
  return { label: "$(warning) Its targets could not be listed", detail: plain(message), complete };
}

function section(label: string, offers: Offer[]): Offer[] {
  return offers.length > 0 ? [{ label, kind: vscode.QuickPickItemKind.Separator }, ...offers] : [];
}

function targetOffer(target: Target): Offer {
  const what = target.attach
    ? "a running process"
    : [target.program ?? target.target, ...(target.args ?? [])].join(" ");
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
