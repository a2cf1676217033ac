// The status bar says what the heat shows, and a click offers what can be done with the profile. During a run
// it says so instead, and a click stops it.

import * as vscode from "vscode";
import type { ProfileSummary } from "../server/api/requests/protocol";
import { ACTIONS_COMMAND } from "./actions";
import { heatSwitch } from "./heatStyles";
import { plain } from "./messages";
import type { Parts } from "./parts";
import { STOP_COMMAND } from "./runner";

interface Look {
  icon: string;
  label: string;
  tooltip: string;
  command: string;
}

export function statusItem(id: string, name: string, priority: number): vscode.StatusBarItem {
  const item = vscode.window.createStatusBarItem(id, vscode.StatusBarAlignment.Left, priority);
  item.name = name;
  return item;
}

export function showStatus({ session, runner }: Parts): vscode.Disposable {
  const item = statusItem("asmheat.heat", "asmheat heat", 0);
  const update = (): void => {
    const look = runner.activity
      ? runningLook(runner.activity)
      : session.profile && profileLook(session.profile);
    if (!look) return item.hide();
    item.text = `$(${look.icon}) ${plain(look.label)}`;
    item.tooltip = look.tooltip;
    item.command = look.command;
    item.accessibilityInformation = { label: `asmheat. ${look.label}. ${look.tooltip}`, role: "button" };
    item.show();
  };
  return vscode.Disposable.from(
    item,
    session.onDidChange(update),
    runner.onDidChange(update),
    heatSwitch.onDidChange(update),
  );
}

function runningLook(activity: string): Look {
  return {
    icon: "loading~spin",
    label: activity,
    tooltip: "Click to stop, and keep what was measured.",
    command: STOP_COMMAND,
  };
}

function profileLook({ events, event, isCorrected, headlines, title }: ProfileSummary): Look {
  if (!heatSwitch.isOn)
    return {
      icon: "eye-closed",
      label: "Heat: hidden",
      tooltip: "Click to show it.",
      command: "asmheat.toggleHeat",
    };
  const { label = event, samples = 0, isPrecise } = events.find(({ name }) => name === event) ?? {};
  return {
    icon: headlines.length > 0 ? "warning" : "flame",
    label:
      isCorrected && !isPrecise
        ? `Heat: ${label}, skid-corrected where confident`
        : `Heat: measured ${label}`,
    tooltip: [
      ...headlines,
      `${samples.toLocaleString("en-US")} samples in ${title}`,
      "Click for actions.",
    ].join(". "),
    command: ACTIONS_COMMAND,
  };
}
