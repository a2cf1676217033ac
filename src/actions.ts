// Show Actions lists what can be done now. The palette has only the commands that start a job, so this is the
// keyboard's way to the rest. A click on the status bar opens it too.

import * as vscode from "vscode";
import { command } from "./messages";
import { isListing } from "./panes";
import type { Parts } from "./parts";

export const ACTIONS_COMMAND = "asmheat.showActions";

/** Whether each command applies, by its id without the prefix. */
type Offers = Record<string, boolean>;
type Item = vscode.QuickPickItem & { id?: string };

interface Manifest {
  contributes: { commands: { command: string; title: string; icon?: string }[] };
}

export function registerActions(parts: Parts, comparing: { readonly isOn: boolean }): vscode.Disposable {
  return command(ACTIONS_COMMAND, async () => {
    const manifest = parts.context.extension.packageJSON as Manifest;
    const items = Object.entries(groupsOf(parts, comparing.isOn)).flatMap(([label, offers]): Item[] => [
      { label, kind: vscode.QuickPickItemKind.Separator },
      ...itemsOf(manifest, offers),
    ]);
    const picked = await vscode.window.showQuickPick(items, { placeHolder: "What to do next" });
    if (picked?.id) await vscode.commands.executeCommand(picked.id);
  });
}

function groupsOf({ session: { profile }, runner }: Parts, isComparing: boolean): Record<string, Offers> {
  const document = vscode.window.activeTextEditor?.document;
  const isInSource = document !== undefined && !isListing(document);
  return {
    Profile: profile
      ? {
          rerun: runner.canRepeat,
          showOverview: true,
          toggleHeat: true,
          toggleSkidCorrection: true,
          switchEvent: profile.events.length > 1,
          narrow: profile.threads.length > 1,
          compareWithBaseline: true,
          showAssembly: isInSource,
          goToHotLine: isInSource,
          showCallers: profile.stacks !== undefined,
          toggleTotalCost: profile.stacks !== undefined,
          showCompilerRemarks: true,
          tryFix: true,
          showFields: true,
          showMemoryTiers: true,
          exportReport: true,
          closeProfile: true,
        }
      : {},
    Comparison: { showComparison: isComparing, compareListings: isComparing, stopComparing: isComparing },
    Runs: {
      openRun: true,
      renameRun: true,
      editRunNotes: true,
      setBaseline: true,
      exportRun: true,
      importRun: true,
    },
    Target: { selectTarget: true, editTarget: true, showOutput: true, fetchRecording: true },
  };
}

function itemsOf({ contributes: { commands } }: Manifest, offers: Offers): Item[] {
  return Object.entries(offers)
    .flatMap(([name, applies]) => commands.filter((entry) => applies && entry.command === `asmheat.${name}`))
    .map(({ command: id, title, icon = "$(blank)" }) => ({ id, label: `${icon} ${title}` }));
}
