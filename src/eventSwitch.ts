// Switch Heat Event: chooses the event that colours the heat and orders the hot functions.

import * as vscode from "vscode";
import { SelectEventRequest } from "../server/api/requests/protocol";
import type { Listings } from "./listings";
import { command, plain } from "./messages";
import type { Session } from "./session";

export function registerEventSwitch(session: Session, listings: Listings): vscode.Disposable {
  return command("asmheat.switchEvent", async () => {
    const profile = session.required;
    const items = profile.events.map(({ name, label, samples }) => ({
      label: plain(label),
      description: `${samples.toLocaleString("en-US")} samples${name === profile.event ? " · shown now" : ""}`,
      name,
    }));
    const picked = await vscode.window.showQuickPick(items, {
      placeHolder: "The event that colours the heat",
    });
    if (!picked) return;
    const switched = await session.request(SelectEventRequest, { event: picked.name });
    await listings.keepingPlace(() => session.setProfile(switched));
    await listings.revealHottest();
  });
}
