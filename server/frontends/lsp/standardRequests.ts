// The requests that any editor makes: hovers, definitions, code lenses, and the structure of a listing.

import type { Connection, TextDocumentIdentifier } from "vscode-languageserver/node";
import { type Diagnostics, quickFixes } from "./diagnostics";
import type { ListingView } from "./listingView";
import { skidSection } from "./markdown";
import type { PlainClient } from "./plain/client";
import { answering } from "./requests";
import type { Workspace } from "./workspace";

/** `plain` gives nothing where the client speaks our own protocol. */
export function handleStandardRequests(
  connection: Connection,
  workspace: Workspace,
  diagnostics: Diagnostics,
  plain: () => PlainClient | undefined,
): void {
  const listingAt = async ({ uri }: TextDocumentIdentifier): Promise<ListingView | undefined> =>
    (await plain()?.isOutdated(uri)) ? undefined : workspace.listing(uri);

  connection.onHover(
    answering(async ({ textDocument, position }) => {
      const listing = await listingAt(textDocument);
      const parts = listing
        ? [listing.hover(position.line)]
        : [
            await workspace.source(textDocument.uri)?.hover(position.line),
            workspace.calls(textDocument.uri)?.hover(position.line),
            ...diagnostics.skidMarksAt(textDocument.uri, position.line).map(skidSection),
          ];
      const value = parts.filter(Boolean).join("\n\n");
      return value ? { contents: { kind: "markdown", value: plain()?.markdown(value) ?? value } } : null;
    }),
  );
  connection.onCodeAction(
    answering(({ textDocument, range, context }) => [
      ...quickFixes(context.diagnostics),
      ...((!context.only && plain()?.codeActions(textDocument.uri, range.start)) || []),
    ]),
  );
  connection.onDefinition(
    answering(async ({ textDocument, position }) => {
      const location = await (await listingAt(textDocument))?.definition(position.line);
      return location && (plain()?.files.locationInEditor(location) ?? location);
    }),
  );
  connection.onDocumentHighlight(
    answering(async ({ textDocument, position }) => (await listingAt(textDocument))?.highlights(position)),
  );
  connection.onDocumentSymbol(
    answering(async ({ textDocument }) => (await listingAt(textDocument))?.symbols()),
  );
  connection.onFoldingRanges(
    answering(async ({ textDocument }) => (await listingAt(textDocument))?.foldingRanges()),
  );
  connection.onCodeLens(
    answering(({ textDocument: { uri } }) => [
      ...(workspace.source(uri)?.codeLenses() ?? []),
      ...(workspace.calls(uri)?.codeLenses(plain() === undefined) ?? []),
    ]),
  );
}
