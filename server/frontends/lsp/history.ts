// The requests about kept runs.

import fs from "node:fs";
import path from "node:path";
import type { Connection } from "vscode-languageserver/node";
import * as protocol from "../../api/requests/runs";
import type { RunSummary } from "../../api/runs";
import { lazy } from "../../base/collections";
import { realPath, unlessUnreadable } from "../../base/inputFile";
import { answering, asTask } from "./requests";
import type { Workspace } from "./workspace";

/** One change is several events. */
const SETTLE_MS = 100;

export function handleHistory(connection: Connection, workspace: Workspace): void {
  const watch = lazy(() => watchRuns(connection, workspace.runs.folder));
  connection.onRequest(
    protocol.ListRunsRequest,
    answering(async () => {
      watch();
      await workspace.runs.protect();
      return listRuns(workspace);
    }),
  );
  connection.onRequest(
    protocol.ChangeRunRequest,
    answering(({ run, ...changes }) => {
      workspace.runs.change(run, changes);
      return null;
    }),
  );
  connection.onRequest(
    protocol.DeleteRunRequest,
    answering(({ run }) => workspace.runs.delete([run], { evenPinned: true }).then(() => null)),
  );
  connection.onRequest(
    protocol.LimitRunsRequest,
    answering(({ mebibytes }) => {
      workspace.runs.setLimit(mebibytes);
      return null;
    }),
  );
  connection.onRequest(
    protocol.RunSourcesRequest,
    answering(async ({ run }) => (await workspace.runs.show(run)).sources),
  );
  connection.onRequest(
    protocol.RunNotesRequest,
    answering(({ run }) => workspace.runs.notesFile(run)),
  );
  connection.onRequest(protocol.ExportRunRequest, (params, cancellation) =>
    asTask(connection, params.workDoneToken, cancellation, (task) =>
      workspace.runs.export(params.run, params, task).then(({ bytes }) => ({ bytes })),
    ),
  );
  connection.onRequest(protocol.ImportRunRequest, (params, cancellation) =>
    asTask(connection, params.workDoneToken, cancellation, (task) =>
      workspace.runs.import(params.path, workspace.searchPaths(params), task),
    ),
  );
}

function listRuns({ runs: store, shown, editor }: Workspace): protocol.RunList {
  const open = shown?.session.identity().run;
  const { runs, unreadable } = store.list();
  const changes = store.speedChanges();
  const folders = editor.workspaceFolders.map(realPath);
  const isHere = ({ project }: RunSummary): boolean =>
    folders.length === 0 ||
    folders.some((folder) => (realPath(project) + path.sep).startsWith(path.join(folder, path.sep)));
  return {
    runs: runs.map((summary) => ({ ...summary, isHere: isHere(summary), change: changes[summary.id] })),
    unreadable,
    open: open && !open.isExported ? open.id : null,
    limitMebibytes: store.limitMebibytes,
  };
}

/** Every change passes through the store's own folder, so the command line's are seen too. */
function watchRuns(connection: Connection, folder: string): void {
  let timer: NodeJS.Timeout | undefined;
  const announce = (): void => {
    clearTimeout(timer);
    timer = setTimeout(
      () => void connection.sendNotification(protocol.RunsChangedNotification, {}),
      SETTLE_MS,
    );
  };
  unlessUnreadable(() => {
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    fs.watch(folder, { persistent: false }, announce).on("error", announce);
  });
}
