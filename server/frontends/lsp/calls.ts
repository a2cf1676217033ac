// The requests of Measure Calls.

import type { Connection } from "vscode-languageserver/node";
import type { CallsResult } from "../../api/calls";
import { type CallsParams, CallsRequest, KeptCallsRequest } from "../../api/requests/measuring";
import type { FunctionQuery } from "../../measure/calls/copies";
import { measureCalls } from "../../measure/capture/calls";
import type { Hosts } from "../../measure/capture/hosts";
import { callsOf } from "../../measure/runs/measurements";
import { spansLine } from "../../read/locate/source/functions";
import { callsSections } from "../../report/calls";
import { namesOf } from "./editorFiles";
import { Measurer } from "./measuring";
import { answering } from "./requests";
import { requireFunction } from "./sourceView";
import type { Workspace } from "./workspace";

export function handleCalls(connection: Connection, workspace: Workspace, hosts: Hosts): void {
  const measurer = new Measurer<CallsResult>({ connection, workspace, hosts }, "calls", (result) => ({
    title: `Calls to ${result.function}`,
    sections: callsSections(result).map((section) => ({ ...section, title: "" })),
  }));
  connection.onRequest(CallsRequest, (params, cancellation) =>
    measurer.measure(params, cancellation, (host, onOutput, task) => {
      const options = {
        ...params,
        ...workspace.searchPaths(params),
        query: queryOf(workspace, params),
        onOutput,
      };
      return measureCalls(host, options, task);
    }),
  );
  connection.onRequest(
    KeptCallsRequest,
    answering(({ run }) => measurer.kept(run, callsOf)),
  );
}

function queryOf({ editor }: Workspace, { source: { uri, line, name } }: CallsParams): FunctionQuery {
  const source = requireFunction(editor.document(uri), line, name);
  return {
    name: source.name,
    place: { fileNames: namesOf(uri), spans: (line) => spansLine(source, line - 1) },
  };
}
