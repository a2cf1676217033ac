// Changing asmheat.disabledRules, asmheat.core or asmheat.syntax takes effect at once.
// A finding's quick fix turns its rule off.

import * as vscode from "vscode";
import { DISABLE_RULE_COMMAND } from "../server/api/requests/protocol";
import type { Listings } from "./listings";
import { command } from "./messages";
import type { Session } from "./session";
import { analysisSettings, configuration } from "./settings";

const SETTINGS = ["asmheat.disabledRules", "asmheat.core", "asmheat.syntax"];

export function followRuleSettings(session: Session, listings: Listings): vscode.Disposable {
  return vscode.Disposable.from(
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (SETTINGS.some((name) => change.affectsConfiguration(name)))
        await listings.keepingPlace(() => session.sendSettings());
    }),
    command(DISABLE_RULE_COMMAND, (rule: string) => {
      const rules = new Set([analysisSettings().disabledRules, rule].flat());
      const { Workspace, Global } = vscode.ConfigurationTarget;
      const place = vscode.workspace.workspaceFolders ? Workspace : Global;
      return configuration(undefined).update("disabledRules", [...rules], place);
    }),
  );
}
