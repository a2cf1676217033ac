// The language server: routes requests to the open profile.

import { TextDocument } from "vscode-languageserver-textdocument";
import {
  CodeActionKind,
  type Connection,
  createConnection,
  DocumentHighlightRequest,
  DocumentSymbolRequest,
  Range,
  type MessageStrategy,
  type PublishDiagnosticsParams,
  TextDocuments,
} from "vscode-languageserver/node";
import { version } from "../../../package.json";
import type { EXTENSION_OPTIONS } from "../../api/requests/clients";
import * as protocol from "../../api/requests/protocol";
import { CopySampleRequest } from "../../api/requests/sample";
import { NO_HEAT, SourceStateRequest } from "../../api/requests/sourceState";
import { Measurer } from "../../engine/measurer";
import { findPrograms } from "../../engine/programs";
import { Session } from "../../engine/session";
import { handleCallers } from "./callers";
import { handleRemarks } from "./remarks";
import { handleCapture } from "./capture";
import { handleComparison } from "./comparison";
import { Diagnostics } from "./diagnostics";
import { cursorAt, EditorFiles } from "./editorFiles";
import { handleHistory } from "./history";
import { handleMeasuring } from "./measuring";
import { handleMemory } from "./memory";
import { handleOverview } from "./overview";
import { PlainClient } from "./plain/client";
import { answering, asTask } from "./requests";
import { copySample } from "./sample";
import { findCode, sourceState } from "./sourceView";
import { handleStandardRequests } from "./standardRequests";
import { handleTargets, handleVerdicts } from "./tuning";
import { Workspace } from "./workspace";

export function serve(input: NodeJS.ReadableStream, output: NodeJS.WritableStream): void {
  // The editor sets this to run us, and a profiled program must not inherit it.
  delete process.env.ELECTRON_RUN_AS_NODE;
  let plain: PlainClient | undefined;
  const handleMessage: MessageStrategy["handleMessage"] = (message, next) =>
    next(plain?.files.inServer(message) ?? message);
  const connection = createConnection(input, output, { messageStrategy: { handleMessage } });
  const documents = new TextDocuments(TextDocument);
  const workspace = new Workspace(new EditorFiles(documents));
  const publisher = {
    console: connection.console,
    sendDiagnostics: (params: PublishDiagnosticsParams) =>
      plain?.publish(params) ?? connection.sendDiagnostics(params),
  };
  const diagnostics = new Diagnostics(publisher, workspace);

  connection.onInitialize((params) => {
    const { workspaceFolders, rootUri, capabilities } = params;
    const options = params.initializationOptions as Partial<typeof EXTENSION_OPTIONS> | undefined;
    workspace.editor.setFolders(workspaceFolders ?? (rootUri ? [{ uri: rootUri }] : []));
    if (options?.isExtension) workspace.configure(options);
    else plain = new PlainClient(connection, workspace, params);
    connection.onInitialized(() => {
      if (capabilities.workspace?.workspaceFolders) followFolders(connection, workspace);
      if (plain) plain.start();
      else offerForListings(connection);
    });
    if (capabilities.workspace?.codeLens?.refreshSupport) {
      workspace.onChange(
        () => void connection.sendRequest("workspace/codeLens/refresh").catch(() => undefined),
      );
    }
    return {
      serverInfo: { name: "asmheat", version },
      capabilities: {
        hoverProvider: true,
        definitionProvider: true,
        codeActionProvider: { codeActionKinds: [CodeActionKind.QuickFix] },
        codeLensProvider: {},
        foldingRangeProvider: true,
        ...plain?.capabilities,
      },
    };
  });
  const measurer = new Measurer(
    async (question) => (await connection.sendRequest(protocol.QuestionRequest, question)) ?? undefined,
  );
  handleCapture(connection, workspace, measurer);
  handleProfiles(connection, workspace, diagnostics);
  handleSources(connection, workspace);
  handleMemory(connection, workspace);
  handleMeasuring(connection, workspace, measurer);
  handleTargets(connection, workspace, measurer);
  handleVerdicts(connection, workspace, measurer);
  handleHistory(connection, workspace);
  handleComparison(connection, workspace);
  handleOverview(connection, workspace);
  handleCallers(connection, workspace);
  handleRemarks(connection, workspace);
  handleStandardRequests(connection, workspace, diagnostics, () => plain);
  followChanges(connection, workspace, documents, diagnostics);
  connection.onDidChangeConfiguration(({ settings }) => {
    const ours = (settings as { asmheat?: unknown } | null)?.asmheat;
    if (ours !== undefined) (plain ?? workspace).configure(ours);
  });
  // Another editor opens a listing as a file, without asking for it.
  documents.onDidOpen(({ document: { uri } }) => {
    if (plain && uri.startsWith(`${protocol.LISTING_SCHEME}:`)) diagnostics.listingRequested(uri);
  });

  // Exiting, unlike dying of a signal, also ends a recording that is under way.
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, () => process.exit());
  documents.listen(connection);
  connection.listen();
}

