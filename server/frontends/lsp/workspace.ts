// The server's state: the profile that is open, the binaries that were analysed with no recording, and the settings.

import { resolve } from "node:path";
import * as v from "valibot";
import { LSPErrorCodes, ResponseError } from "vscode-languageserver";
import { URI } from "vscode-uri";
import type { Narrowing, SearchPaths } from "../../api/opening";
import { DEFAULT_VIEW, type View } from "../../api/profile";
import {
  type AnalyzedCode,
  type AnalyzeParams,
  isAnalysisListing,
  type OpenParams,
  type ProfileSummary,
} from "../../api/requests/protocol";
import { AnalysisSettingsSchema } from "../../api/settings";
import { formatAddress } from "../../base/address";
import { UserError } from "../../base/errors";
import type { Task } from "../../base/task";
import { printable } from "../../base/text";
import { Baseline } from "../../engine/baseline";
import { KeptRuns } from "../../engine/keptRuns";
import { Session } from "../../engine/session";
import { cursorAt, type EditorFiles, isFile } from "./editorFiles";
import { isListing, keyOfListing } from "./listingUri";
import type { ListingView } from "./listingView";
import { ProfileView } from "./profileView";
import { summaryOf } from "./summary";

export class Workspace {
  readonly baseline = new Baseline(this);
  private readonly listeners: (() => void)[] = [];
  private current?: ProfileView;
  private closing = new AbortController();
  /** By the binary's path. */
  private readonly programs = new Map<string, ProfileView>();
  /** Their files are being copied, and so must stay open. */
  private readonly beingKept = new Set<Session>();
  private keeping: Promise<unknown> = Promise.resolve();
  private settings: Partial<View> = {};

  constructor(readonly editor: EditorFiles) {}

  get shown(): ProfileView | undefined {
    return this.current;
  }

  get required(): ProfileView {
    if (this.current) return this.current;
    throw new UserError("No profile is open. Choose Profile Function, or open a recording.", {
      kind: "open-profile",
    });
  }

  /** It is raised when the profile that is open now is closed or replaced, since its files are then closed too. */
  get closed(): AbortSignal {
    return this.closing.signal;
  }

  /** New runs, and the baseline, belong to the first workspace folder. */
  get project(): string | undefined {
    return this.editor.workspaceFolders.at(0);
  }

  get runs(): KeptRuns {
    return new KeptRuns(this.project);
  }

  onChange(listener: () => void): void {
    this.listeners.push(listener);
  }

  searchPaths({ binaryPaths, sourcePaths = [], sourceMap }: SearchPaths): SearchPaths {
    return {
      binaryPaths,
      sourceMap,
      sourcePaths: [...new Set([...sourcePaths, ...this.editor.workspaceFolders])],
    };
  }

  configure(given: unknown): void {
    const { core, ...rest } = v.parse(AnalysisSettingsSchema, given);
    const settings = (this.settings = { ...rest, core: core || undefined });
    for (const [path, shown] of this.programs) this.programs.set(path, shown.with(settings));
    this.current = this.current?.with(settings);
    this.announceChange();
  }

  /** It takes the place of the profile that is open. The chosen event and heat carry over. */
  show(session: Session, wanted: Pick<OpenParams, "event" | "isCorrected"> = {}): ProfileSummary {
    const previous = this.current;
    const chosen =
      previous?.info.event.name === previous?.info.mainEvent.name ? undefined : previous?.info.event.name;
    const event = session
      .info()
      .heatEvents.find(({ name, samples }) => samples > 0 && name === (wanted.event ?? chosen));
    const isCorrected = wanted.isCorrected ?? previous?.view.heat !== "measured";
    const summary = this.switchTo(this.viewOf(session, { event: event?.name, heat: heatOf(isCorrected) }));
    this.release(previous);
    return summary;
  }

