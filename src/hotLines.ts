// Go to Hot Line lists the lines of the file that have samples, hottest first. It is the source gutter for the
// keyboard, and for screen readers, which cannot read decorations.

import * as vscode from "vscode";
import { SourceStateRequest } from "../server/api/requests/sourceState";
import { command, inform, plain } from "./messages";
import { moveCursor } from "./panes";
import type { Session } from "./session";

export function registerHotLines(session: Session): vscode.Disposable {
  return command("asmheat.goToHotLine", async () => {
    const editor = vscode.window.activeTextEditor;
    if (editor?.document.uri.scheme !== "file") throw new Error("Put the cursor in a source file.");
    const { document } = editor;
    const { lines, doubt } = await session.request(SourceStateRequest, { uri: document.uri.toString() });
    if (lines.length === 0) return inform(doubt ?? "No unchanged line of this file has samples.");
    const items = lines.map(({ line, share }) => ({
      line,
      label: `${share}  ${plain(document.lineAt(line).text.trim())}`,
      description: `line ${line + 1}${share.startsWith("~") ? " · estimate" : ""}`,
    }));
    const picked = await vscode.window.showQuickPick(items, {
      placeHolder: doubt ?? "The lines with samples, hottest first",
    });
    if (picked) moveCursor(editor, picked.line);
  });
}
