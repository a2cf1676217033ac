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
import type { Session } from "../../engine/session";
import type { Mark } from "../../report/listing/marks";
import { keyOfListing } from "./listingUri";
import type { ListingView } from "./listingView";
import { diagnosticOf, listingNotes, type Note, type Reviewed, sourceNotes } from "./notes";
import { SharingNotes } from "./sharingNotes";
import type { Workspace } from "./workspace";

const PAUSE_MS = 200;

export class Diagnostics {
  /** The listings that have been asked for, and not closed since. */
  private readonly requested = new Set<string>();
  /** The listings that have a tab, if the editor says so. It keeps a document for minutes after its tab is closed. */
  private tabs?: string[];
  private readonly published = new Map<string, { notes: Note[]; json: string }>();
  private readonly sharing = new SharingNotes(
    () => this.refresh(),
    (error) => this.log(error),
  );
  private session?: Session;
  /** The listings that were open when the run came, each with the profile or the analysis that it then showed. */
  private readonly inherited = new Map<string, Session>();
  private timer?: NodeJS.Timeout;
  private round = 0;

  constructor(
    private readonly connection: Pick<Connection, "console" | "sendDiagnostics">,
    private readonly workspace: Workspace,
  ) {}

  /** Drops the work under way, and starts again after a pause. */
  refresh(): void {
    const round = ++this.round;
    if (this.session !== this.workspace.shown?.session) this.startOver();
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

  /** Analysing the new profile takes a while, and meanwhile the old findings would pass for its own. */
  private startOver(): void {
    const [before, now] = [this.session, this.workspace.shown?.session];
    this.session = now;
    for (const uri of [...this.published.keys()]) this.publish(uri, []);
    // Narrowing gives another profile of the same run.
    const [old, current] = [before, now].map((session) => session?.identity().recording);
    const isSameRun = old?.path === current?.path && old?.modifiedMs === current?.modifiedMs;
    if (!now || isSameRun) return;
    for (const uri of this.openListings()) {
      const owner = this.ownerOf(uri);
      if (owner) this.inherited.set(uri, owner);
    }
  }

  private openListings(): string[] {
    return this.tabs ?? [...this.requested];
  }

  private ownerOf(uri: string): Session | undefined {
    try {
      return this.workspace.ownerOf(uri).session;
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
      : owner.row(owner.functionWithKey(keyOfListing(uri)).id).counts.sampleCount === 0;
  }

  private async update(round: number): Promise<void> {
    const { workspace } = this;
    const open = await this.review(round, this.openListings(), async (uri) =>
      this.isLeftOver(uri) ? undefined : workspace.listing(uri),
    );
    if (!open) return;
    const onListings = byDocument(open.flatMap(listingNotes));
    for (const [uri, notes] of onListings) this.publish(uri, notes);

    const { shown } = workspace;
    const hot = shown
      ? await this.review(round, shown.session.hotFunctions(shown.view), (ref) => shown.listingOf(ref))
      : [];
    if (!hot) return;
    const onSources = byDocument(
      sourceNotes([...new Map([...open, ...hot].map((each) => [each.listing, each])).values()]),
    );
    const ofSharing = this.sharing.of(shown);
    for (const uri of new Set([...onSources.keys(), ...ofSharing.keys(), ...this.published.keys()]))
      if (!onListings.has(uri)) this.publish(uri, onSources.get(uri) ?? [], ofSharing.get(uri));
  }

  /** Runs the rules on each item's listing. Undefined if a later round has begun meanwhile. */
  private async review<T>(
    round: number,
    items: T[],
    listingOf: (item: T) => Promise<ListingView | undefined>,
  ): Promise<Reviewed[] | undefined> {
    const listings: Reviewed[] = [];
    for (const item of items) {
      if (round !== this.round) return undefined;
      try {
        const listing = await listingOf(item);
        const findings = (await listing?.findings()) ?? [];
        if (listing && findings.length > 0) listings.push({ listing, findings });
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
