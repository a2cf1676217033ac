// Narrow to Process or Thread lists who has samples, busiest first, and the overview's timeline narrows to a stretch of time.
// All heat is then of that part. Each leaves the other as it is.

import * as vscode from "vscode";
import { NARROW_TIME_COMMAND } from "../server/api/constants";
import type { Narrowing, TimeRange } from "../server/api/opening";
import { NarrowRequest, type ThreadSummary } from "../server/api/requests/protocol";
import { command, plain } from "./messages";
import type { Session } from "./session";

interface Item extends vscode.QuickPickItem {
  choice: Narrowing;
}

export function registerThreadChoice(session: Session): vscode.Disposable {
  const narrow = (changes: Narrowing): Thenable<void> =>
    session.loadWithProgress("Narrowing the profile", NarrowRequest, {
      ...session.required.reopen.choice,
      ...changes,
    });
  return vscode.Disposable.from(
    command("asmheat.narrow", async () => {
      const choice = await pickThreads(session.required.threads);
      if (choice) await narrow({ processes: undefined, threads: undefined, ...choice });
    }),
    command(NARROW_TIME_COMMAND, (time?: TimeRange) => narrow({ time })),
  );
}

async function pickThreads(threads: ThreadSummary[]): Promise<Narrowing | undefined> {
  const everything: Item = { label: "Everything", description: samplesIn(threads), choice: {} };
  const options = { placeHolder: "The process or thread whose samples to show", matchOnDescription: true };
  return (await vscode.window.showQuickPick([everything, ...itemsFor(threads)], options))?.choice;
}

/** Each process, and below it its threads if it has several. */
function itemsFor(threads: ThreadSummary[]): Item[] {
  return [...new Set(threads.map(({ pid }) => pid))].flatMap((pid) => {
    const own = threads.filter((thread) => thread.pid === pid);
    const whole = {
      label: `$(server-process) ${plain(own[0].processName)}`,
      description: `process ${pid} · ${samplesIn(own)}`,
      choice: { processes: [String(pid)] },
    };
    const parts = own.map((thread) => ({
      label: `$(blank) ${plain(thread.name)}`,
      description: `thread ${thread.tid} · ${samplesIn([thread])}`,
      choice: { threads: [String(thread.tid)] },
    }));
    return own.length > 1 ? [whole, ...parts] : [whole];
  });
}

function samplesIn(threads: ThreadSummary[]): string {
  return `${threads.reduce((total, { samples }) => total + samples, 0).toLocaleString("en-US")} samples`;
}
