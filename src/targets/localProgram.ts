// The binary that Analyze Function reads: the target's program if that is on this machine, or else the user's choice.

import fs from "node:fs";
import path from "node:path";
import * as vscode from "vscode";
import { FindProgramsRequest } from "../../server/api/requests/protocol";
import { plain } from "../messages";
import type { Session } from "../session";
import { editorVariables, folderOf } from "./editorVariables";
import { launchOf, type Target } from "./target";

const LAST_BINARY_KEY = "analyzedBinary";

/** A host's path is never tried here, where it would name some other build. */
export async function localProgramOf(target: Target, source: vscode.Uri): Promise<string | undefined> {
  if (target.program === undefined || (target.host !== undefined && !target.upload)) return undefined;
  const { program, env } = await launchOf(target, editorVariables(source));
  if (path.isAbsolute(program)) return program;
  const folders = ({ ...process.env, ...env }.PATH ?? "").split(path.delimiter);
  return folders.map((folder) => path.join(folder, program)).find((file) => fs.existsSync(file));
}

/** The last answer is offered first. */
export async function askForBinary(
  session: Session,
  memory: vscode.Memento,
  source: vscode.Uri,
  functionName: string,
): Promise<string | undefined> {
  const folder = folderOf(source)?.uri;
  const programs = folder ? await session.request(FindProgramsRequest, { folder: folder.fsPath }) : [];
  const last = [memory.get<string>(LAST_BINARY_KEY) ?? []].flat().filter((file) => fs.existsSync(file));
  const items = [...new Set([...last, ...programs])].map((file) => ({
    label: plain(vscode.workspace.asRelativePath(file)),
    file,
  }));
  const title = `A binary on this machine that holds ${plain(functionName)}`;
  const picked = await vscode.window.showQuickPick([...items, { label: "Another file…", file: undefined }], {
    title,
    placeHolder: "A program or a shared library, for x86-64 or AArch64",
    ignoreFocusOut: true,
  });
  if (!picked) return undefined;
  const file =
    picked.file ?? (await vscode.window.showOpenDialog({ title, defaultUri: folder }))?.at(0)?.fsPath;
  if (file) await memory.update(LAST_BINARY_KEY, file);
  return file;
}
