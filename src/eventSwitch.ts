// Switch Heat Event: chooses the event that colours the heat and orders the hot functions. Of SPE's
// measures it offers misses and latency, and the others behind one more item.

import * as vscode from "vscode";
import { type ProfileSummary, SelectEventRequest } from "../server/api/requests/protocol";
import type { Listings } from "./listings";
import { command, plain } from "./messages";
import type { Session } from "./session";

type Item = vscode.QuickPickItem & { name?: string };

export function registerEventSwitch(session: Session, listings: Listings): vscode.Disposable {
  return command("asmheat.switchEvent", async () => {
    const event = await pickEvent(session.required);
    if (event === undefined) return;
    const switched = await session.request(SelectEventRequest, { event });
    await listings.keepingPlace(() => session.setProfile(switched));
    await listings.revealHottest();
  });
}

async function pickEvent({ events, event }: ProfileSummary): Promise<string | undefined> {
  const itemOf = ({ name, label, samples }: (typeof events)[number]): Item => ({
    label: plain(label),
    description: `${samples.toLocaleString("en-US")} samples${name === event ? " · shown now" : ""}`,
    name,
  });
  const usual = events.filter(({ name, isMinor }) => !isMinor || name === event);
  const rest = events.filter((each) => !usual.includes(each));
  const more: Item = { label: "More measures…", description: "rates, means, other caches and data sources" };
  const options = { placeHolder: "The event that colours the heat" };
  const picked = await vscode.window.showQuickPick(
    [...usual.map(itemOf), ...(rest.length > 0 ? [more] : [])],
    options,
  );
  return (picked === more ? await vscode.window.showQuickPick(rest.map(itemOf), options) : picked)?.name;
}
