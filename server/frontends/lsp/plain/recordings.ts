// Opens a recording for an editor that cannot ask for one, and opens it again whenever perf has replaced it.

import fs from "node:fs";
import path from "node:path";
import { type Connection, MessageType, ShowMessageNotification } from "vscode-languageserver/node";
import type { OpenParams } from "../../../api/requests/protocol";
import { explain } from "../../../base/errors";
import { printable } from "../../../base/text";
import { Session } from "../../../engine/session";
import type { Workspace } from "../workspace";

const POLL_MS = 1000;

export class Recordings {
  private watched?: OpenParams;
  private loading?: AbortController;

  constructor(
    private readonly connection: Connection,
    private readonly workspace: Workspace,
  ) {}

  /** A file that is not there yet is opened when it comes. Only one that the user named is missed aloud. */
  async start(params: OpenParams, isNamed: boolean): Promise<void> {
    this.watch(params);
    if (isNamed || fs.existsSync(params.path)) await this.open(params);
  }

  /** Does nothing if another profile has been asked for meanwhile. */
  async open(params: OpenParams, mustBeFinished = false): Promise<void> {
    const { workspace } = this;
    this.loading?.abort();
    const { signal } = (this.loading = new AbortController());
    const before = workspace.shown?.session;
    const progress = await this.connection.window.createWorkDoneProgress();
    progress.begin("asmheat", undefined, printable(path.basename(params.path)));
    try {
      const task = { signal, report: (message: string) => progress.report(message) };
      const session = await Session.open({ ...params, ...workspace.searchPaths(params) }, task);
      const isEarly = mustBeFinished && session.problems().some(({ code }) => code === "unfinished");
      if (isEarly || signal.aborted || workspace.shown?.session !== before) return session.close();
      const { problems } = workspace.show(session);
      this.watch(params);
      for (const { message } of problems) this.tell(MessageType.Warning, message);
      if (params.event) workspace.selectEvent(params.event);
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      progress.done();
    }
  }

  close(): void {
    this.loading?.abort();
    this.unwatch();
    this.workspace.close();
  }

  report(error: unknown): void {
    this.tell(MessageType.Error, explain(error));
  }

  tell(type: MessageType, message: string): void {
    void this.connection.sendNotification(ShowMessageNotification.type, {
      type,
      message: printable(message),
    });
  }

  /** Polling also sees a file that is renamed into place, or lies on a network drive. */
  private watch(params: OpenParams): void {
    if (params.path === this.watched?.path) return void (this.watched = params);
    this.unwatch();
    this.watched = params;
    fs.watchFile(params.path, { interval: POLL_MS, persistent: false }, ({ size }) => {
      const shown = this.workspace.shown?.session.identity().origin.path ?? params.path;
      if (size === 0 || !this.watched || shown !== params.path) return;
      // The event that the user has chosen since carries over.
      const event = this.workspace.shown ? undefined : this.watched.event;
      // While perf is still writing, the file may well be unreadable. The heat that is showing then stays.
      this.open({ ...this.watched, event }, true).catch((error) =>
        this.connection.console.log(explain(error)),
      );
    });
  }

  private unwatch(): void {
    if (this.watched) fs.unwatchFile(this.watched.path);
    this.watched = undefined;
  }
}
