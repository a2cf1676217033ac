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
import { RULE_IDS, type Session } from "../../engine/session";
import { keyOfListing } from "./listingUri";
import { diagnosticsOf } from "./noteDiagnostics";
import { answersOfProgram, notesOf } from "./notes";
import { SharingNotes } from "./sharingNotes";
import type { Workspace } from "./workspace";
import { type Position, ResponseError } from "vscode-languageserver";

const PAUSE_MS = 200;

export class Diagnostics {
  /** The listings that have been asked for, and not closed since. */
  private readonly requested = new Set<string>();
  /** The listings that have a tab, if the editor says so. It keeps a document for minutes after its tab is closed. */
  private tabs?: string[];
  private readonly published = new Map<string, { diagnostics: Diagnostic[]; json: string }>();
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

  /** The codes of the diagnostics whose text VS Code puts at the top of a hover here. */
  codesAt(uri: string, { line, character }: Position): Diagnostic["code"][] {
    const isHere = ({ range: { start, end } }: Diagnostic): boolean =>
      start.line === line && start.character <= character && character <= end.character;
    return (this.published.get(uri)?.diagnostics ?? []).filter(isHere).map(({ code }) => code);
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
    const { shown } = workspace;
    const open = await this.review(round, this.openListings(), async (uri) =>
      this.isLeftOver(uri) ? undefined : workspace.listing(uri),
    );
    const ofProgram = shown
      ? await this.review(round, [shown], () => answersOfProgram(shown, workspace.closed))
      : [];
    const hot = shown
      ? await this.review(round, shown.session.hotFunctions(shown.view), (ref) => shown.listingOf(ref))
      : [];
    if (round !== this.round) return;
    const notes = notesOf(ofProgram.flat(), open, hot);
    const byDocument = groupBy(notes, ({ location }) => location.uri);
    const ofSharing = this.sharing.of(shown);
    for (const uri of new Set([...byDocument.keys(), ...ofSharing.keys(), ...this.published.keys()]))
      this.publish(uri, diagnosticsOf(byDocument.get(uri) ?? [], ofSharing.get(uri) ?? []));
  }

  /** Examines the items in turn, until a later round begins. */
  private async review<T, R>(
    round: number,
    items: T[],
    examine: (item: T) => Promise<R | undefined>,
  ): Promise<R[]> {
    const results: R[] = [];
    for (const item of items) {
      if (round !== this.round) break;
      try {
        const result = await examine(item);
        if (result) results.push(result);
      } catch (error) {
        this.log(error);
      }
      await nextTurn();
    }
    return results;
  }

  private publish(uri: string, diagnostics: Diagnostic[]): void {
    const json = JSON.stringify(diagnostics);
    if (json !== this.published.get(uri)?.json) void this.connection.sendDiagnostics({ uri, diagnostics });
    if (diagnostics.length > 0) this.published.set(uri, { diagnostics, json });
    else this.published.delete(uri);
  }

  /** What is wrong with a function is told when the user opens it. */
  private log(error: unknown): void {
    if (!(error instanceof UserError || error instanceof ResponseError))
      this.connection.console.error(explain(error));
  }
}

/** An answer cannot be turned off, but the findings that are folded into it can. */
function rulesIn({ code, data }: Diagnostic): string[] {
  const rules: unknown[] = Array.isArray(data) ? data : [code];
  return RULE_IDS.filter((id) => rules.includes(id));
}

export function quickFixes(diagnostics: Diagnostic[]): CodeAction[] {
  const ours = diagnostics.filter(({ source }) => source === DIAGNOSTIC_SOURCE);
  return [...new Set(ours.flatMap(rulesIn))].map((rule) => {
    const ofRule = ours.filter((diagnostic) => rulesIn(diagnostic).includes(rule));
    const title = `Turn off this rule (${rule})`;
    const command = { title, command: DISABLE_RULE_COMMAND, arguments: [rule] };
    return { title, kind: CodeActionKind.QuickFix, diagnostics: ofRule, command };
  });
}
