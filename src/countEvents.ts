// Count Events: the user picks what to count, and we build the target, run it several times, and show a page of
// counters, ratios and top-down.

import * as vscode from "vscode";
import type { Problem } from "../server/api/problems";
import { CountRequest, KeptCountersRequest } from "../server/api/requests/measuring";
import type { RunSummary } from "../server/api/runs";
import { announce, command, plain, requireTrust } from "./messages";
import type { Parts } from "./parts";
import { EditorError, openSetting } from "./remedies";
import { requireRepeatableInput } from "./runner";
import { configuration } from "./settings";

const PAGE_ID = "counters";
const MEMORY_KEY = "eventLists.v1";
const MAX_REMEMBERED = 5;
/** The page states the other problems. These put its figures in doubt. */
const DOUBTS = [
  "program-crashed",
  "program-failed",
  "unknown-event",
  "event-refused",
  "lost-events",
  "run-not-kept",
  "stdin-empty",
];

export function registerCountEvents(parts: Parts): vscode.Disposable {
  const { context, session, pages } = parts;
  return vscode.Disposable.from(
    command("asmheat.countEvents", async () => {
      requireTrust();
      const events = await pickEvents(context.workspaceState);
      if (events) await count(parts, events, vscode.window.activeTextEditor?.document.uri);
    }),
    command("asmheat.showCounters", async ({ id }: RunSummary) =>
      pages.show(PAGE_ID, await session.request(KeptCountersRequest, { run: id })),
    ),
  );
}

async function count(parts: Parts, events: string[], scope: vscode.Uri | undefined): Promise<void> {
  const { session, pages, targets, runner } = parts;
  const target = await targets.forRun(scope);
  if (!target) return;
  const runs = configuration(scope).get<unknown>("counterRuns");
  if (typeof runs !== "number" || !Number.isInteger(runs) || runs < 1)
    throw new EditorError(
      "The setting asmheat.counterRuns must be a whole number above 0. Correct it in settings.json.",
      [openSetting("asmheat.counterRuns")],
    );
  runner.repeatWith(() => count(parts, events, scope));
  requireRepeatableInput(target);
  const choices = { events, runs, durationSeconds: target.duration, labels: { target: target.name } };
  const { page, problems } = await runner.run(
    `Counting events of ${target.name}`,
    target,
    scope,
    ({ params, report, token }) =>
      session.longRequest(CountRequest, { ...params, ...choices }, report, token),
  );
  pages.showAside(PAGE_ID, page);
  announceDoubts(problems);
}

export function announceDoubts(problems: Problem[]): void {
  announce(
    problems.filter(({ code }) => DOUBTS.includes(code)),
    "measurement",
  );
}

/** Empty for the general set, and undefined if the user gave up. */
async function pickEvents(memory: vscode.Memento): Promise<string[] | undefined> {
  const remembered = memory.get<string[]>(MEMORY_KEY, []);
  const items: (vscode.QuickPickItem & { events?: string[] })[] = [
    {
      label: "General events",
      description: "time, IPC, branch and cache misses, and top-down on Neoverse",
      events: [],
    },
    ...remembered.map((list) => ({ label: plain(list), events: [list] })),
    { label: "Name events…" },
  ];
  const picked = await vscode.window.showQuickPick(items, { placeHolder: "What to count" });
  if (!picked || picked.events) return picked?.events;
  const typed = await vscode.window.showInputBox({
    title: "Events to count",
    prompt: "perf's names, Arm's names or raw codes, joined by commas",
    placeHolder: "cycles,instructions,L1D_CACHE,L1D_CACHE_REFILL,r17",
    value: remembered.at(0),
    ignoreFocusOut: true,
  });
  const list = typed?.trim();
  if (!list) return undefined;
  await memory.update(MEMORY_KEY, [...new Set([list, ...remembered])].slice(0, MAX_REMEMBERED));
  return [list];
}
