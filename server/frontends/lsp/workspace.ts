// The server's state: the profile that is open, the binaries that were analysed with no recording, and the settings.

import * as v from "valibot";
import { URI } from "vscode-uri";
import { SYNTAXES } from "../../api/constants";
import type { SearchPaths } from "../../api/opening";
import {
  type AnalysisSettings,
  type AnalyzedCode,
  type AnalyzeParams,
  isAnalysisListing,
  LISTING_SCHEME,
  type OpenParams,
  type ProfileSummary,
} from "../../api/requests/protocol";
import { UserError } from "../../base/errors";
import { runOf } from "../../measure/runs/openProfile";
import type { Run } from "../../measure/runs/run";
import { RunStore } from "../../measure/runs/store";
import { Profile } from "../../profile/profile";
import { findUnrecorded } from "./analyzeFunction";
import type { EditorFiles } from "./editorFiles";
import { binaryOfListing } from "./listingUri";
import type { ListingView } from "./listingView";
import { type Display, ProfileView } from "./profileView";
import type { SourceCalls } from "./sourceCalls";
import { requireFunction, type SourceView } from "./sourceView";

const NO_SETTINGS: AnalysisSettings = { disabledRules: [], core: "", syntax: "intel" };

/** A setting of the wrong type counts as unset. */
const SettingsSchema = v.fallback(
  v.object({
    disabledRules: v.fallback(v.array(v.fallback(v.string(), "")), []),
    core: v.fallback(v.pipe(v.string(), v.trim()), ""),
    syntax: v.fallback(v.picklist(SYNTAXES), "intel"),
  }),
  NO_SETTINGS,
);

export class Workspace {
  private readonly listeners: (() => void)[] = [];
  private current?: ProfileView;
  /** By the binary's path. */
  private readonly programs = new Map<string, ProfileView>();
  private settings: AnalysisSettings = NO_SETTINGS;

  constructor(readonly editor: EditorFiles) {}

  get view(): ProfileView | undefined {
    return this.current;
  }

  get required(): ProfileView {
    if (this.current) return this.current;
    throw new UserError("No profile is open. Choose Profile Function, or open a recording.", {
      kind: "open-profile",
    });
  }

  /** The kept runs. New ones, and the baseline, belong to the first workspace folder. */
  get runs(): RunStore {
    return new RunStore(this.editor.workspaceFolders.at(0));
  }

  /** The run whose profile is open. Undefined for a plain perf.data too. */
  get run(): Run | undefined {
    return this.current && runOf(this.current.profile);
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
    const settings = (this.settings = v.parse(SettingsSchema, given));
    for (const [path, view] of this.programs) this.programs.set(path, view.with(settings));
    this.current = this.current?.with(settings);
    this.announceChange();
  }

  /** The profile that is open stays so unless the new one loads. The chosen event and heat carry over. */
  async show(
    loading: Promise<Profile>,
    wanted: Pick<OpenParams, "event" | "isCorrected"> = {},
  ): Promise<ProfileSummary> {
    const profile = await loading;
    const previous = this.current;
    const chosen = previous?.event === previous?.profile.mainEvent ? undefined : previous?.event.name;
    const event = profile.heatEvents.find(
      ({ name, samples }) => samples > 0 && name === (wanted.event ?? chosen),
    );
    const isCorrected = wanted.isCorrected ?? previous?.display.isCorrected ?? true;
    const summary = this.switchTo(this.viewOf(profile, { event: event ?? profile.mainEvent, isCorrected }));
    previous?.profile.close();
    return summary;
  }

  selectEvent(name: string): ProfileSummary {
    return this.switchTo(this.required.with({ event: this.required.profile.eventNamed(name) }));
  }

  selectHeat(isCorrected: boolean): ProfileSummary {
    return this.switchTo(this.required.with({ isCorrected }));
  }

  /** Reads the binary afresh, since it may have been rebuilt. The open profile is left alone. */
  analyze(params: AnalyzeParams): AnalyzedCode {
    const document = this.editor.document(params.uri);
    const source = requireFunction(document, params.line, params.name);
    const profile = Profile.ofProgram(params.program, this.searchPaths(params));
    const view = this.viewOf(profile, { event: profile.mainEvent, isCorrected: false });
    const { path } = profile.modules[0].recorded;
    this.programs.get(path)?.profile.close();
    this.programs.set(path, view);
    this.announceChange();
    return findUnrecorded(view, document, source);
  }

  close(): void {
    this.current?.profile.close();
    this.current = undefined;
    this.announceChange();
  }

  source(uri: string): SourceView | undefined {
    return URI.parse(uri).scheme === "file" ? this.current?.source(this.editor.document(uri)) : undefined;
  }

  calls(uri: string): SourceCalls | undefined {
    return URI.parse(uri).scheme === "file" ? this.current?.calls(this.editor.document(uri)) : undefined;
  }

  ownerOf(uri: string): ProfileView {
    const view = isAnalysisListing(URI.parse(uri)) ? this.programs.get(binaryOfListing(uri)) : this.required;
    if (view) return view;
    throw new UserError("This analysis is no longer open. Choose Analyze Function again.");
  }

  /** For hovers and the like, which stay silent over a listing whose function has gone. */
  async listing(uri: string): Promise<ListingView | undefined> {
    if (URI.parse(uri).scheme !== LISTING_SCHEME) return undefined;
    try {
      return await this.ownerOf(uri).listing(uri);
    } catch {
      return undefined;
    }
  }

  private viewOf(profile: Profile, heat: Omit<Display, keyof AnalysisSettings>): ProfileView {
    return new ProfileView(profile, { ...this.settings, ...heat }, this.editor);
  }

  private switchTo(view: ProfileView): ProfileSummary {
    const summary = view.summary();
    this.current = view;
    this.announceChange();
    return summary;
  }

  private announceChange(): void {
    for (const listener of this.listeners) listener();
  }
}
