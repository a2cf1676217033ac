// The requests of Count Events.

import type { Connection } from "vscode-languageserver/node";
import type { StatResult } from "../../api/counters";
import { CountRequest, KeptCountersRequest } from "../../api/requests/measuring";
import { baseName } from "../../base/text";
import { countEvents } from "../../measure/capture/count";
import type { Hosts } from "../../measure/capture/hosts";
import { countersOf } from "../../measure/runs/measurements";
import { statSections } from "../../report/counters";
import { Measurer } from "./measuring";
import { answering } from "./requests";
import type { Workspace } from "./workspace";

export function handleCounters(connection: Connection, workspace: Workspace, hosts: Hosts): void {
  const measurer = new Measurer<StatResult>({ connection, workspace, hosts }, "counters", (result) => ({
    title: `Events of ${baseName(result.command.at(0) ?? "")}`,
    sections: statSections(result),
  }));
  connection.onRequest(CountRequest, (params, cancellation) =>
    measurer.measure(params, cancellation, (host, onOutput, task) =>
      countEvents(host, { ...params, onOutput }, task),
    ),
  );
  connection.onRequest(
    KeptCountersRequest,
    answering(({ run }) => measurer.kept(run, countersOf)),
  );
}
