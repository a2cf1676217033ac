// What all requests share: errors that read as messages, progress and cancellation.

import {
  type CancellationToken,
  type Connection,
  LSPErrorCodes,
  ResponseError,
  WorkDoneProgress,
  type WorkDoneProgressBegin,
  type WorkDoneProgressEnd,
  type WorkDoneProgressReport,
} from "vscode-languageserver/node";
import { explain, UserError } from "../../base/errors";
import type { Task } from "../../base/task";

const REPORT_INTERVAL_MS = 100;

export function answering<P, R>(handle: (params: P) => R | Promise<R>): (params: P) => Promise<R> {
  return async (params) => {
    try {
      return await handle(params);
    } catch (error) {
      if (error instanceof ResponseError) throw error;
      const remedy = error instanceof UserError ? error.remedy : undefined;
      throw new ResponseError(LSPErrorCodes.RequestFailed, explain(error), remedy);
    }
  };
}

export async function asTask<R>(
  connection: Connection,
  token: string | undefined,
  cancellation: CancellationToken,
  work: (task: Task) => Promise<R>,
): Promise<R> {
  const stop = new AbortController();
  cancellation.onCancellationRequested(() =>
    stop.abort(new ResponseError(LSPErrorCodes.RequestCancelled, "Stopped.")),
  );
  const send = (value: WorkDoneProgressBegin | WorkDoneProgressReport | WorkDoneProgressEnd): void => {
    if (token !== undefined) void connection.sendProgress(WorkDoneProgress.type, token, value);
  };
  let last = { message: "", timeMs: 0 };
  const report: Task["report"] = (message, fraction) => {
    if (message === last.message && Date.now() - last.timeMs < REPORT_INTERVAL_MS) return;
    last = { message, timeMs: Date.now() };
    send({
      kind: "report",
      message,
      percentage: fraction === undefined ? undefined : Math.floor(fraction * 100),
    });
  };
  send({ kind: "begin", title: "asmheat", cancellable: true });
  try {
    return await answering(work)({ signal: stop.signal, report });
  } finally {
    send({ kind: "end" });
  }
}
