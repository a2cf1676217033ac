// Does for any other editor what the extension does for VS Code, with standard requests only.

import {
  type CodeAction,
  type Connection,
  type InitializeParams,
  type Location,
  MessageType,
  type Position,
  type PublishDiagnosticsParams,
  type ServerCapabilities,
} from "vscode-languageserver/node";
import { SHOW_ASSEMBLY_COMMAND } from "../../../api/requests/protocol";
import { UserError } from "../../../base/errors";
import type { Problem } from "../../../base/problem";
import { printable } from "../../../base/text";
import { cursorAt } from "../editorFiles";
import { answering } from "../requests";
import type { Workspace } from "../workspace";
import { COMMANDS } from "./commands";
import { heatHints } from "./hints";
import { ListingFiles } from "./listingFiles";
import { OPEN_OPTIONS, openParamsOf } from "./options";
import { Recordings } from "./recordings";

/** What could start a link, a tag, code or a table's cell. */
const MARKUP = "\\`*[]<&|";

export class PlainClient {
  readonly capabilities: ServerCapabilities = {
    inlayHintProvider: true,
    documentHighlightProvider: true,
    documentSymbolProvider: true,
    executeCommandProvider: { commands: [...COMMANDS.keys()] },
  };
  readonly files: ListingFiles;
  readonly recordings: Recordings;
  private options: Record<string, unknown> = {};
  private hasStarted = false;
  /** Keeps diagnostics in order while their files are written. */
  private publishing = Promise.resolve();

  constructor(
    private readonly connection: Connection,
    readonly workspace: Workspace,
    private readonly editor: InitializeParams,
  ) {
    this.files = new ListingFiles(workspace);
    this.recordings = new Recordings(connection, workspace);
    this.configure(editor.initializationOptions);
    workspace.onChange(() => void this.refresh().catch((error) => this.recordings.report(error)));
    connection.onExecuteCommand(
      answering(({ command, arguments: given }) => this.run(command, given?.at(0))),
    );
    connection.languages.inlayHint.on(
      answering(async ({ textDocument: { uri }, range }) =>
        (await this.isOutdated(uri)) ? [] : heatHints(workspace, uri, range),
      ),
    );
  }

  /** Once the editor is ready for messages. */
  start(): void {
    this.hasStarted = true;
    const opening = async (): Promise<void> =>
      this.recordings.start(openParamsOf(this.options, this.root), Boolean(this.options.recording));
    opening().catch((error) => this.recordings.report(error));
  }

  /** What is not given stays as it was. */
  configure(given: unknown): void {
    const source = (): string => JSON.stringify(OPEN_OPTIONS.map((name) => this.options[name]));
    const before = source();
    this.options = { ...this.options, ...(typeof given === "object" ? given : {}) };
    this.workspace.configure(this.options);
    if (this.hasStarted && source() !== before) this.start();
  }

  open(file?: string): Promise<void> {
    return this.recordings.open(openParamsOf(this.options, this.root, file));
  }

  /** Asks only where there is a choice. */
  async choose<T>(question: string, items: T[], titleOf: (item: T) => string): Promise<T | undefined> {
    if (items.length <= 1) return items.at(0);
    const actions = items.map((item) => ({ title: printable(titleOf(item)) }));
    const answer = await this.connection.window.showInformationMessage(printable(question), ...actions);
    return items[actions.findIndex(({ title }) => title === answer?.title)];
  }

  async show(location: Location, problems: Problem[]): Promise<Location> {
    const { uri, range } = await this.files.locationInEditor(location);
    if (this.editor.capabilities.window?.showDocument?.support)
      await this.connection.window.showDocument({ uri, selection: range, takeFocus: true });
    else this.recordings.tell(MessageType.Info, `The listing is in ${uri}`);
    for (const { message } of problems) this.recordings.tell(MessageType.Info, message);
    return { uri, range };
  }

  /** The way to a listing in an editor that has no code lenses. */
  codeActions(uri: string, { line }: Position): CodeAction[] {
    const shown = this.workspace.forSource(uri);
    if (!shown?.session.placesAt(cursorAt({ uri, line }), shown.view).length) return [];
    const title = "Show assembly";
    return [{ title, command: { title, command: SHOW_ASSEMBLY_COMMAND, arguments: [{ uri, line }] } }];
  }

  /** The editor has yet to read a listing's file again, so what we would say of a row could be about another. */
  async isOutdated(uri: string): Promise<boolean> {
    const listing = await this.workspace.listing(uri);
    return (
      listing !== undefined && !["", listing.document().text()].includes(this.workspace.editor.textOf(uri))
    );
  }

  /** Neovim and others show Markdown as it is written, so what is escaped without need is noise there. */
  markdown(text: string): string {
    return text.replace(/&emsp;|\\(.)/g, (escape, character?: string) =>
      character && MARKUP.includes(character) ? escape : (character ?? ""),
    );
  }

  publish({ uri, diagnostics }: PublishDiagnosticsParams): Promise<void> {
    const send = async (): Promise<void> =>
      this.connection.sendDiagnostics({
        uri: await this.files.uriInEditor(uri),
        diagnostics: await Promise.all(diagnostics.map((one) => this.files.diagnosticInEditor(one))),
      });
    return (this.publishing = this.publishing.then(send).catch((error) => this.recordings.report(error)));
  }

  private get root(): string {
    return this.workspace.editor.workspaceFolders.at(0) ?? process.cwd();
  }

  /** Answers once the listings' files follow the change, so that the editor can then read them again. */
  private async run(name: string, argument: unknown): Promise<unknown> {
    const command = COMMANDS.get(name);
    if (!command)
      throw new UserError(`There is no command "${name}". Use one of ${[...COMMANDS.keys()].join(", ")}.`);
    const result = await command(this, argument);
    await this.files.rewriteAll();
    return result ?? null;
  }

  private async refresh(): Promise<void> {
    await this.files.rewriteAll();
    if (this.hasStarted && this.editor.capabilities.workspace?.inlayHint?.refreshSupport)
      await this.connection.languages.inlayHint.refresh();
  }
}
