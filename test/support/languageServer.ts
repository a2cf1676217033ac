import { spawn } from "node:child_process";
import { createProtocolConnection } from "vscode-languageserver-protocol/node";
import { URI } from "vscode-uri";
import { EXTENSION_OPTIONS } from "../../server/api/requests/clients";
import { CLI } from "./tools";

/** It speaks as the extension does, unless it is given other options. `diagnostics` holds the latest ones of each document. */
export async function startServer(folder: string, initializationOptions: object = EXTENSION_OPTIONS) {
  const child = spawn(process.execPath, [CLI, "lsp"], { stdio: ["pipe", "pipe", "inherit"] });
  const connection = createProtocolConnection(child.stdout, child.stdin);
  const diagnostics = new Map();
  connection.onNotification("textDocument/publishDiagnostics", (params) => {
    diagnostics.set(params.uri, params.diagnostics);
  });
  connection.listen();
  await connection.sendRequest("initialize", {
    processId: null,
    capabilities: {},
    initializationOptions,
    workspaceFolders: [{ uri: URI.file(folder).toString(), name: "" }],
  });
  return { child, connection, diagnostics, ask: (method, params) => connection.sendRequest(method, params) };
}
