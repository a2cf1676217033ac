// The ways to a function's assembly: from its source (Show Assembly, or its code lens) and from the list of
// hot functions. Where a function has several copies, the user picks among them, hottest first.

import * as vscode from "vscode";
import {
  type CodePlace,
  FindCodeRequest,
  FunctionAtRequest,
  SHOW_ASSEMBLY_COMMAND,
  type SourcePosition,
} from "../server/api/requests/protocol";
import type { Listings } from "./listings";
import { announce, command, inform, plain } from "./messages";
import { revealSource } from "./panes";
import type { Session } from "./session";

export const SHOW_FUNCTION_COMMAND = "asmheat.showFunction";

export function registerShowAssembly(session: Session, listings: Listings): vscode.Disposable {
  return vscode.Disposable.from(
    // A code lens passes a position; a menu passes the file's URI, or nothing.
    command(SHOW_ASSEMBLY_COMMAND, (given?: SourcePosition | vscode.Uri) =>
      showCodeOf(session, listings, given && "line" in given ? given : cursorPosition(), "ask"),
    ),
    command(SHOW_FUNCTION_COMMAND, (uri: string) => showWithSource(listings, uri)),
  );
}

export async function functionAtCursor(session: Session): Promise<SourcePosition & { name: string }> {
  const position = cursorPosition();
  const found = await session.request(FunctionAtRequest, position);
  if (!found) throw new Error("There is no function here. Right-click inside a function's body.");
  return { ...position, name: found.name };
}

function cursorPosition(): SourcePosition {
  const editor = vscode.window.activeTextEditor;
  if (editor?.document.uri.scheme !== "file")
    throw new Error("Put the cursor inside a function, in a saved source file.");
  return { uri: editor.document.uri.toString(), line: editor.selection.active.line };
}

/** "hottest" is for the end of a run: it asks nothing, and leaves the keyboard where it is. */
export async function showCodeOf(
  session: Session,
  listings: Listings,
  source: SourcePosition & { name?: string },
  choice: "hottest" | "ask",
): Promise<void> {
  const { name, lines, places, message } = await session.request(FindCodeRequest, source);
  const isOfRun = choice === "hottest";
  if (message && (isOfRun || places.length === 0)) inform(message);
  if (places.length === 0) return showHottestListing(session, listings, isOfRun);
  const place = choice === "ask" && places.length > 1 ? await pickPlace(name, places) : places[0];
  if (!place) return;
  if (!message && isOfRun && places.length > 1) {
    inform(
      `${name} has code in ${places.length} functions, and this is the hottest. Its code lens leads to the others.`,
    );
  }
  // A function's own listing knows its hottest instruction after skid correction, even with no line table.
  const aim = place.isInlined ? { address: place.address, within: { uri: source.uri, ...lines } } : {};
  announce((await listings.show(place.listing, aim, isOfRun)).problems, isOfRun ? "profile" : "opened");
}

/** It also brings up the function's source, in place of whatever the user was looking at. */
export async function showHottest(session: Session, listings: Listings): Promise<void> {
  const uri = session.profile?.hottest;
  if (uri) await showWithSource(listings, uri);
}

export async function showHottestListing(
  session: Session,
  listings: Listings,
  preserveFocus: boolean,
): Promise<void> {
  const uri = session.profile?.hottest;
  if (uri) await listings.show(uri, {}, preserveFocus);
}

async function showWithSource(listings: Listings, uri: string): Promise<void> {
  const { source, problems } = await listings.get(vscode.Uri.parse(uri), true);
  if (source) await revealSource(source);
  await listings.show(uri);
  announce(problems);
}

async function pickPlace(name: string, places: CodePlace[]): Promise<CodePlace | undefined> {
  const items = places.map((place) => ({
    label: plain(`${place.share}  ${place.name}`),
    description: plain(place.isInlined ? `inlined · ${place.module}` : place.module),
    place,
  }));
  return (await vscode.window.showQuickPick(items, { placeHolder: `Where the code of ${name} is` }))?.place;
}
