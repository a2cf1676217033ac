// The requests that run something, here or on a host.

import { PassThrough } from "node:stream";
import type { Connection } from "vscode-languageserver/node";
import * as protocol from "../../api/requests/protocol";
import { checkHost } from "../../measure/capture/doctor";
import { listProcesses } from "../../measure/capture/host/processes";
import { Hosts } from "../../measure/capture/hosts";
import { fetchRecording, perfCommand, record } from "../../measure/capture/record";
import { configuredHosts } from "../../measure/capture/ssh/config";
import { renderCheckup } from "../../report/checkup";
import { OutputRelay } from "./output";
import { answering, asTask } from "./requests";
import type { Workspace } from "./workspace";

/** ssh's questions go to the editor. */
export function editorHosts(connection: Connection): Hosts {
  return new Hosts(
    async (question) => (await connection.sendRequest(protocol.QuestionRequest, question)) ?? undefined,
  );
}

export function handleCapture(connection: Connection, workspace: Workspace, hosts: Hosts): void {
  // It is made as soon as a run is asked for, so that what is typed ahead of the program's start waits for it.
  let typed: PassThrough | undefined;
  connection.onNotification(protocol.InputNotification, ({ text }) => {
    if (typed?.writable) void (text === null ? typed.end() : typed.write(text));
  });
  connection.onRequest(protocol.RecordRequest, (params, cancellation) => {
    const input = (typed =
      params.isInteractive && "program" in params.workload ? new PassThrough() : undefined);
    return asTask(connection, params.workDoneToken, cancellation, async (task) => {
      const host = await hosts.open(params, task);
      const relay = new OutputRelay(
        (text) => void connection.sendNotification(protocol.OutputNotification, { text }),
      );
      const options = {
        ...params,
        ...workspace.searchPaths(params),
        store: workspace.runs,
        input,
        onOutput: relay.write,
      };
      return workspace.show(record(host, options, task).finally(() => relay.end()));
    });
  });
  connection.onRequest(protocol.FetchRequest, (params, cancellation) =>
    asTask(connection, params.workDoneToken, cancellation, async (task) => {
      const options = { ...params, ...workspace.searchPaths(params), store: workspace.runs };
      return workspace.show(fetchRecording(await hosts.open(params, task), options, task));
    }),
  );
  connection.onRequest(protocol.CheckHostRequest, (params, cancellation) =>
    asTask(connection, undefined, cancellation, async (task) => {
      const host = await hosts.open(params, task);
      const checkup = await checkHost(host, perfCommand(host, params.perfPath), task.signal);
      return { ...checkup, text: renderCheckup(checkup) };
    }),
  );
  connection.onRequest(
    protocol.ListHostsRequest,
    answering(({ sshConfig }) => configuredHosts(sshConfig)),
  );
  connection.onRequest(
    protocol.ListProcessesRequest,
    answering(async (choice) => listProcesses(await hosts.open(choice))),
  );
}
