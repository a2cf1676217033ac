// A function's assembly, as a read-only document. Open listings follow the profile from run to run.

import * as vscode from "vscode";
import { type Aim, type ListingStart, startOf } from "../server/api/requests/listingStart";
import {
  isAnalysisListing,
  type ListedInstruction,
  type Listing,
  LISTING_SCHEME,
  ListingRequest,
} from "../server/api/requests/protocol";
import { messageOf } from "./messages";
import {
  columnAside,
  isListing,
  listingColumn,
  listingTabs,
  moveCursor,
  placeIn,
  restorePlace,
  visibleListings,
} from "./panes";
import { type Session, SOURCE_SELECTOR } from "./session";

/** How long to wait for the editor to take in a listing's new text. */
const REFRESH_TIMEOUT_MS = 2000;
/** These fit in a window, so centring would only push the title out of view. */
const SHORT_LISTING_LINES = 40;

export class Listings implements vscode.TextDocumentContentProvider, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;
  private readonly cache = new Map<string, Promise<Listing>>();
  private readonly registrations: vscode.Disposable;

  constructor(private readonly session: Session) {
    this.registrations = vscode.Disposable.from(
      this.changed,
      vscode.workspace.registerTextDocumentContentProvider(LISTING_SCHEME, this),
      session.onDidChange(() => this.refresh()),
      vscode.workspace.onDidChangeTextDocument((event) => movesSourceLines(event) && this.cache.clear()),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => this.cache.delete(uri.toString())),
    );
  }

  /** Whoever allows a preview must go on to `show` it, which completes it. */
  get(uri: vscode.Uri, allowsPreview = false): Promise<Listing> {
    const key = uri.toString();
    const listing = this.cache.get(key) ?? this.fetch(key, allowsPreview);
    this.cache.set(key, listing);
    return listing;
  }

  /** What an open listing shows. Nothing while its text is out of date, or if its function has gone. */
  async shownIn(document: vscode.TextDocument): Promise<Listing | undefined> {
    const listing = await this.get(document.uri).catch(() => undefined);
    return listing?.text === document.getText() ? listing : undefined;
  }

  async instructionsIn(document: vscode.TextDocument): Promise<ListedInstruction[]> {
    return (await this.shownIn(document))?.instructions ?? [];
  }

  async provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    return this.get(uri).then(
      ({ text }) => text,
      (error) => `; ${messageOf(error)}\n`,
    );
  }

  /**
   * Opens a listing beside the source, at its `aim`, or else with its first answer in view.
   * The result of a build or a run comes while the user may be typing, so it is shown with `preserveFocus`.
   */
  async show(uri: string, aim: Aim = {}, preserveFocus = false): Promise<Listing> {
    const listing = await this.get(vscode.Uri.parse(uri), true);
    const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(uri));
    if (document.getText() !== listing.text) await nextChangeOf(document);
    const isInUse = preserveFocus && vscode.window.activeTextEditor?.document === document;
    const editor = await vscode.window.showTextDocument(document, {
      viewColumn:
        preserveFocus && visibleListings().length === 0 ? columnAside(listingColumn()) : listingColumn(),
      preserveFocus,
      // As a preview, an analysis would take the tab of the open profile's listing.
      preview: !isAnalysisListing(document.uri),
    });
    const start = isInUse ? undefined : startOf(listing, aim);
    if (!isInUse) revealStart(editor, start);
    this.session.refreshCodeLenses();
    if (listing.isPreview) void this.complete(editor, aim, start?.cursor);
    return listing;
  }

  /** The first listing in view that has samples in the open profile. */
  async hotInView(): Promise<Listing | undefined> {
    const inView = await Promise.all(visibleListings().map((editor) => this.whenShown(editor)));
    return inView.find((listing) => listing?.instructions.some(({ share }) => share > 0));
  }

  /** Scrolls each listing to its hottest instruction, unless that is in view. */
  async revealHottest(): Promise<void> {
    for (const editor of visibleListings()) {
      const listing = await this.whenShown(editor);
      const line = listing && byHeat(listing.instructions).at(0)?.line;
      if (line !== undefined)
        editor.revealRange(
          new vscode.Range(line, 0, line, 0),
          vscode.TextEditorRevealType.InCenterIfOutsideViewport,
        );
    }
  }

  /** Listings from Analyze Function stay. */
  async closeProfiled(): Promise<void> {
    const profiled = listingTabs().filter(({ uri }) => !isAnalysisListing(uri));
    await vscode.window.tabGroups.close(profiled.map(({ tab }) => tab));
  }

  /** Keeps the cursor and the view on the same instructions across a change that rewrites the listings. */
  async keepingPlace(change: () => void | Promise<void>): Promise<void> {
    const editors = visibleListings();
    const before = await Promise.all(editors.map(({ document }) => this.instructionsIn(document)));
    const places = editors.map(placeIn);
    await change();
    for (const [index, editor] of editors.entries()) {
      const after = await this.whenShown(editor);
      if (after)
        restorePlace(editor, places[index], (line) => movedLine(line, before[index], after.instructions));
    }
  }

  dispose(): void {
    this.registrations.dispose();
  }

  refresh(): void {
    this.cache.clear();
    for (const { uri } of vscode.workspace.textDocuments.filter(isListing)) this.changed.fire(uri);
  }

  /** Its latest listing, once the editor has taken that in. */
  private async whenShown({ document }: vscode.TextEditor): Promise<Listing | undefined> {
    const listing = await this.get(document.uri).catch(() => undefined);
    if (listing && document.getText() !== listing.text) await nextChangeOf(document);
    return listing;
  }

  private fetch(uri: string, allowsPreview: boolean): Promise<Listing> {
    return this.session.request(ListingRequest, { uri, allowsPreview });
  }

  /** The analysis may put the answer elsewhere. A cursor that is still where the preview put it goes there. */
  private async complete(editor: vscode.TextEditor, aim: Aim, firstLine: number | undefined): Promise<void> {
    const { uri } = editor.document;
    const key = uri.toString();
    const { profile } = this.session;
    const listing = await this.fetch(key, false).catch(() => undefined);
    const isUnmoved = editor.selection.active.line === firstLine;
    await this.keepingPlace(() => {
      if (listing && profile === this.session.profile) this.cache.set(key, Promise.resolve(listing));
      else this.cache.delete(key);
      this.changed.fire(uri);
    });
    if (listing && isUnmoved && profile === this.session.profile) revealStart(editor, startOf(listing, aim));
  }
}