/** In source files, these are left to the language's own server. */
function offerForListings(connection: Connection): void {
  const documentSelector = [{ scheme: protocol.LISTING_SCHEME }];
  void connection.client.register(DocumentHighlightRequest.type, { documentSelector });
  void connection.client.register(DocumentSymbolRequest.type, { documentSelector });
}

function followFolders(connection: Connection, workspace: Workspace): void {
  connection.workspace.onDidChangeWorkspaceFolders(async () => {
    workspace.editor.setFolders((await connection.workspace.getWorkspaceFolders()) ?? []);
  });
}

function followChanges(
  connection: Connection,
  workspace: Workspace,
  documents: TextDocuments<TextDocument>,
  diagnostics: Diagnostics,
): void {
  workspace.onChange(() => diagnostics.refresh());
  documents.onDidChangeContent(({ document }) => diagnostics.documentChanged(document.uri));
  documents.onDidClose(({ document }) => diagnostics.documentClosed(document.uri));
  connection.onNotification(protocol.ListingTabsNotification, ({ uris }) => diagnostics.setTabs(uris));
}

function handleProfiles(connection: Connection, workspace: Workspace, diagnostics: Diagnostics): void {
  connection.onRequest(protocol.OpenRequest, (params, cancellation) =>
    asTask(connection, params.workDoneToken, cancellation, async (task) =>
      workspace.show(await Session.open({ ...params, ...workspace.searchPaths(params) }, task), params),
    ),
  );
  connection.onRequest(protocol.NarrowRequest, ({ workDoneToken, ...choice }, cancellation) =>
    asTask(connection, workDoneToken, cancellation, (task) => workspace.narrow(choice, task)),
  );
  connection.onRequest(protocol.CloseRequest, () => {
    workspace.close();
    return null;
  });
  connection.onRequest(
    protocol.SelectEventRequest,
    answering(({ event }) => workspace.selectEvent(event)),
  );
  connection.onRequest(
    protocol.ListingRequest,
    answering(async ({ uri, allowsPreview }) => {
      const shown = workspace.ownerOf(uri);
      const contents = (allowsPreview && (await shown.preview(uri))) || (await shown.listing(uri)).contents();
      diagnostics.listingRequested(uri);
      return contents;
    }),
  );
  connection.onRequest(
    protocol.SelectHeatRequest,
    answering(({ isCorrected }) => workspace.selectHeat(isCorrected)),
  );
  connection.onRequest(
    protocol.AnalyzeRequest,
    answering((params) => workspace.analyze(params)),
  );
  connection.onRequest(
    protocol.FindProgramsRequest,
    answering(({ folder }) => findPrograms(folder)),
  );
  connection.onRequest(CopySampleRequest, answering(copySample));
}

function handleSources(connection: Connection, workspace: Workspace): void {
  connection.onRequest(
    protocol.FunctionAtRequest,
    answering((position) => {
      const { path, line } = cursorAt(position);
      const found = workspace.editor.documents.at(path).functionAt(line);
      return found
        ? { name: found.name, range: Range.create(found.firstLine - 1, 0, found.lastLine, 0) }
        : null;
    }),
  );
  connection.onRequest(
    SourceStateRequest,
    answering(({ uri }) => {
      const shown = workspace.forSource(uri);
      return shown ? sourceState(shown, uri) : NO_HEAT;
    }),
  );
  connection.onRequest(
    protocol.FindCodeRequest,
    answering((position) => findCode(workspace.required, position)),
  );
}
