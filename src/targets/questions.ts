// The questions that make a new target. Each gives undefined if the user backs out.

import path from "node:path";
import * as vscode from "vscode";
import { type HostChoice, ListHostsRequest, ListProcessesRequest } from "../../server/protocol";
import { buildTasks, taskLabel } from "../buildTask";
import { plain } from "../messages";
import type { Session } from "../session";
import { hostSettings } from "../settings";
import { guessBuildCommand } from "./buildCommand";
import { splitArguments, type Target } from "./target";

export const TITLE = "asmheat: what should run?";
export const DEFAULT_ATTACH_SECONDS = 10;

type Folder = vscode.Uri | undefined;
type Build = Pick<Target, "buildTask" | "buildCommand" | "localBuildCommand">;

export async function askForProgram(folder: Folder): Promise<Target | undefined> {
  const program = await askForLocalPath(folder);
  return program ? completeTarget(program, folder) : undefined;
}

export async function completeTarget(
  program: string,
  folder: Folder,
  isUpload = false,
): Promise<Target | undefined> {
  const name = path.basename(program);
  const args = await askForArguments(name);
  const build = args && (await askForBuild(program, folder, isUpload));
  return build && { name, program, args, cwd: "${workspaceFolder}", env: {}, ...build };
}

/** `programs` are those in the workspace. */
export async function askForHostTarget(
  session: Session,
  folder: Folder,
  programs: string[],
): Promise<Target | undefined> {
  const host = (await pickHost(session, folder, false))?.host;
  if (host === undefined) return undefined;
  const ways = [
    {
      label: "Upload a program",
      description: "cross-built on this machine",
      ask: () => askForUpload(folder, programs),
    },
    {
      label: "Run a program that is on the host",
      description: "and build it there, if you like",
      ask: askForRemoteProgram,
    },
    { label: "Attach to a running process", description: "for a set time", ask: askForAttach },
  ];
  const target = await (await pick(ways, `How to run on ${host}`))?.ask();
  return target && { ...target, name: `${target.name} on ${host}`, host };
}

/** An empty answer means this machine. */
export async function pickHost(
  session: Session,
  folder: Folder,
  offersLocal: boolean,
): Promise<HostChoice | undefined> {
  const hosts = await session.request(ListHostsRequest, {
    sshConfig: (await hostSettings(folder)).sshConfig,
  });
  const other = { label: "Another host…", host: undefined };
  const local = offersLocal ? [{ label: "This machine", host: undefined }] : [];
  const picked = await pick(
    [...hosts.map((host) => ({ label: plain(host), host })), ...local, other],
    "A host from your SSH config",
  );
  if (picked !== other) return picked && { host: picked.host };
  const host = await ask("The host, as you would give it to ssh: user@address");
  return host ? { host } : undefined;
}

export async function pickProcess(session: Session, host: HostChoice): Promise<{ pid: number } | undefined> {
  // Connecting may bring up ssh's own question, which would close a list that was already showing.
  const processes = await session.request(ListProcessesRequest, host);
  const items = processes.map(({ pid, name, command, cpuSeconds, isBusy }) => ({
    label: plain(name),
    description: `${pid} · ${cpuSeconds.toFixed(0)} s of CPU${isBusy ? " · running" : ""}`,
    detail: plain(command),
    pid,
  }));
  const picked = await pick(items, "The process to record");
  return picked && { pid: picked.pid };
}

async function askForUpload(folder: Folder, programs: string[]): Promise<Target | undefined> {
  const relative = programs.map((program) =>
    path.relative(folder?.fsPath ?? "", program).replaceAll(path.sep, "/"),
  );
  const items = relative.map((file) => ({ label: plain(file), program: `\${workspaceFolder}/${file}` }));
  const picked = await pick([...items, { label: "Another program…", program: "" }], "The program to upload");
  const program = picked && (picked.program || (await askForLocalPath(folder)));
  const target = program ? await completeTarget(program, folder, true) : undefined;
  return target && { ...target, cwd: undefined, upload: true };
}

async function askForRemoteProgram(): Promise<Target | undefined> {
  const cwd = await ask("The folder on the host to build and run in", "~/");
  const program =
    cwd === undefined ? undefined : await ask("The program's path on the host, or its name on PATH", "./");
  if (!program) return undefined;
  const name = path.posix.basename(program);
  const args = await askForArguments(name);
  const buildCommand = args && (await ask("A command that builds it on the host, if any"));
  return buildCommand === undefined
    ? undefined
    : { name, program, args, cwd, env: {}, buildCommand: buildCommand || undefined };
}

async function askForAttach(): Promise<Target | undefined> {
  const isSeconds = (text: string): boolean => /^\s*\d{0,6}\.?\d{1,6}\s*$/.test(text) && Number(text) > 0;
  const seconds = await ask("How many seconds to record", String(DEFAULT_ATTACH_SECONDS), (text) =>
    isSeconds(text) ? undefined : "Give a number, such as 10 or 0.5.",
  );
  return seconds === undefined ? undefined : { name: "a process", attach: true, duration: Number(seconds) };
}

function askForLocalPath(folder: Folder): Promise<string | undefined> {
  return ask("The program's path, or its name on PATH", folder ? "${workspaceFolder}/" : "");
}

async function askForArguments(name: string): Promise<string[] | undefined> {
  const typed = await ask(`Arguments for ${name}, if any`, "", (text) =>
    splitArguments(text) ? undefined : "A quote is left open.",
  );
  return typed === undefined ? undefined : splitArguments(typed);
}

/** With no build, Run Again would measure the old code. */
async function askForBuild(program: string, folder: Folder, isUpload: boolean): Promise<Build | undefined> {
  const tasks = (await buildTasks(folder)).map(taskLabel);
  if (tasks.length === 0) return askForBuildCommand(program, folder, isUpload);
  const byCommand = { label: "A shell command…", buildTask: undefined };
  const items = [
    ...tasks.map((buildTask) => ({ label: plain(buildTask), buildTask })),
    byCommand,
    { label: "Do not build", buildTask: undefined },
  ];
  const picked = await pick(items, "A task that builds it before each run");
  if (picked === byCommand) return askForBuildCommand(program, folder, isUpload);
  return picked && { buildTask: picked.buildTask };
}

async function askForBuildCommand(
  program: string,
  folder: Folder,
  isUpload: boolean,
): Promise<Build | undefined> {
  const guess = folder && guessBuildCommand(folder.fsPath, program.replace("${workspaceFolder}/", ""));
  const typed = await ask(
    `A command that builds it ${isUpload ? "on this machine " : ""}before each run, if any`,
    guess,
  );
  return typed === undefined
    ? undefined
    : { [isUpload ? "localBuildCommand" : "buildCommand"]: typed || undefined };
}

async function ask(
  prompt: string,
  value = "",
  validateInput?: (text: string) => string | undefined,
): Promise<string | undefined> {
  const valueSelection: [number, number] = [value.length, value.length];
  return (
    await vscode.window.showInputBox({
      title: TITLE,
      prompt: plain(prompt),
      value,
      valueSelection,
      validateInput,
      ignoreFocusOut: true,
    })
  )?.trim();
}

function pick<T extends vscode.QuickPickItem>(items: T[], placeHolder: string): Thenable<T | undefined> {
  return vscode.window.showQuickPick(items, {
    placeHolder,
    matchOnDescription: true,
    matchOnDetail: true,
    ignoreFocusOut: true,
  });
}
