// The language server, and a summary of the profile that it has open. The server starts on first use.

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { LanguageClient, RevealOutputChannelOn, State, TransportKind } from "vscode-languageclient/node";
import {
  CancellationToken,
  CodeLensRequest,
  DidChangeConfigurationNotification,
  type NotificationType,
  type RequestType,
  WorkDoneProgress,
} from "vscode-languageserver-protocol";
import { EXTENSION_OPTIONS } from "../server/api/requests/clients";
import {
  LISTING_SCHEME,
  ListingTabsNotification,
  type OpenParams,
  OpenRequest,
  OutputNotification,
  type ProfileSummary,
  QuestionRequest,
  RecordedRequest,
  type RecordParams,
  RecordRequest,
} from "../server/api/requests/protocol";
import { heatSwitch } from "./heatStyles";
import { plain, showFailure, withProgress } from "./messages";
import { listingTabs } from "./panes";
import { EditorError, GET_A_PROFILE } from "./remedies";
import { analysisSettings } from "./settings";
import { putToUser } from "./sshQuestions";

/** Assembly and some languages have no id unless another extension adds one, so they go by file name. */
export const SOURCE_SELECTOR = [
  ...["c", "cpp", "rust", "go", "javascript", "java", "csharp"].map((language) => ({
    scheme: "file",
    language,
  })),
  {
    scheme: "file",
    pattern: "**/*.{s,S,sx,asm,nasm,inc,inl,tcc,ipp,f,F,for,f90,F90,f95,F95,f03,F03,f08,F08,zig,d,swift}",
  },
];

export function isSource(document: vscode.TextDocument): boolean {
  return vscode.languages.match(SOURCE_SELECTOR, document) > 0;
}

export class Session {
  /** What the profiled program prints. */
  readonly output = vscode.window.createOutputChannel("asmheat");
  /** Grows whenever a program or its build prints something. */
  outputCount = 0;
  private readonly printed = new vscode.EventEmitter<string>();
  readonly onOutput = this.printed.event;
  private readonly changed = new vscode.EventEmitter<void>();
  /** Fires when a profile opens or closes, or is to be shown in another way. */
  readonly onDidChange = this.changed.event;
  private readonly client: LanguageClient;
  private current?: ProfileSummary;
  /** The profile of a server that died, until the next one has it. */
  private lost?: OpenParams;
  /** Stops the opening of a profile that the user did not ask for. The server keeps whichever it opens last. */
  private restoring?: vscode.CancellationTokenSource;
  private restored?: ProfileSummary;
  private isStopping = false;

  constructor(private readonly context: vscode.ExtensionContext) {
    const server = {
      module: context.asAbsolutePath("dist/cli.js"),
      args: ["lsp"],
      transport: TransportKind.stdio,
    };
    this.client = new LanguageClient("asmheat", "asmheat server", server, {
      documentSelector: [...SOURCE_SELECTOR, { scheme: LISTING_SCHEME }],
      initializationOptions: () => ({ ...analysisSettings(), ...EXTENSION_OPTIONS }),
      revealOutputChannelOn: RevealOutputChannelOn.Never,
      middleware: {
        async provideCodeLenses(document, token, next) {
          if (!heatSwitch.isOn) return [];
          const lenses = await next(document, token);
          for (const { command } of lenses ?? []) if (command) command.title = plain(command.title);
          return lenses;
        },
      },
    });
    context.subscriptions.push(
      this.output,
      this.changed,
      this.printed,
      this.client.onNotification(OutputNotification, ({ text }) => {
        this.outputCount++;
        this.output.append(text);
        this.printed.fire(text);
      }),
      this.client.onRequest(QuestionRequest, putToUser),
      vscode.window.tabGroups.onDidChangeTabs(
        ({ opened, closed }) => opened.length + closed.length > 0 && this.sendTabs(),
      ),
      heatSwitch.onDidChange(() => this.refreshCodeLenses()),
      this.client.onDidChangeState(({ newState }) => this.followServer(newState)),
    );
  }

  get profile(): ProfileSummary | undefined {
    return this.current;
  }

  get required(): ProfileSummary {
    if (this.current) return this.current;
    throw new EditorError("No profile is open. Choose Profile Function, or open a recording.", GET_A_PROFILE);
  }

  /** The profile came back after a reload, and the user did not ask for it: nothing should come up by itself. */
  get isRestored(): boolean {
    return this.current !== undefined && this.current === this.restored;
  }

  setProfile(profile: ProfileSummary | undefined): void {
    this.current = profile;
    void vscode.commands.executeCommand("setContext", "asmheat.hasProfile", profile !== undefined);
    this.changed.fire();
  }

  onNotification<P>(type: NotificationType<P>, listener: (params: P) => void): vscode.Disposable {
    return this.client.onNotification(type.method, listener);
  }

  async notify<P>(type: NotificationType<P>, params: P): Promise<void> {
    if (this.client.isRunning()) await this.client.sendNotification(type.method, params);
  }

  async request<P, R>(
    type: RequestType<P, R, void>,
    params: P,
    token?: vscode.CancellationToken,
  ): Promise<R> {
    await this.client.start();
    return this.client.sendRequest<R>(type.method, params, token ?? CancellationToken.None);
  }

