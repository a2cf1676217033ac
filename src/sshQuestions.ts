// ssh's questions reach the user here: an unknown host key as a dialog with its fingerprint, and a passphrase
// or one-time code as a masked box. Closing either declines.

import * as vscode from "vscode";
import type { Question } from "../server/api/measuring";
import { plain } from "./messages";

const TRUST = "Trust and Connect";

export async function putToUser({ text, isSecret }: Question): Promise<string | null> {
  if (isSecret) {
    return (
      (await vscode.window.showInputBox({
        title: "ssh",
        prompt: plain(text),
        password: true,
        ignoreFocusOut: true,
      })) ?? null
    );
  }
  const detail = text.replace(/ *\(yes\/no[^)]*\)/, "");
  const choice = await vscode.window.showWarningMessage(
    "ssh does not know this host's key.",
    { modal: true, detail },
    TRUST,
  );
  return choice === TRUST ? "yes" : "no";
}
