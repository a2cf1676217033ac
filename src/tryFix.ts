// Try This Fix: where an answer's fix is a build flag, one click builds a copy with it, times that against a copy without,
// and gives the measured gain beside the estimate. From Show Actions, it also takes flags that the user types.

import { split } from "shlex";
import * as vscode from "vscode";
import { type BuildFix, fixOfWords, flagLanguageOf, sideEffectOf } from "../server/api/buildFix";
import { TRY_FIX_COMMAND } from "../server/api/constants";
import type { Language } from "../server/api/language";
import { FixesRequest, TryFixRequest } from "../server/api/requests/tuning";
import { command, requireTrust } from "./messages";
import type { Parts } from "./parts";
import { EditorError, editTarget } from "./remedies";
import { requireRepeatableInput } from "./runner";
import { projectFolderOf } from "./targets/named";

const EXAMPLES = { c: "-O3 -mcpu=native", rust: "-C target-cpu=native", go: "GOAMD64=v3" };

export function registerTryFix(parts: Parts): vscode.Disposable {
  return command(TRY_FIX_COMMAND, async (given?: BuildFix) => {
    requireTrust();
    const { session, targets, runner, verdicts } = parts;
    void session.required;
    const { fixes, language, file } = await session.request(FixesRequest, {});
    const fix = given?.flags ? given : await pickFix(fixes, language);
    const scope = file === undefined ? targets.last?.scope : vscode.Uri.file(file);
    const target = fix && (await targets.forRun(scope));
    if (!fix || !target) return;
    requireRepeatableInput(target);
    const told = await runner.run(`Trying ${fix.label}`, target, scope, ({ params, report, token }) => {
      const [{ workload: launch, host, sshConfig, sudo }, folder] = [params, projectFolderOf(scope)];
      if ("pid" in launch || params.durationSeconds !== undefined || target.repeat === false || !folder)
        throw new EditorError(
          `Trying a fix builds the open folder's project, and runs "${target.name}" to its end many times, which this target does not allow.`,
          [editTarget("repeat")],
        );
      return session.longRequest(
        TryFixRequest,
        { host, sshConfig, sudo, launch, fix, folder },
        report,
        token,
      );
    });
    verdicts.tell(told);
  });
}

async function pickFix(fixes: BuildFix[], language: Language): Promise<BuildFix | undefined> {
  const other = { label: "Other flags…", fix: undefined };
  const items = [...fixes.map((fix) => ({ label: fix.label, detail: sideEffectOf(fix), fix })), other];
  const placeHolder = "A copy is built with these, and both are run many times";
  const picked = fixes.length > 0 ? await vscode.window.showQuickPick(items, { placeHolder }) : other;
  if (picked !== other) return picked?.fix;
  const kind = flagLanguageOf(language);
  const typed = await vscode.window.showInputBox({
    title: "The flags to try",
    prompt: placeHolder,
    placeHolder: EXAMPLES[kind],
  });
  return typed?.trim() ? fixOfWords(split(typed), kind) : undefined;
}
