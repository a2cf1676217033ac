// The profile that was open comes back after a reload, with its event, its threads and its listings. One that has
// gone, or was written over, is dropped without a word. With nothing to bring back, the server is not started.

import fs from "node:fs";
import * as v from "valibot";
import * as vscode from "vscode";
import { isAnalysisListing, type OpenParams } from "../server/api/requests/protocol";
import { byHeat, type Listings } from "./listings";
import { listingTabs, moveCursor } from "./panes";
import type { Parts } from "./parts";

const MEMORY_KEY = "lastProfile.v1";
/** The editor brings back only the tabs of files. */
const TABS_KEY = "listingTabs.v1";

/** The server checks the rest of `reopen`. */
const RememberedSchema = v.object({ reopen: v.looseObject({ path: v.string() }), modifiedMs: v.number() });
const TabsSchema = v.fallback(
  v.array(v.object({ uri: v.string(), viewColumn: v.number(), preview: v.boolean() })),
  [],
);
type Tabs = v.InferOutput<typeof TabsSchema>;

export function restoreLastProfile(parts: Parts): vscode.Disposable {
  const { context, session } = parts;
  void restore(parts);
  return vscode.Disposable.from(
    session.onDidChange(() => {
      const reopen = session.profile?.reopen;
      void context.workspaceState.update(MEMORY_KEY, reopen && { reopen, modifiedMs: modifiedMs(reopen) });
    }),
    vscode.window.tabGroups.onDidChangeTabs(
      () => session.profile && context.workspaceState.update(TABS_KEY, openTabs()),
    ),
  );
}

async function restore({ context, session, listings }: Parts): Promise<void> {
  const last = context.workspaceState.get(MEMORY_KEY);
  if (!v.is(RememberedSchema, last) || last.modifiedMs !== modifiedMs(last.reopen)) return;
  const tabs = v.parse(TabsSchema, context.workspaceState.get(TABS_KEY));
  const options = { location: vscode.ProgressLocation.Window, title: "Opening the last profile" };
  await vscode.window.withProgress(options, () => session.restore(last.reopen));
  for (const tab of tabs) if (session.isRestored) await reopenTab(listings, tab);
}

/** The tabs in front come last, so that they are in front again. */
function openTabs(): Tabs {
  return listingTabs()
    .filter(({ uri }) => !isAnalysisListing(uri))
    .sort((a, b) => Number(a.tab.isActive) - Number(b.tab.isActive))
    .map(({ tab, uri }) => ({
      uri: uri.toString(),
      viewColumn: tab.group.viewColumn,
      preview: tab.isPreview,
    }));
}

async function reopenTab(listings: Listings, { uri: text, ...place }: Tabs[number]): Promise<void> {
  const uri = vscode.Uri.parse(text);
  const listing = await listings.get(uri).catch(() => undefined);
  if (!listing) return;
  const editor = await vscode.window.showTextDocument(uri, { ...place, preserveFocus: true });
  moveCursor(editor, byHeat(listing.instructions).at(0)?.line ?? 0);
}

/** A run is a folder, whose date changes when it is renamed or pinned. Its recording never does. */
function modifiedMs({ path }: OpenParams): number | undefined {
  if (!fs.existsSync(path)) return undefined;
  const stats = fs.statSync(path);
  return stats.isDirectory() ? 0 : stats.mtimeMs;
}
