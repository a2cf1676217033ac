// The settings other than targets, with their variables filled in.

import path from "node:path";
import * as v from "valibot";
import * as vscode from "vscode";
import { SPE_FILTERS } from "../server/api/constants";
import type { HostChoice } from "../server/api/measuring";
import type { SearchPaths } from "../server/api/opening";
import type { RecordParams } from "../server/api/requests/protocol";
import type { AnalysisSettings } from "../server/api/settings";
import { EditorError, openSetting } from "./remedies";
import { editorVariables } from "./targets/editorVariables";
import type { Target } from "./targets/target";
import { substitute } from "./targets/variables";

const WHOLE = "must be a whole number";
const whole = (least: number): v.GenericSchema<number> =>
  v.pipe(v.number(WHOLE), v.integer(WHOLE), v.minValue(least, `must be at least ${least}`));

const RecordSettingsSchema = v.object({
  frequency: whole(1),
  maxRecordingSize: whole(1),
  spe: v.object({
    period: whole(1),
    filters: v.array(v.picklist(SPE_FILTERS, `must be one of ${SPE_FILTERS.join(", ")}`), "must be a list"),
    minLatency: whole(0),
  }),
});

export function configuration(scope: vscode.Uri | undefined): vscode.WorkspaceConfiguration {
  return vscode.workspace.getConfiguration("asmheat", scope);
}

export function analysisSettings(): AnalysisSettings {
  const settings = configuration(undefined);
  return {
    disabledRules: settings.get("disabledRules", []),
    core: settings.get("core", ""),
    syntax: settings.get("syntax", "intel"),
  };
}

type RecordSettings = Pick<RecordParams, "frequency" | "spe" | "maxMebibytes">;

export function recordSettings(scope: vscode.Uri | undefined): RecordSettings {
  const result = v.safeParse(RecordSettingsSchema, JSON.parse(JSON.stringify(configuration(scope))));
  if (!result.success) {
    const name = `asmheat.${v.getDotPath(result.issues[0])}`;
    throw new EditorError(`The setting ${name} ${result.issues[0].message}. Correct it in settings.json.`, [
      openSetting(name.replace(/\.\d+$/, "")),
    ]);
  }
  const { frequency, spe, maxRecordingSize } = result.output;
  return { frequency, spe, maxMebibytes: maxRecordingSize };
}

/** How to reach a target's machine, and its perf. */
export async function hostSettings(
  scope: vscode.Uri | undefined,
  target: Partial<Target> = {},
): Promise<HostChoice & { perfPath: string }> {
  const { host, sudo } = target;
  const sshConfig = configuration(scope).get("sshConfig", "");
  // The setting names this machine's perf.
  const perfPath = target.perfPath ?? (host === undefined ? configuration(scope).get("perfPath", "") : "");
  return {
    host,
    sudo,
    sshConfig: sshConfig ? await localPath(sshConfig, scope) : undefined,
    perfPath: await substitute(perfPath, editorVariables(scope)),
  };
}

export async function searchPaths(scope: vscode.Uri | undefined): Promise<SearchPaths> {
  const folders = (setting: string): Promise<string[]> =>
    Promise.all(
      [configuration(scope).get<string[]>(setting, [])].flat().map((folder) => localPath(folder, scope)),
    );
  const sourceMap: Record<string, string> = {};
  for (const [from, to] of Object.entries(
    configuration(scope).get<Record<string, string>>("sourceMap", {}),
  )) {
    sourceMap[from] = await localPath(to, scope);
  }
  return { binaryPaths: await folders("binaryPaths"), sourcePaths: await folders("sourcePaths"), sourceMap };
}

async function localPath(text: string, scope: vscode.Uri | undefined): Promise<string> {
  const variables = editorVariables(scope);
  return path.resolve(
    variables.home,
    await substitute(text.replace(/^~(?=[/\\]|$)/, "${userHome}"), variables),
  );
}
