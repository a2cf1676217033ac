// What Count Events and Measure Calls share: running on a host, keeping the result, and its page.

import type { CancellationToken, Connection } from "vscode-languageserver/node";
import type { RenderedPage } from "../../api/pages";
import type { Measured, MeasureParams } from "../../api/requests/measuring";
import { OutputNotification } from "../../api/requests/protocol";
import type { ResultKind } from "../../api/results";
import { UserError } from "../../base/errors";
import type { Problem } from "../../base/problem";
import type { Task } from "../../base/task";
import type { Host } from "../../measure/capture/host/host";
import type { Hosts } from "../../measure/capture/hosts";
import { keepResult } from "../../measure/runs/measurements";
import { factsOf } from "../../measure/runs/origin";
import type { Run } from "../../measure/runs/run";
import { ElfFile } from "../../read/binary/elf";
import { codeIdOf } from "../../read/binary/sameCode";
import { note } from "../../report/page/content";
import type { Page } from "../../report/page/model";
import { OutputRelay } from "./output";
import { renderedPage } from "./renderedPage";
import { asTask } from "./requests";
import type { Workspace } from "./workspace";

export class Measurer<R extends { problems: Problem[] }> {
  constructor(
    private readonly server: { connection: Connection; workspace: Workspace; hosts: Hosts },
    private readonly kind: ResultKind,
    private readonly pageOf: (result: R) => Page,
  ) {}

  measure(
    params: MeasureParams,
    cancellation: CancellationToken,
    work: (host: Host, onOutput: (text: string) => void, task: Task) => Promise<R>,
  ): Promise<Measured> {
    const { connection, workspace, hosts } = this.server;
    return asTask(connection, params.workDoneToken, cancellation, async (task) => {
      const host = await hosts.open(params, task);
      const relay = new OutputRelay((text) => void connection.sendNotification(OutputNotification, { text }));
      const result = await work(host, relay.write, task).finally(() => relay.end());
      const origin = {
        ...params.labels,
        host: params.host,
        workload: params.workload,
        wasStopped: params.durationSeconds !== undefined,
      };
      await keepResult(workspace.runs, this.openRunOf(params) ?? origin, this.kind, result);
      return { page: this.render(result), problems: result.problems };
    });
  }

  kept(id: string, read: (run: Run) => R | undefined): RenderedPage {
    const run = this.server.workspace.runs.get(id);
    const result = read(run);
    if (result) return this.render(result);
    throw new UserError(`There are no ${this.kind} in ${run.title}. Choose another run.`);
  }

  /** The open run, if it recorded this very build with the same command, and has no such result yet. */
  private openRunOf({ host, workload }: MeasureParams): Run | undefined {
    const { run, view } = this.server.workspace;
    if (!run || run.exportedFile !== undefined || run.resultKinds.includes(this.kind)) return undefined;
    if ("pid" in workload || (host !== undefined && !workload.upload)) return undefined;
    const now = factsOf({ host, workload });
    const elf = ElfFile.tryOpen(workload.program);
    const codeId = elf && codeIdOf(elf);
    elf?.close();
    const isSameBuild =
      codeId !== undefined &&
      view?.profile.modules.some(
        (module) => module.recorded.buildId === elf?.buildId && module.codeId() === codeId,
      );
    const isSameCommand =
      now.launch?.environment === run.manifest.launch?.environment &&
      now.host === run.manifest.host &&
      now.command.join("\0") === run.manifest.command.join("\0");
    return isSameBuild && isSameCommand ? run : undefined;
  }

  private render(result: R): RenderedPage {
    const { title, sections } = this.pageOf(result);
    const notes = result.problems.map(({ message }) => note(message));
    return renderedPage({
      title,
      sections: [...sections, ...(notes.length > 0 ? [{ title: "Notes", blocks: notes }] : [])],
    });
  }
}
