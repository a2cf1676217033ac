// Check Host reports what a machine can record, with a cause and a fix for the rest. Fetch Recording brings back
// a recording that a lost connection left on a host.

import { join } from "shlex";
import * as vscode from "vscode";
import { CheckHostRequest, FetchRequest } from "../server/api/requests/protocol";
import { command, requireTrust, withProgress } from "./messages";
import { loadAndShow } from "./openRecording";
import type { Parts } from "./parts";
import { type Action, CHECK_HOST, CONNECT, COPY_COMMAND, FETCH } from "./remedies";
import type { Session } from "./session";
import { hostSettings, searchPaths } from "./settings";
import { folderOf } from "./targets/editorVariables";
import type { ChosenTarget } from "./targets/picker";
import { pickHost } from "./targets/questions";
import { savedTargets } from "./targets/saved";

type Reach = Awaited<ReturnType<typeof hostSettings>>;

export function registerHostCommands(parts: Parts): vscode.Disposable {
  const { session, targets } = parts;
  /** An error's button means the host of the command that failed, so it need not ask. */
  const onHost = (
    id: string,
    action: Action,
    act: (parts: Parts, host: Reach) => Promise<void>,
  ): vscode.Disposable => {
    const on = async (chosen: ChosenTarget | undefined): Promise<void> => {
      requireTrust();
      const host = await (chosen ? hostSettings(chosen.scope, chosen.target) : chooseHost(session));
      if (host) await act(parts, host);
    };
    return vscode.Disposable.from(
      command(id, () => {
        targets.last = undefined;
        return on(undefined);
      }),
      command(action.command, () => on(targets.last)),
    );
  };
  return vscode.Disposable.from(
    onHost("asmheat.checkHost", CHECK_HOST, checkHost),
    onHost("asmheat.fetchRecording", FETCH, fetchRecording),
    command(COPY_COMMAND.command, (text: string) => vscode.env.clipboard.writeText(text)),
    command(CONNECT.command, (host: string) =>
      connectInTerminal(host, targets.last?.scope ?? currentFolder()),
    ),
  );
}

async function checkHost({ session }: Parts, params: Reach): Promise<void> {
  const { text } = await withProgress(`Checking ${params.host ?? "this machine"}`, (_, token) =>
    session.request(CheckHostRequest, params, token),
  );
  session.output.replace(text);
  session.output.show(true);
}

async function fetchRecording({ session, listings }: Parts, host: Reach): Promise<void> {
  const params = {
    ...host,
    ...(await searchPaths(currentFolder())),
    output: await session.recordingPath("fetched"),
  };
  await loadAndShow(session, listings, "Fetching the recording", FetchRequest, params);
}

/** The command is typed, and is left for the user to read and enter. */
async function connectInTerminal(host: string, scope: vscode.Uri | undefined): Promise<void> {
  requireTrust();
  const { sshConfig } = await hostSettings(scope);
  const terminal = vscode.window.createTerminal("ssh");
  terminal.show();
  terminal.sendText(
    join(["ssh", ...(sshConfig ? ["-F", sshConfig] : []), host]).replace(/\p{Cc}/gu, ""),
    false,
  );
}

/** A host is reached as its target reaches it: with that target's perf, and its choice about sudo. */
async function chooseHost(session: Session): Promise<Reach | undefined> {
  const folder = currentFolder();
  const picked = await pickHost(session, folder, process.platform === "linux");
  return (
    picked && hostSettings(folder, savedTargets(folder).find(({ host }) => host === picked.host) ?? picked)
  );
}

function currentFolder(): vscode.Uri | undefined {
  return folderOf(vscode.window.activeTextEditor?.document.uri)?.uri;
}
