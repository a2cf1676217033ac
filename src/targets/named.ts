// The programs, tests and benchmarks that the server finds in a Cargo, Go or CMake project, and builds by name.

import fs from "node:fs";
import path from "node:path";
import * as vscode from "vscode";
import { type HostChoice, type Launch, withAdditions } from "../../server/api/measuring";
import type { SourcePosition } from "../../server/api/requests/protocol";
import { BuildTargetRequest, type ListedTargets, TargetsRequest } from "../../server/api/requests/tuning";
import type { ProjectTarget } from "../../server/api/targets";
import { plain } from "../messages";
import type { Session } from "../session";
import { editorVariables, folderOf } from "./editorVariables";
import { launchOf, type Target } from "./target";
import { substitute } from "./variables";

export type Subject = SourcePosition & { name: string };

/** It is said wherever a test or a benchmark can be picked, since picking one agrees to that. */
export const REPEAT_NOTICE = "Run Again repeats a test or benchmark many times, to time your edit";

/** Only a folder of the workspace is trusted to run its build. */
export function projectFolderOf(file: vscode.Uri | undefined): string | undefined {
  const folder = folderOf(file)?.uri.fsPath;
  const isInside = file && vscode.workspace.getWorkspaceFolder(file) && file.fsPath !== folder;
  return isInside ? path.dirname(file.fsPath) : folder;
}

export async function namedTargets(
  session: Session,
  file: vscode.Uri | undefined,
  subject?: Subject,
  token?: vscode.CancellationToken,
): Promise<ListedTargets> {
  const folder = projectFolderOf(file);
  return folder ? session.request(TargetsRequest, { folder, subject }, token) : { targets: [], problems: [] };
}

export function targetOf({ name, kind, project }: ProjectTarget, file: vscode.Uri | undefined): Target {
  const relative = path
    .relative(realPathOf(folderOf(file)?.uri.fsPath ?? ""), project)
    .replaceAll(path.sep, "/");
  return {
    name,
    target: name,
    ...(relative && { project: `\${workspaceFolder}/${relative}` }),
    ...((kind === "test" || kind === "benchmark") && { repeat: true }),
  };
}

export function itemOf({ name, kind, source }: ProjectTarget): vscode.QuickPickItem {
  return {
    label: plain(name),
    description: plain(source ? `${kind}, ${path.basename(source.file)}:${source.line}` : kind),
  };
}

/** Builds a target that has a `target`. The server does it, so that it can build for the host's architecture. */
export async function buildNamed(
  session: Session,
  target: Target,
  scope: vscode.Uri | undefined,
  {
    host,
    report,
    token,
  }: { host: HostChoice; report: (step: string) => void; token: vscode.CancellationToken },
): Promise<Launch> {
  const variables = editorVariables(scope);
  const folder = path.resolve(variables.home, await substitute(target.project ?? "", variables));
  session.output.clear();
  const built = await session.longRequest(
    BuildTargetRequest,
    { ...host, name: target.target ?? "", folder },
    report,
    token,
  );
  return withAdditions(built, await launchOf(target, variables));
}

/** The server gives real paths, and the workspace may have been opened through a link. */
function realPathOf(folder: string): string {
  return fs.existsSync(folder) ? fs.realpathSync(folder) : folder;
}
