// Toggle Skid Correction switches heat from the estimate of where it arose to what was measured, and back, in
// listings and in the source gutter. The status bar says which one is showing.

import type * as vscode from "vscode";
import { SelectHeatRequest } from "../server/api/requests/protocol";
import type { Listings } from "./listings";
import { command } from "./messages";
import type { Session } from "./session";

export function registerSkidToggle(session: Session, listings: Listings): vscode.Disposable {
  return command("asmheat.toggleSkidCorrection", async () => {
    const summary = await session.request(SelectHeatRequest, { isCorrected: !session.profile?.isCorrected });
    await listings.keepingPlace(() => session.setProfile(summary));
  });
}
