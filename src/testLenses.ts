// A Profile lens stands above each test and benchmark. A click builds it, records it, and opens its hottest function.

import * as vscode from "vscode";
import { TestsRequest } from "../server/api/requests/tuning";
import { MAY_HOLD_CASES } from "../server/api/targets";
import { command, plain, requireTrust, withProgress } from "./messages";
import type { Parts } from "./parts";
import { profile } from "./profileFunction";
import { configuration } from "./settings";
import { itemOf, namedTargets, REPEAT_NOTICE, type Subject, targetOf } from "./targets/named";
import { saveEdits } from "./unsaved";

const PROFILE_COMMAND = "asmheat.profileTest";
const SETTING = "testLens";
const SELECTOR = ["c", "cpp", "rust", "go"].map((language) => ({ scheme: "file", language }));

export function registerTestLenses(parts: Parts): vscode.Disposable {
  const changed = new vscode.EventEmitter<void>();
  const provideCodeLenses = async (document: vscode.TextDocument): Promise<vscode.CodeLens[]> => {
    // The server starts on its first use, so it is not asked about a file that plainly has none.
    const isWanted = vscode.workspace.isTrusted && configuration(document.uri).get(SETTING, true);
    if (!isWanted || !MAY_HOLD_CASES.test(document.getText())) return [];
    const uri = document.uri.toString();
    return (await parts.session.request(TestsRequest, { uri })).map(({ name, line }) => {
      const action = {
        title: "Profile",
        tooltip: `${REPEAT_NOTICE}.`,
        command: PROFILE_COMMAND,
        arguments: [{ uri, line, name }],
      };
      return new vscode.CodeLens(new vscode.Range(line, 0, line, 0), action);
    });
  };
  return vscode.Disposable.from(
    changed,
    vscode.languages.registerCodeLensProvider(SELECTOR, {
      provideCodeLenses,
      onDidChangeCodeLenses: changed.event,
    }),
    vscode.workspace.onDidGrantWorkspaceTrust(() => changed.fire()),
    vscode.workspace.onDidChangeConfiguration(
      (event) => event.affectsConfiguration(`asmheat.${SETTING}`) && changed.fire(),
    ),
    command(PROFILE_COMMAND, (test: Subject) => profileTest(parts, test)),
  );
}

async function profileTest(parts: Parts, test: Subject): Promise<void> {
  requireTrust();
  await saveEdits();
  const file = vscode.Uri.parse(test.uri);
  const { targets, problems } = await withProgress(`Looking for ${test.name}`, (_, token) =>
    namedTargets(parts.session, file, test, token),
  );
  const items = targets
    .filter(({ target, relation }) => relation === "is" && target.name.endsWith(test.name))
    .map(({ target }) => ({ ...itemOf(target), target }));
  if (items.length === 0)
    throw new Error(
      problems.at(0)?.message ??
        `No Cargo, Go or CMake target builds ${test.name}. Use Profile Function, and name the program that runs it.`,
    );
  const picked =
    items.length === 1
      ? items[0]
      : await vscode.window.showQuickPick(items, {
          placeHolder: plain(`Several programs have ${test.name}`),
        });
  if (!picked) return;
  await parts.targets.remember(targetOf(picked.target, file), file, test);
  await profile(parts, { ...test, isTest: true });
}
