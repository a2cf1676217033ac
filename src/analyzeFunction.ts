// Analyze Function: the user right-clicks in a function, and we build the target and show that function's loops
// and findings. Nothing is recorded, so a cross-built binary will do, and an open profile stays as it is.

import path from "node:path";
import * as vscode from "vscode";
import { type AnalyzedCode, AnalyzeRequest } from "../server/api/requests/protocol";
import { buildHere } from "./buildTask";
import type { Listings } from "./listings";
import { announce, command, messageOf, plain, withProgress } from "./messages";
import type { Session } from "./session";
import { searchPaths } from "./settings";
import { functionAtCursor } from "./showAssembly";
import { askForBinary, localProgramOf } from "./targets/localProgram";
import { buildNamed, type Subject } from "./targets/named";
import type { TargetPicker } from "./targets/picker";

const OTHER_BINARY = "Choose Another Binary";
const OTHER_COPY = "Choose Another";

export function registerAnalyzeFunction(
  memory: vscode.Memento,
  session: Session,
  listings: Listings,
  targets: TargetPicker,
): vscode.Disposable {
  const analyzer = new Analyzer(memory, session, listings, targets);
  return command("asmheat.analyzeFunction", async () => analyzer.run(await functionAtCursor(session)));
}

class Analyzer {
  constructor(
    private readonly memory: vscode.Memento,
    private readonly session: Session,
    private readonly listings: Listings,
    private readonly targets: TargetPicker,
  ) {}

  async run(subject: Subject): Promise<void> {
    const program = await this.buildProgram(subject);
    if (program) await this.analyze(subject, program);
  }

  private async buildProgram(subject: Subject): Promise<string | undefined> {
    const source = vscode.Uri.parse(subject.uri);
    // Reading a binary is safe in any workspace, but its targets and tasks are not.
    if (!vscode.workspace.isTrusted) return this.askForBinary(subject);
    const target = await this.targets.forRun(source, subject);
    if (!target) return undefined;
    if (target.buildTask ?? target.localBuildCommand ?? target.buildCommand)
      await withProgress("Building", (report, token) =>
        buildHere(target, source, { report, token, purpose: "analyzed" }),
      );
    if (target.target !== undefined) {
      const build = withProgress("Building", (report, token) =>
        buildNamed(this.session, target, source, { host: {}, report, token }),
      );
      return (await build).program;
    }
    return (await localProgramOf(target, source)) ?? this.askForBinary(subject);
  }

  private async analyze(subject: Subject, program: string): Promise<void> {
    const params = { ...subject, program, ...(await searchPaths(vscode.Uri.parse(subject.uri))) };
    const title = plain(`Analyzing ${subject.name} in ${path.basename(program)}`);
    const options = { location: vscode.ProgressLocation.Notification, title };
    const analysis = vscode.window.withProgress(options, () => this.session.request(AnalyzeRequest, params));
    const found = await Promise.resolve(analysis)
      .catch((error) => void this.offerOtherBinary(subject, messageOf(error)))
      .finally(() => this.listings.refresh());
    if (!found) return;
    await this.show(found.places[0], true);
    announce(found.problems);
    void this.offerOtherCopies(subject, found);
  }

  private async show(
    { listing, address }: AnalyzedCode["places"][number],
    preserveFocus = false,
  ): Promise<void> {
    announce((await this.listings.show(listing, { address }, preserveFocus)).problems);
  }

  /** The target's program may be a script, or have the function in a library. */
  private async offerOtherBinary(subject: Subject, cause: string): Promise<void> {
    if ((await vscode.window.showErrorMessage(plain(cause), OTHER_BINARY)) !== OTHER_BINARY) return;
    const program = await this.askForBinary(subject);
    if (program) await this.analyze(subject, program);
  }

  private async offerOtherCopies({ name }: Subject, { places, message }: AnalyzedCode): Promise<void> {
    const hasOthers = places.length > 1;
    if (!message && !hasOthers) return;
    const text = message ?? `${name} has code in ${places.length} functions. This is ${places[0].name}.`;
    const answer = await vscode.window.showInformationMessage(plain(text), hasOthers ? OTHER_COPY : "OK");
    if (answer !== OTHER_COPY) return;
    const items = places.map((place) => ({ label: plain(place.name), place }));
    const picked = await vscode.window.showQuickPick(items, { placeHolder: `Where the code of ${name} is` });
    if (picked) await this.show(picked.place);
  }

  private askForBinary({ uri, name }: Subject): Promise<string | undefined> {
    return askForBinary(this.session, this.memory, vscode.Uri.parse(uri), name);
  }
}
