// The Hot Functions view lists functions by their share of the program; a click opens one. With call stacks it
// can also list them by total. Below them, Notes holds whatever limits how far the profile can be trusted.

import * as vscode from "vscode";
import type { Problem } from "../server/api/problems";
import type { CallersParams } from "../server/api/requests/callers";
import type { FunctionSummary, ProfileSummary } from "../server/api/requests/protocol";
import { alignedShare, heatIcon } from "./heatStyles";
import { command, inform, plain } from "./messages";
import type { Session } from "./session";
import { SHOW_FUNCTION_COMMAND } from "./showAssembly";

const VIEW_ID = "asmheat.hotFunctions";
const SHOW_NOTE_COMMAND = "asmheat.showNote";

export function showHotFunctions(context: vscode.ExtensionContext, session: Session): vscode.Disposable {
  const changed = new vscode.EventEmitter<void>();
  let isByTotal = false;
  const listing = (
    items: (profile: ProfileSummary) => vscode.TreeItem[],
  ): vscode.TreeDataProvider<vscode.TreeItem> => ({
    onDidChangeTreeData: changed.event,
    getChildren: () => (session.profile ? items(session.profile) : []),
    getTreeItem: (item) => item,
  });
  const treeDataProvider = listing(({ functions, stacks }) =>
    isByTotal && stacks
      ? stacks.functions.map((entry) => functionItem(context, entry, true, stacks.estimateNote))
      : functions.map((entry) => functionItem(context, entry, false, stacks?.estimateNote)),
  );
  const view = vscode.window.createTreeView(VIEW_ID, { treeDataProvider });
  const redraw = (): void => {
    const { profile } = session;
    view.description =
      profile?.stacks &&
      (isByTotal ? `by ${profile.stacks.estimateNote ? "estimated " : ""}total` : "by self");
    void vscode.commands.executeCommand("setContext", "asmheat.hasStacks", Boolean(profile?.stacks));
    changed.fire();
  };
  return vscode.Disposable.from(
    view,
    changed,
    session.onDidChange(redraw),
    command("asmheat.toggleTotalCost", () => {
      isByTotal = !isByTotal;
      redraw();
      return vscode.commands.executeCommand(`${VIEW_ID}.open`, { preserveFocus: true });
    }),
    vscode.window.registerTreeDataProvider(
      "asmheat.notes",
      listing((profile) => notesOf(profile).map(noteItem)),
    ),
    command(SHOW_NOTE_COMMAND, inform),
    session.onDidChange(() => {
      // The view comes up with the first profile, and then stays where the user leaves it.
      if (session.profile && !session.isRestored && !view.message)
        void vscode.commands.executeCommand(`${VIEW_ID}.open`, { preserveFocus: true });
      view.message = session.profile && plain(caption(session.profile));
      void vscode.commands.executeCommand(
        "setContext",
        "asmheat.hasNotes",
        session.profile !== undefined && notesOf(session.profile).length > 0,
      );
    }),
  );
}

function caption({ events, event, headlines, title }: ProfileSummary): string {
  const { label = event, samples = 0 } = events.find(({ name }) => name === event) ?? {};
  const count = `${samples.toLocaleString("en-US")} ${samples === 1 ? "sample" : "samples"}`;
  return [...headlines, `${count} of ${label} in ${title}`].join(". ");
}

function notesOf({ problems, stacks }: ProfileSummary): Problem[] {
  return [...problems, ...(stacks?.problems ?? [])];
}

/** Its `uri` is for Show Callers and Callees, which is given the item. */
function functionItem(
  context: vscode.ExtensionContext,
  entry: FunctionSummary,
  isByTotal: boolean,
  estimateNote: string | undefined,
): vscode.TreeItem & CallersParams {
  const { name, module, share, total = share, heat, detail, listing, uri } = entry;
  return {
    label: plain(`${alignedShare(isByTotal ? total : share)}  ${name}`),
    description: plain(module),
    tooltip: [
      name,
      detail,
      ...(entry.total ? [`${share} in its own code, and ${total} with all that it calls.`] : []),
      ...(estimateNote ? [estimateNote] : []),
    ].join("\n"),
    accessibilityInformation: {
      label: `${name} in ${module}, ${share}${entry.total ? ` self, ${total} total` : ""}`,
    },
    uri,
    contextValue: uri && "onStacks",
    iconPath: heatIcon(context, Math.max(1, heat)),
    command: listing
      ? { title: "Show Assembly", command: SHOW_FUNCTION_COMMAND, arguments: [listing] }
      : { title: "Explain", command: SHOW_NOTE_COMMAND, arguments: [detail] },
  };
}

function noteItem({ message, code }: Problem): vscode.TreeItem {
  return {
    label: plain(message),
    tooltip: message,
    iconPath: new vscode.ThemeIcon("info"),
    command: { title: "Show", command: SHOW_NOTE_COMMAND, arguments: [message, code] },
  };
}
