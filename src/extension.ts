// Wires the features together. Each lives in its own file, which starts with what the user sees.

import type * as vscode from "vscode";
import { registerActions } from "./actions";
import { registerAgentTools } from "./agents";
import { registerAnalyzeFunction } from "./analyzeFunction";
import { registerCallers } from "./callers";
import { registerColdBlockCommands } from "./coldBlocks";
import { Comparing, registerComparison } from "./comparison";
import { registerCountEvents } from "./countEvents";
import { linkCursors } from "./cursorLink";
import { registerEventSwitch } from "./eventSwitch";
import { registerHostCommands } from "./hostCommands";
import { showHotFunctions } from "./hotFunctions";
import { registerHotInstructionCommands } from "./hotInstructions";
import { registerHotLines } from "./hotLines";
import { paintListings } from "./listingHeat";
import { Listings } from "./listings";
import { registerMeasureCalls } from "./measureCalls";
import { registerMemoryPages } from "./memory";
import { registerOpenRecording } from "./openRecording";
import { registerOverview } from "./overview";
import { Pages } from "./pages";
import { registerProfileFunction } from "./profileFunction";
import { registerRemarks } from "./remarks";
import { restoreLastProfile } from "./restore";
import { followRuleSettings } from "./ruleSettings";
import { Runner } from "./runner";
import { registerRuns } from "./runs";
import { Session } from "./session";
import { registerShowAssembly } from "./showAssembly";
import { registerSkidToggle } from "./skidToggle";
import { paintSources } from "./sourceHeat";
import { showStatus } from "./statusBar";
import { registerTargetMending } from "./targets/mending";
import { TargetPicker } from "./targets/picker";
import { registerTestLenses } from "./testLenses";
import { registerThreadChoice } from "./threadChoice";
import { registerTryFix } from "./tryFix";
import { Verdicts } from "./verdicts";
import { registerWalkthrough } from "./walkthrough";

let session: Session | undefined;

export function activate(context: vscode.ExtensionContext): void {
  session = new Session(context);
  const listings = new Listings(session);
  const targets = new TargetPicker(context.workspaceState, session);
  const runner = new Runner(session);
  const pages = new Pages(context, session, listings);
  const verdicts = new Verdicts(session, runner, targets, pages);
  const parts = { context, session, listings, pages, targets, runner, verdicts };
  const comparing = new Comparing(parts);
  context.subscriptions.push(
    listings,
    pages,
    runner,
    verdicts,
    registerProfileFunction(parts),
    registerTestLenses(parts),
    registerTryFix(parts),
    registerAnalyzeFunction(context.workspaceState, session, listings, targets),
    registerOpenRecording(session, listings),
    registerHostCommands(parts),
    registerTargetMending(parts),
    registerShowAssembly(session, listings),
    registerHotInstructionCommands(listings),
    registerColdBlockCommands(),
    registerEventSwitch(session, listings),
    registerThreadChoice(session),
    registerSkidToggle(session, listings),
    followRuleSettings(session, listings),
    showHotFunctions(context, session),
    paintSources(session),
    registerHotLines(session),
    paintListings(context, listings),
    linkCursors(listings),
    registerMemoryPages(parts),
    registerCountEvents(parts),
    registerMeasureCalls(parts),
    registerRuns(parts),
    registerComparison(parts, comparing),
    registerActions(parts, comparing),
    registerOverview(parts),
    registerCallers(parts),
    registerRemarks(parts),
    showStatus(parts),
    restoreLastProfile(parts),
    registerWalkthrough(parts),
    registerAgentTools(context),
  );
}

export function deactivate(): Promise<void> | undefined {
  return session?.stop();
}
