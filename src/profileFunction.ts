// Profile Function: the user right-clicks in a function, and we build, record, and show that function's heat.
// The user may go on typing meanwhile, so the end of a run leaves the keyboard and the cursor where they are.

import * as vscode from "vscode";
import type { Problem } from "../server/api/problems";
import { announce, command, requireTrust, showFailure } from "./messages";
import type { Parts } from "./parts";
import type { ReadyRun } from "./runner";
import { recordSettings } from "./settings";
import { functionAtCursor, showCodeOf, showHottestListing } from "./showAssembly";
import type { Subject } from "./targets/named";
import type { Target } from "./targets/target";

/** Holds the function that was last profiled, so that Run Again works after a reload. */
const MEMORY_KEY = "lastFunction.v1";

/** With `isTest`, it is a test's or a benchmark's own function, whose time is in those that it calls. */
type ChosenFunction = Subject & { isTest?: boolean };

export function registerProfileFunction(parts: Parts): vscode.Disposable {
  const { context, session, targets, runner } = parts;
  const last = context.workspaceState.get<ChosenFunction>(MEMORY_KEY);
  if (last) runner.repeatWith(() => profile(parts, last, true));
  return vscode.Disposable.from(
    command("asmheat.profileFunction", async () => {
      requireTrust();
      await profile(parts, await functionAtCursor(session));
    }),
    command("asmheat.selectTarget", () => {
      requireTrust();
      return targets.choose(vscode.window.activeTextEditor?.document.uri);
    }),
  );
}

export async function profile(parts: Parts, chosen: ChosenFunction, isRepeat = false): Promise<void> {
  const { context, session, targets, runner, verdicts } = parts;
  const source = vscode.Uri.parse(chosen.uri);
  const target = await targets.forRun(source, isRepeat || chosen.isTest ? undefined : chosen);
  if (!target) return;
  runner.repeatWith(() => profile(parts, chosen, true));
  void context.workspaceState.update(MEMORY_KEY, chosen);
  const known = isRepeat ? session.profile?.problems : undefined;
  let shown: Promise<unknown> | undefined;
  const show = (): Promise<unknown> =>
    (shown ??= isRepeat ? showAgain(parts, chosen) : showFirst(parts, chosen));
  const params = await runner.run(`Profiling ${chosen.name}`, target, source, async (run) => {
    const subject = { name: chosen.isTest ? undefined : chosen.name, show };
    return (await recordRun(parts, run, target, source, subject)) ? run.params : undefined;
  });
  if (!params) return;
  try {
    await show();
  } finally {
    announce(withoutRepeats(session.profile?.problems ?? [], known), "profile");
    verdicts.follow({ target, scope: source }, params, isRepeat).catch(showFailure);
  }
}

function showFirst({ session, listings }: Parts, chosen: ChosenFunction): Promise<unknown> {
  return chosen.isTest
    ? showHottestListing(session, listings, true)
    : showCodeOf(session, listings, chosen, "hottest");
}

/** The listing and the status bar tell each run's times. As warnings, they would pile up, each with other figures. */
function withoutRepeats(problems: Problem[], known: Problem[] = []): Problem[] {
  const isOfTime = ({ code }: Problem): boolean => code === "time-not-shown";
  return known.some(isOfTime) ? problems.filter((problem) => !isOfTime(problem)) : problems;
}

/** A listing that is in view has followed the new run already, and keeps its place. */
async function showAgain(parts: Parts, chosen: ChosenFunction): Promise<void> {
  const { session, listings } = parts;
  const inView = await listings.hotInView();
  session.refreshCodeLenses();
  if (inView) return announce(inView.problems, "profile");
  // The edit that is being measured may have renamed or removed the function.
  await showFirst(parts, chosen).catch(() => showHottestListing(session, listings, true));
}

/** Records a target that is ready, and opens the result. The `subject` is shown before the run is kept. False if it is no longer open then. */
export async function recordRun(
  { session, listings }: Parts,
  { params, report, token }: ReadyRun,
  { name, mode, callGraph, interactive: isInteractive }: Target,
  scope: vscode.Uri | undefined,
  subject?: { name?: string; show: () => Promise<unknown> },
): Promise<boolean> {
  const output = await session.recordingPath(name);
  const labels = { target: name, function: subject?.name };
  const isOpen = await session.record(
    { ...params, ...recordSettings(scope), output, mode, callGraph, labels, isInteractive },
    report,
    token,
    (open) => listings.keepingPlace(open).then(subject?.show),
  );
  session.output.appendLine(`The recording is in ${output}`);
  return isOpen;
}
