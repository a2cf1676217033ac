// What the features share.

import type * as vscode from "vscode";
import type { Listings } from "./listings";
import type { Pages } from "./pages";
import type { Runner } from "./runner";
import type { Session } from "./session";
import type { TargetPicker } from "./targets/picker";
import type { Verdicts } from "./verdicts";

export interface Parts {
  context: vscode.ExtensionContext;
  session: Session;
  listings: Listings;
  pages: Pages;
  targets: TargetPicker;
  runner: Runner;
  verdicts: Verdicts;
}
