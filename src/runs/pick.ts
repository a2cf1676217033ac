// How a run is shown in a list, and asking for one.

import * as vscode from "vscode";
import { type ListedRun, ListRunsRequest } from "../../server/api/requests/runs";
import type { RunSummary } from "../../server/api/runs";
import { marksOf, measuredIn, runTitle, shortTime, speedText } from "../../server/api/runText";
import { plain } from "../messages";
import { EditorError, PROFILE_FUNCTION } from "../remedies";
import type { Session } from "../session";

/** "blur, 14:02:31, 1.8x faster". */
export function runLabel(run: ListedRun): string {
  return plain([runTitle(run), speedText(run.change)].filter(Boolean).join(", "));
}

/** A run with no name has its time in its title. */
export function timeIfNamed({ name, time }: RunSummary): string | null {
  return name && shortTime(time);
}

/** The open run comes first, so that Enter chooses it. Those of other folders come last. */
export async function pickRun(
  session: Session,
  title: string,
  isWanted: (run: RunSummary) => boolean = () => true,
): Promise<RunSummary | undefined> {
  const { runs, open } = await session.request(ListRunsRequest, {});
  if (runs.length === 0)
    throw new EditorError("No runs are kept yet. Each Profile Function makes one.", [PROFILE_FUNCTION]);
  const rank = ({ id, isHere }: (typeof runs)[number]): number => (id === open ? 0 : isHere ? 1 : 2);
  const items = runs
    .filter((run) => isWanted(run))
    .sort((a, b) => rank(a) - rank(b))
    .map((run) => ({
      run,
      label: runLabel(run),
      description: joined([timeIfNamed(run), run.function, run.id === open && "open", marksOf(run)]),
      detail: joined([measuredIn(run), run.host, run.command.join(" "), !run.isHere && run.project]),
    }));
  if (items.length === 0) throw new Error(`${title} applies to none of the runs that are kept.`);
  const options = { title, placeHolder: "Choose a run", matchOnDescription: true, matchOnDetail: true };
  return (await vscode.window.showQuickPick(items, options))?.run;
}

export function joined(parts: (string | false | null)[]): string {
  return plain(parts.filter(Boolean).join(" · "));
}