function revealStart(editor: vscode.TextEditor, { cursor, top }: ListingStart = { cursor: 0 }): void {
  const { InCenter, AtTop } = vscode.TextEditorRevealType;
  moveCursor(editor, cursor, editor.document.lineCount > SHORT_LISTING_LINES ? InCenter : undefined);
  if (top !== undefined) editor.revealRange(new vscode.Range(top, 0, top, 0), AtTop);
}

/** The instructions that have samples, hottest first. */
export function byHeat(instructions: ListedInstruction[]): ListedInstruction[] {
  return instructions.filter(({ share }) => share > 0).sort((a, b) => b.share - a.share);
}

/** A row moves with the instruction that it belongs to. The title, whose length varies, goes with the first. */
function movedLine(line: number, before: ListedInstruction[], after: ListedInstruction[]): number {
  const index = before.findIndex(({ lastLine }) => lastLine >= line);
  if (line === 0 || index < 0 || before.length !== after.length) return line;
  return Math.max(0, line + after[index].line - before[index].line);
}

/** Instructions are linked to lines by number, so only an edit that adds or removes lines outdates a listing. */
function movesSourceLines({ document, contentChanges }: vscode.TextDocumentChangeEvent): boolean {
  const isSource = vscode.languages.match(SOURCE_SELECTOR, document) > 0;
  return isSource && contentChanges.some(({ range, text }) => !range.isSingleLine || text.includes("\n"));
}

function nextChangeOf(document: vscode.TextDocument): Promise<void> {
  return new Promise((resolve) => {
    const finish = (): void => {
      clearTimeout(timer);
      listener.dispose();
      resolve();
    };
    const timer = setTimeout(finish, REFRESH_TIMEOUT_MS);
    const listener = vscode.workspace.onDidChangeTextDocument(
      (event) => event.document === document && finish(),
    );
  });
}
