// Opening a perf.data file or an exported run, by clicking it or through Open Recording, shows its hottest function. Nothing is
// run, so this also works in an untrusted workspace.

import path from "node:path";
import * as vscode from "vscode";
import type { RequestType } from "vscode-languageserver-protocol";
import { CloseRequest, OpenRequest, type ProfileSummary } from "../server/api/requests/protocol";
import type { Listings } from "./listings";
import { announce, command, offering } from "./messages";
import { OPEN_RECORDING, REOPEN } from "./remedies";
import type { Session } from "./session";
import { searchPaths } from "./settings";
import { SHOW_FUNCTION_COMMAND, showHottest } from "./showAssembly";

const OPEN_COMMAND = OPEN_RECORDING.command;

export function registerOpenRecording(session: Session, listings: Listings): vscode.Disposable {
  return vscode.Disposable.from(
    command(OPEN_COMMAND, async (given?: unknown) => {
      const named = typeof given === "string" ? vscode.Uri.parse(given) : given;
      const file = named instanceof vscode.Uri ? named : await askForFile();
      if (!file) return;
      const params = { path: file.fsPath, ...(await searchPaths(file)) };
      const title = `Opening ${path.basename(file.fsPath)}`;
      await offering(
        [{ ...OPEN_RECORDING, title: "Open Another…" }],
        loadAndShow(session, listings, title, OpenRequest, params),
      );
    }),
    command(REOPEN.command, () =>
      loadAndShow(session, listings, "Opening the profile again", OpenRequest, {
        ...session.required.reopen,
        notes: undefined,
      }),
    ),
    command("asmheat.closeProfile", async () => {
      await session.request(CloseRequest, {});
      session.setProfile(undefined);
      await listings.closeProfiled();
    }),
    vscode.window.registerCustomEditorProvider("asmheat.recording", recordingEditor),
  );
}

/** Claims recordings, which the editor would refuse as binary. Its own page only leads back to the profile. */
const recordingEditor: vscode.CustomReadonlyEditorProvider = {
  openCustomDocument: (uri) => ({ uri, dispose: () => undefined }),
  resolveCustomEditor({ uri }, { webview }) {
    const link = `command:${OPEN_COMMAND}?${encodeURIComponent(JSON.stringify([uri.toString()]))}`;
    webview.options = { enableCommandUris: [OPEN_COMMAND] };
    webview.html = `<!doctype html><meta http-equiv="Content-Security-Policy" content="default-src 'none'">
      <p>This is a recording. <a href="${link}">Show its hottest function.</a></p>`;
    void vscode.commands.executeCommand(OPEN_COMMAND, uri);
  },
};

async function askForFile(): Promise<vscode.Uri | undefined> {
  const defaultUri = vscode.workspace.workspaceFolders?.at(0)?.uri;
  return (
    await vscode.window.showOpenDialog({ title: "Open a perf recording or an exported run", defaultUri })
  )?.at(0);
}

/** Shows the function of this name if it has a listing of its own, and else the hottest. */
export async function loadAndShow<P>(
  session: Session,
  listings: Listings,
  title: string,
  request: RequestType<P, ProfileSummary, void>,
  params: P,
  functionName?: string | null,
): Promise<void> {
  await session.loadWithProgress(title, request, params);
  const wanted =
    functionName &&
    session.profile?.functions.find(({ name }) => name.split("(")[0] === functionName)?.listing;
  await (wanted
    ? vscode.commands.executeCommand(SHOW_FUNCTION_COMMAND, wanted)
    : showHottest(session, listings));
  announce(session.profile?.problems ?? []);
}
