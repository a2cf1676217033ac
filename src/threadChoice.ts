// Narrow to Process or Thread lists who has samples, busiest first. All heat is then of the ones picked.

import * as vscode from "vscode";
import type { ThreadChoice } from "../server/api/opening";
import { NarrowRequest, type ThreadSummary } from "../server/api/requests/protocol";
import { command, plain } from "./messages";
import type { Session } from "./session";

interface Item extends vscode.QuickPickItem {
  choice: ThreadChoice;
}

export function registerThreadChoice(session: Session): vscode.Disposable {
  return command("asmheat.narrow", async () => {
    const threads = session.required.threads;
    const everything: Item = { label: "Everything", description: samplesIn(threads), choice: {} };
    const picked = await vscode.window.showQuickPick([everything, ...itemsFor(threads)], {
      placeHolder: "The process or thread whose samples to show",
      matchOnDescription: true,
    });
    if (picked) await session.loadWithProgress("Narrowing the profile", NarrowRequest, picked.choice);
  });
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
