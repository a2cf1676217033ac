// The questions that make a new target. Each gives undefined if the user backs out.

import path from "node:path";
import * as vscode from "vscode";
import type { HostChoice } from "../../server/api/measuring";
import { ListHostsRequest, ListProcessesRequest } from "../../server/api/requests/protocol";
import type { ProjectTarget } from "../../server/api/targets";
import { buildTasks, taskLabel } from "../buildTask";
import { plain } from "../messages";
import type { Session } from "../session";
import { hostSettings } from "../settings";
import { guessBuildCommand } from "./buildCommand";
import { itemOf, REPEAT_NOTICE, targetOf } from "./named";
import { splitCommandTail, type Target } from "./target";

export const TITLE = "asmheat: what should run?";
export const DEFAULT_ATTACH_SECONDS = 10;
const HOST_BUILD_PROMPT = "A command that builds it on the host, if any";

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
  const tail = await askForArguments(name);
  const build = tail && (await askForBuild({ program, upload: isUpload }, folder));
  return build && { name, program, ...tail, cwd: "${workspaceFolder}", env: {}, ...build };
}

/** `programs` are those in the workspace, and `named` what its project can build. */
export async function askForHostTarget(
  session: Session,
  folder: Folder,
  programs: string[],
  named: ProjectTarget[],
): Promise<Target | undefined> {
  const host = (await pickHost(session, folder, false))?.host;
  if (host === undefined) return undefined;
  const ofProject = {
    label: "A test, benchmark or program of this project",
    description: "built here for the host, and uploaded",
    ask: async (): Promise<Target | undefined> => {
      const picked = await pick(
        named.map((target) => ({ ...itemOf(target), target })),
        REPEAT_NOTICE,
      );
      return picked && targetOf(picked.target, folder);
    },
  };
  const ways = [
    ...(named.length > 0 ? [ofProject] : []),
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
  const tail = await askForArguments(name);
  const buildCommand = tail && (await ask(HOST_BUILD_PROMPT));
  return buildCommand === undefined
    ? undefined
    : { name, program, ...tail, cwd, env: {}, buildCommand: buildCommand || undefined };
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

async function askForArguments(name: string): Promise<Pick<Target, "args" | "stdin"> | undefined> {
  const typed = await ask(`Arguments for ${name}, if any. End with < FILE to give it input`, "", (text) =>
    splitCommandTail(text) ? undefined : "A quote is left open.",
  );
  return typed === undefined ? undefined : splitCommandTail(typed);
}

/** As the target's "stdin" would name it. */
export async function askForInputFile({ host, upload }: Target, folder: Folder): Promise<string | undefined> {
  if (host !== undefined && !upload) return ask(`The file on ${host} for the program to read as its input`);
  const options = { title: "The file for the program to read as its input", defaultUri: folder };
  const file = (await vscode.window.showOpenDialog(options))?.at(0)?.fsPath;
  const relative = file && folder && path.relative(folder.fsPath, file).replaceAll(path.sep, "/");
  return relative && !relative.startsWith("../") && !path.isAbsolute(relative)
    ? `\${workspaceFolder}/${relative}`
    : file;
}

/** With no build, Run Again would measure the old code. */
export async function askForBuild(target: Partial<Target>, folder: Folder): Promise<Build | undefined> {
  if (target.host !== undefined && !target.upload) {
    const buildCommand = await ask(HOST_BUILD_PROMPT, target.buildCommand);
    return buildCommand === undefined
      ? undefined
      : {
          buildTask: target.buildTask,
          localBuildCommand: target.localBuildCommand,
          buildCommand: buildCommand || undefined,
        };
  }
  const tasks = (await buildTasks(folder)).map(taskLabel);
  if (tasks.length === 0) return askForBuildCommand(target, folder);
  const byCommand = { label: "A shell command…", buildTask: undefined };
  const items = [
    ...tasks.map((buildTask) => ({ label: plain(buildTask), buildTask })),
    byCommand,
    { label: "Do not build", buildTask: undefined },
  ];
  const picked = await pick(items, "A task that builds it before each run");
  if (picked === byCommand) return askForBuildCommand(target, folder);
  return picked && { buildTask: picked.buildTask };
}

async function askForBuildCommand(target: Partial<Target>, folder: Folder): Promise<Build | undefined> {
  const field = target.upload ? "localBuildCommand" : "buildCommand";
  const typed = await ask(
    `A command that builds it ${target.upload ? "on this machine " : ""}before each run, if any`,
    target[field] ?? (folder && guessFor(target, folder)),
  );
  return typed === undefined ? undefined : { [field]: typed || undefined };
}

/** A name on PATH, such as `go`, is not the project's to build. A guess is for a command that runs in its folder. */
function guessFor({ program = "", cwd, upload }: Partial<Target>, folder: vscode.Uri): string {
  const file = program.replace(/^\$\{workspaceFolder\}/, ".");
  const isInFolder = upload || !cwd || /^(\$\{workspaceFolder\}|\.)\/?$/.test(cwd);
  const isPath = upload || file.includes("/");
  return isInFolder && isPath && !file.includes("${") ? guessBuildCommand(folder.fsPath, file) : "";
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
