// Show Fields draws the costliest struct types over their cache lines.
// Find False Sharing ranks the cache lines that threads contend for. It uses the open profile if that has data
// addresses, and else records the target. Show Memory Tiers plots the latency of the loads at the cursor.

import * as vscode from "vscode";
import type { RenderedPage } from "../server/api/pages";
import { FieldsRequest, SharingRequest, TiersRequest } from "../server/api/requests/memory";
import { announce, command, offering, requireTrust } from "./messages";
import type { Parts } from "./parts";
import { recordRun } from "./profileFunction";
import { EditorError, editTarget } from "./remedies";

const FIELDS_PAGE = "fields";
const SHARING_PAGE = "sharing";
const TIERS_PAGE = "tiers";
/** Every profile that describes its loads offers it. */
const LOAD_EVENT = "l1-miss";

export function registerMemoryPages(parts: Parts): vscode.Disposable {
  return vscode.Disposable.from(
    parts.session.onDidChange(() => {
      const hasLoads = parts.session.profile?.events.some(({ name }) => name === LOAD_EVENT) ?? false;
      void vscode.commands.executeCommand("setContext", "asmheat.hasLoads", hasLoads);
    }),
    command("asmheat.showFields", () => showFields(parts)),
    command("asmheat.findFalseSharing", () => findFalseSharing(parts)),
    command("asmheat.showMemoryTiers", () => showMemoryTiers(parts)),
  );
}

async function showFields({ session, pages }: Parts): Promise<void> {
  const page = await session.requestWithProgress("Naming loads and stores", FieldsRequest, {});
  pages.show(FIELDS_PAGE, page, () => session.request(FieldsRequest, {}));
}

async function findFalseSharing(parts: Parts): Promise<void> {
  if (parts.session.profile && (await showSharing(parts, "show"))) return;
  requireTrust();
  await recordSharing(parts, vscode.window.activeTextEditor?.document.uri);
}

async function recordSharing(parts: Parts, scope: vscode.Uri | undefined): Promise<void> {
  const { session, targets, runner } = parts;
  const target = await targets.forRun(scope);
  if (!target) return;
  runner.repeatWith(() => recordSharing(parts, scope));
  const isOpen = await runner.run("Finding false sharing", target, scope, (run) =>
    recordRun(parts, run, { ...target, mode: "sharing", callGraph: undefined }, scope),
  );
  if (!isOpen) return;
  announce(session.profile?.problems ?? [], "profile");
  if (!(await showSharing(parts, "showAside")))
    throw new EditorError(
      "The recording caught no load or store with its data address. Give the program more work.",
      [editTarget("args")],
    );
}

/** False if the open profile has no data addresses. */
async function showSharing({ session, pages }: Parts, how: "show" | "showAside"): Promise<boolean> {
  const page = await session.requestWithProgress("Finding false sharing", SharingRequest, {});
  const refresh = async (): Promise<RenderedPage> => {
    const next = await session.request(SharingRequest, {});
    if (next) return next;
    throw new Error("No profile with data addresses is open. Choose Find False Sharing to record one.");
  };
  if (page) pages[how](SHARING_PAGE, page, refresh);
  return page !== null;
}

async function showMemoryTiers({ session, pages }: Parts): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  const position = editor && { uri: editor.document.uri.toString(), line: editor.selection.active.line };
  const page = await offering(
    [{ title: "Record Loads", command: "asmheat.findFalseSharing" }],
    session.requestWithProgress("Reading latencies", TiersRequest, { position }),
  );
  pages.show(TIERS_PAGE, page, () => session.request(TiersRequest, { position }));
}