  /**
   * Records, and opens the result. `onOpened` runs before it is kept, and is given the step that puts it on show. False if the
   * user has closed or replaced it by the end.
   */
  async record(
    params: RecordParams,
    report: (message: string) => void,
    token: vscode.CancellationToken,
    onOpened: (show: () => void) => Promise<unknown>,
  ): Promise<boolean> {
    this.dropEarlierProfile();
    let shown: Promise<unknown> | undefined;
    const listener = this.client.onRequest(RecordedRequest, async (profile) => {
      heatSwitch.set(true);
      shown = onOpened(() => this.setProfile(profile));
      await shown;
    });
    const kept = await this.longRequest(RecordRequest, params, report, token).finally(() => {
      listener.dispose();
    });
    // The server does not wait long for a slow editor, whose early profile must not come after the kept one.
    await Promise.allSettled([shown]);
    // Work that is under way knows its profile by identity.
    if (kept) this.setProfile(Object.assign((shown && this.current) ?? {}, kept));
    return kept !== null;
  }

  /** Opens a profile with no word of failure. Any other that is opened meanwhile takes its place. */
  async restore(params: OpenParams): Promise<void> {
    this.restoring = new vscode.CancellationTokenSource();
    await this.request(OpenRequest, params, this.restoring.token).then(
      (profile) => this.setProfile((this.restored = profile)),
      () => undefined,
    );
  }

  /** Sends a request, and passes on the progress that the server reports. */
  async longRequest<P, R>(
    type: RequestType<P, R, void>,
    params: P,
    report: (message: string) => void,
    token: vscode.CancellationToken,
  ): Promise<R> {
    const workDoneToken = randomUUID();
    const listener = this.client.onProgress(WorkDoneProgress.type, workDoneToken, (value) => {
      if (value.kind !== "report") return;
      report(
        value.percentage === undefined ? (value.message ?? "") : `${value.message}: ${value.percentage}%`,
      );
    });
    try {
      return await this.request(type, { ...params, workDoneToken }, token);
    } finally {
      listener.dispose();
    }
  }

  /** A long request, under a notification that shows its progress and can cancel it. */
  requestWithProgress<P, R>(title: string, type: RequestType<P, R, void>, params: P): Thenable<R> {
    return withProgress(title, (report, token) => this.longRequest(type, params, report, token));
  }

  /** The same for a request that opens a profile. */
  loadWithProgress<P>(title: string, type: RequestType<P, ProfileSummary, void>, params: P): Thenable<void> {
    this.dropEarlierProfile();
    return withProgress(title, async (report, token) => {
      const profile = await this.longRequest(type, params, report, token);
      heatSwitch.set(true);
      this.setProfile(profile);
    });
  }

  /** One file for each target, outside the workspace. Each run replaces it. */
  async recordingPath(name: string): Promise<string> {
    const folder = this.context.storageUri ?? this.context.globalStorageUri;
    await vscode.workspace.fs.createDirectory(folder);
    return vscode.Uri.joinPath(folder, `${name.replace(/[^\p{L}\p{N}]+/gu, "-").slice(0, 48)}.perf.data`)
      .fsPath;
  }

  /** An editor drops a pending update of its code lenses when it loses the focus, so they must be asked for again. */
  refreshCodeLenses(): void {
    const feature = this.client.getFeature(CodeLensRequest.method);
    for (const { document } of vscode.window.visibleTextEditors)
      feature.getProvider(document)?.onDidChangeCodeLensEmitter.fire();
  }

  /** A server that is not running gets them when it starts. */
  async sendSettings(): Promise<void> {
    if (this.client.state === State.Stopped) return;
    const settings = { asmheat: analysisSettings() };
    await this.client.sendNotification(DidChangeConfigurationNotification.type, { settings });
    this.changed.fire();
  }

  async stop(): Promise<void> {
    this.isStopping = true;
    if (this.client.isRunning()) await this.client.stop();
  }

  /** One that was about to come back gives way to the one that the user asks for. */
  private dropEarlierProfile(): void {
    this.lost = undefined;
    this.restoring?.cancel();
  }

  /** The client restarts a server that has died, unless that keeps happening. */
  private followServer(state: State): void {
    if (this.isStopping) return;
    if (state === State.Stopped) {
      this.lost = this.current?.reopen ?? this.lost;
      // The next server does not know of these, and would never take them back.
      this.client.diagnostics?.clear();
      this.setProfile(undefined);
    } else if (state === State.Running && this.lost) {
      this.reopen(this.lost).catch(showFailure);
    }
  }

  /** As with `restore`, a profile that the user opens meanwhile takes its place. */
  private async reopen(params: OpenParams): Promise<void> {
    this.lost = undefined;
    const restoring = (this.restoring = new vscode.CancellationTokenSource());
    const title = "The asmheat server stopped. Opening the profile again";
    const profile = await withProgress(title, (report, token) => {
      token.onCancellationRequested(() => restoring.cancel());
      return this.longRequest(OpenRequest, params, report, restoring.token);
    });
    this.setProfile(profile);
    await this.sendTabs();
  }

  private async sendTabs(): Promise<void> {
    const uris = new Set(listingTabs().map(({ uri }) => uri.toString()));
    await this.notify(ListingTabsNotification, { uris: [...uris] });
  }
}
