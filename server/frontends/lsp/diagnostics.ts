// Keeps the editor's diagnostics in step with the profile, the open listings, the settings and the user's edits.
// The work is done after a pause, and a function at a time, so that requests are answered first.
// Each run starts from nothing: no finding of the one before it stays, even in a tab that is left open.

import { setImmediate as nextTurn } from "node:timers/promises";
import {
  type CodeAction,
  CodeActionKind,
  type Connection,
  type Diagnostic,
} from "vscode-languageserver/node";
import { URI } from "vscode-uri";
import { DIAGNOSTIC_SOURCE, DISABLE_RULE_COMMAND, isAnalysisListing } from "../../api/requests/protocol";
import { groupBy } from "../../base/collections";
import { explain, UserError } from "../../base/errors";
import type { Profile } from "../../profile/profile";
import type { Mark } from "../../report/marks";
import { functionOfListing } from "./listingUri";
import type { ListingView } from "./listingView";
import { diagnosticOf, listingNotes, type Note, sourceNotes } from "./notes";
import { SharingNotes } from "./sharingNotes";
import type { Workspace } from "./workspace";

const PAUSE_MS = 200;

export class Diagnostics {
  /** The listings that have been asked for, and not closed since. */
  private readonly requested = new Set<string>();
  /** Those that have a tab, if the editor says so. It keeps a document for minutes after its tab is closed. */
  private tabs?: string[];
  private readonly published = new Map<string, { notes: Note[]; json: string }>();
  private readonly sharing = new SharingNotes(
    () => this.refresh(),
    (error) => this.log(error),
  );
  private profile?: Profile;
  /** The listings that were open when the run came, each with the profile or the analysis that it then showed. */
  private readonly inherited = new Map<string, Profile>();
  private timer?: NodeJS.Timeout;
  private round = 0;

  constructor(
    private readonly connection: Pick<Connection, "console" | "sendDiagnostics">,
    private readonly workspace: Workspace,
  ) {}

  /** Drops the work under way, and starts again after a pause. */
  refresh(): void {
    const round = ++this.round;
    if (this.profile !== this.workspace.view?.profile) this.startOver();
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.update(round).catch((error) => this.log(error)), PAUSE_MS);
  }

  listingRequested(uri: string): void {
    this.requested.add(uri);
    this.refresh();
  }

  documentClosed(uri: string): void {
    this.requested.delete(uri);
    if (!this.tabs) this.inherited.delete(uri);
    this.refresh();
  }

  /** The editor drags its markers along with an edit, so they are sent again even if they are the same. */
  documentChanged(uri: string): void {
    const entry = this.published.get(uri);
    if (entry) entry.json = "";
    this.refresh();
  }

  setTabs(uris: string[]): void {
    this.tabs = uris;
    for (const uri of this.inherited.keys()) if (!uris.includes(uri)) this.inherited.delete(uri);
    this.refresh();
  }

  /** The ends of skid flags that are on a line. */
  skidMarksAt(uri: string, line: number): Mark[] {
    const notes = this.published.get(uri)?.notes ?? [];
    const onLine = notes.filter(({ location }) => location.range.start.line === line);
    return onLine.map(({ mark }) => mark).filter(({ role }) => role !== "hazard");
  }

  /** Examining the new profile takes a while, and meanwhile the old findings would pass for its own. */
  private startOver(): void {
    const [before, now] = [this.profile, this.workspace.view?.profile];
    this.profile = now;
    for (const uri of [...this.published.keys()]) this.publish(uri, []);
    // Narrowing gives another profile of the same run.
    const isSameRun =
      now?.recording.path === before?.recording.path &&
      now?.recording.modifiedMs === before?.recording.modifiedMs;
    if (!now || isSameRun) return;
    for (const uri of this.openListings()) {
      const owner = this.ownerOf(uri);
      if (owner) this.inherited.set(uri, owner);
    }
  }

  private openListings(): string[] {
    return this.tabs ?? [...this.requested];
  }

  private ownerOf(uri: string): Profile | undefined {
    try {
      return this.workspace.ownerOf(uri).profile;
    } catch (error) {
      return void this.log(error);
    }
  }

  /** An analysis from before the run is of an older build, and a function that it never sampled is no part of it. */
  private isLeftOver(uri: string): boolean {
    const [earlier, owner] = [this.inherited.get(uri), this.ownerOf(uri)];
    if (!earlier || !owner) return false;
    return isAnalysisListing(URI.parse(uri))
      ? owner === earlier
      : functionOfListing(owner, uri).cost.sampleCount === 0;
  }

  private async update(round: number): Promise<void> {
    const { workspace } = this;
    const shown = await this.study(round, this.openListings(), async (uri) =>
      this.isLeftOver(uri) ? undefined : workspace.listing(uri),
    );
    if (!shown) return;
    const onListings = byDocument(shown.flatMap(listingNotes));
    for (const [uri, notes] of onListings) this.publish(uri, notes);

    const view = workspace.view;
    const hot = view ? await this.study(round, view.hotFunctions(), (host) => view.listingOf(host)) : [];
    if (!hot) return;
    const onSources = byDocument(sourceNotes([...new Set([...shown, ...hot])]));
    const ofSharing = this.sharing.of(view);
    for (const uri of new Set([...onSources.keys(), ...ofSharing.keys(), ...this.published.keys()]))
      if (!onListings.has(uri)) this.publish(uri, onSources.get(uri) ?? [], ofSharing.get(uri));
  }

  /** Runs the rules on each item's listing. Undefined if a later round has begun meanwhile. */
  private async study<T>(
    round: number,
    items: T[],
    listingOf: (item: T) => Promise<ListingView | undefined>,
  ): Promise<ListingView[] | undefined> {
    const listings: ListingView[] = [];
    for (const item of items) {
      if (round !== this.round) return undefined;
      try {
        const listing = await listingOf(item);
        if (listing?.findings().length) listings.push(listing);
      } catch (error) {
        this.log(error);
      }
      await nextTurn();
    }
    return round === this.round ? listings : undefined;
  }

  private publish(uri: string, notes: Note[], others: Diagnostic[] = []): void {
    const diagnostics = [...notes.map(diagnosticOf), ...others];
    const json = JSON.stringify(diagnostics);
    if (json !== this.published.get(uri)?.json) void this.connection.sendDiagnostics({ uri, diagnostics });
    if (diagnostics.length > 0) this.published.set(uri, { notes, json });
    else this.published.delete(uri);
  }

  /** What is wrong with a function is told when the user opens it. */
  private log(error: unknown): void {
    if (!(error instanceof UserError)) this.connection.console.error(explain(error));
  }
}

function byDocument(notes: Note[]): Map<string, Note[]> {
  return groupBy(notes, ({ location }) => location.uri);
}

export function quickFixes(diagnostics: Diagnostic[]): CodeAction[] {
  const ours = diagnostics.filter(({ source }) => source === DIAGNOSTIC_SOURCE);
  return [...groupBy(ours, ({ code }) => String(code))].map(([rule, ofRule]) => {
    const title = `Turn off this rule (${rule})`;
    const command = { title, command: DISABLE_RULE_COMMAND, arguments: [rule] };
    return { title, kind: CodeActionKind.QuickFix, diagnostics: ofRule, command };
  });
}