  /**
   * Shows a new recording as soon as it is open, so that keeping it does not hold up the answer. `tell` passes that on to the
   * editor. Null if it is no longer the open profile by the end.
   */
  async showWhileKept(
    record: (onOpened: (session: Session) => Promise<void>) => Promise<Session>,
    tell: (summary: ProfileSummary) => Promise<void>,
  ): Promise<ProfileSummary | null> {
    let early: Session | undefined;
    const onOpened = async (session: Session): Promise<void> => {
      const summary = this.show(session);
      this.beingKept.add((early = session));
      await tell(summary);
    };
    try {
      // The run is kept even if it cannot be shown. That failure is met again below.
      const recorded = record((opened) => onOpened(opened).catch(() => undefined));
      this.keeping = recorded.catch(() => undefined);
      const session = await recorded;
      if (!early) return this.show(session);
      return this.current?.session === session ? this.switchTo(this.current.with({})) : null;
    } finally {
      if (early) this.beingKept.delete(early);
      if (early !== this.current?.session) early?.close();
    }
  }

  /** A recording that is being kept is about to move, and a narrowed profile must know where it lies. */
  async narrow(choice: Narrowing, task: Task): Promise<ProfileSummary> {
    if (this.beingKept.has(this.required.session)) await this.keeping;
    return this.show(await this.required.session.narrowedTo(choice, task));
  }

  selectEvent(event: string): ProfileSummary {
    return this.switchTo(this.required.with({ event }));
  }

  selectHeat(isCorrected: boolean): ProfileSummary {
    return this.switchTo(this.required.with({ heat: heatOf(isCorrected) }));
  }

  /** Reads the binary afresh, since it may have been rebuilt. The open profile is left alone. */
  analyze(params: AnalyzeParams): AnalyzedCode {
    const cursor = cursorAt(params);
    this.editor.documents.at(cursor.path).requireFunction(cursor);
    const session = Session.ofProgram(params.program, this.searchPaths(params));
    const shown = this.viewOf(session, { heat: "measured" });
    const path = resolve(params.program);
    this.programs.get(path)?.session.close();
    this.programs.set(path, shown);
    this.announceChange();
    const { copies, message, problems } = session.findCopies(cursor);
    const places = copies.map(({ function: ref, address }) => ({
      name: printable(ref.label),
      listing: shown.uriOf(ref),
      address: address === undefined ? undefined : formatAddress(address),
    }));
    return { places, message, problems };
  }

  close(): void {
    this.release(this.current);
    this.current = undefined;
    this.announceChange();
  }

  /** The open profile, if the document is a file that it could have heat for. */
  forSource(uri: string): ProfileView | undefined {
    return isFile(uri) ? this.current : undefined;
  }

  ownerOf(uri: string): ProfileView {
    const shown = isAnalysisListing(URI.parse(uri))
      ? this.programs.get(keyOfListing(uri).path)
      : this.required;
    if (shown) return shown;
    throw new UserError("This analysis is no longer open. Choose Analyze Function again.");
  }

  /** For hovers and the like, which stay silent over a listing whose function has gone. */
  async listing(uri: string): Promise<ListingView | undefined> {
    if (!isListing(uri)) return undefined;
    try {
      return await this.ownerOf(uri).listing(uri);
    } catch {
      return undefined;
    }
  }

  private viewOf(session: Session, heat: Pick<View, "event" | "heat">): ProfileView {
    session.follow(this.editor.documents);
    // One setting of the core serves binaries of both architectures.
    return new ProfileView(
      session,
      { ...DEFAULT_VIEW, isCoreOptional: true, names: "all", ...this.settings, ...heat },
      this.editor,
    );
  }

  private switchTo(shown: ProfileView): ProfileSummary {
    const summary = summaryOf(shown);
    this.current = shown;
    this.announceChange();
    return summary;
  }

  private release(shown: ProfileView | undefined): void {
    this.closing.abort(
      new ResponseError(
        LSPErrorCodes.RequestFailed,
        "The profile was closed or replaced meanwhile. Try again.",
      ),
    );
    this.closing = new AbortController();
    if (shown && !this.beingKept.has(shown.session)) shown.session.close();
  }

  private announceChange(): void {
    for (const listener of this.listeners) listener();
  }
}

function heatOf(isCorrected: boolean): View["heat"] {
  return isCorrected ? "confident" : "measured";
}
