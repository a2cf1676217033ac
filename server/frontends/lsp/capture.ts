// The requests that record a program, here or on a host, and those that ask about hosts.

import { PassThrough } from "node:stream";
import { setTimeout } from "node:timers/promises";
import type { Connection } from "vscode-languageserver";
import * as protocol from "../../api/requests/protocol";
import { printable } from "../../base/text";
import { configuredHosts, type FetchOptions, type Measurer } from "../../engine/measurer";
import { renderCheckup } from "../../report/checkup";
import { relayingOutput } from "./output";
import { answering, asTask } from "./requests";
import type { Workspace } from "./workspace";

const MAX_SHOWING_MS = 3000;

export function handleCapture(connection: Connection, workspace: Workspace, measurer: Measurer): void {
  const optionsOf = <P extends protocol.FetchParams>(params: P): P & FetchOptions => ({
    ...params,
    ...workspace.searchPaths(params),
    project: workspace.project,
  });
  // It is made as soon as a run is asked for, so that what is typed ahead of the program's start waits for it.
  let typed: PassThrough | undefined;
  connection.onNotification(protocol.InputNotification, ({ text }) => {
    if (typed?.writable) void (text === null ? typed.end() : typed.write(text));
  });
  connection.onRequest(protocol.RecordRequest, (params, cancellation) => {
    const input = (typed =
      params.isInteractive && "program" in params.workload ? new PassThrough() : undefined);
    return asTask(connection, params.workDoneToken, cancellation, (task) =>
      workspace.showWhileKept(
        (onOpened) =>
          relayingOutput(connection, (onOutput) =>
            measurer.record({ ...optionsOf(params), input, onOutput, onOpened }, task),
          ),
        (summary) => showEarly(connection, { ...summary, title: printable(params.labels?.target ?? "") }),
      ),
    );
  });
  connection.onRequest(protocol.FetchRequest, (params, cancellation) =>
    asTask(connection, params.workDoneToken, cancellation, async (task) =>
      workspace.show(await measurer.fetch(optionsOf(params), task)),
    ),
  );
  connection.onRequest(protocol.CheckHostRequest, (params, cancellation) =>
    asTask(connection, undefined, cancellation, async (task) => {
      const checkup = await measurer.checkHost(params, task);
      return { ...checkup, text: renderCheckup(checkup) };
    }),
  );
  connection.onRequest(
    protocol.FindContainerRequest,
    answering((choice) => measurer.findContainer(choice, {})),
  );
  connection.onRequest(
    protocol.ListHostsRequest,
    answering(({ sshConfig }) => configuredHosts(sshConfig)),
  );
  connection.onRequest(
    protocol.ListProcessesRequest,
    answering((choice) => measurer.listProcesses(choice)),
  );
}

/** A slow editor must not put off keeping the run for long. */
async function showEarly(connection: Connection, summary: protocol.ProfileSummary): Promise<void> {
  await Promise.race([
    connection.sendRequest(protocol.RecordedRequest, summary),
    setTimeout(MAX_SHOWING_MS, undefined, { ref: false }),
  ]);
}
