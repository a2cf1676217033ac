// The requests that any editor makes: hovers, definitions, code lenses, and the structure of a listing.

import type { Connection, Position, TextDocumentIdentifier } from "vscode-languageserver";
import { type Diagnostics, quickFixes } from "./diagnostics";
import { answersAt, skidMarksAt } from "./lineConclusions";
import { highlightsAt } from "./listingHighlights";
import { listingHover } from "./listingHover";
import { foldingRanges, loopSymbols } from "./listingOutline";
import type { ListingView } from "./listingView";
import { answerSection, skidSection } from "./markdown";
import type { PlainClient } from "./plain/client";
import { answering } from "./requests";
import { callLenses, callsHover } from "./sourceCalls";
import { fieldsHover, functionLenses, sourceHover } from "./sourceView";
import { fixLenses, listingFixLenses } from "./tuning";
import type { Workspace } from "./workspace";

/** `plain` gives nothing where the client is our own extension. */
export function handleStandardRequests(
  connection: Connection,
  workspace: Workspace,
  diagnostics: Diagnostics,
  plain: () => PlainClient | undefined,
): void {
  const inListing = async <R>(
    { uri }: TextDocumentIdentifier,
    answer: (listing: ListingView) => R | Promise<R>,
  ): Promise<R | undefined> => {
    const listing = (await plain()?.isOutdated(uri)) ? undefined : await workspace.listing(uri);
    return listing && answer(listing);
  };
  const hoversInSource = async (uri: string, at: Position): Promise<(string | undefined)[]> => {
    const position = { uri, line: at.line };
    const shown = workspace.forSource(uri);
    if (!shown) return [];
    const answers = await answersAt(shown, position);
    const said = plain() ? [] : diagnostics.codesAt(uri, at);
    return [
      ...answers.filter(({ limit }) => !said.includes(limit.cause)).map((answer) => answerSection(answer)),
      await sourceHover(shown, position),
      await fieldsHover(shown, position),
      callsHover(shown, position),
      ...(await skidMarksAt(shown, position)).map(skidSection),
    ];
  };

  connection.onHover(
    answering(async ({ textDocument, position }) => {
      const parts =
        (await inListing(textDocument, async (listing) => [await listingHover(listing, position.line)])) ??
        (await hoversInSource(textDocument.uri, position));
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
      const location = await inListing(textDocument, (listing) => listing.definition(position.line));
      return location && (plain()?.files.locationInEditor(location) ?? location);
    }),
  );
  connection.onDocumentHighlight(
    answering(({ textDocument, position }) =>
      inListing(textDocument, (listing) => highlightsAt(listing, position)),
    ),
  );
  connection.onDocumentSymbol(answering(({ textDocument }) => inListing(textDocument, loopSymbols)));
  connection.onFoldingRanges(answering(({ textDocument }) => inListing(textDocument, foldingRanges)));
  connection.onCodeLens(
    answering(async ({ textDocument: { uri } }) => {
      const shown = workspace.forSource(uri);
      const isExtension = plain() === undefined;
      if (!shown) return (isExtension && (await inListing({ uri }, listingFixLenses))) || [];
      const fixes = isExtension ? await fixLenses(shown, uri) : [];
      return [...(await functionLenses(shown, uri)), ...callLenses(shown, uri, isExtension), ...fixes];
    }),
  );
}
