// A profile as the editor sees it, with its heat coloured by one event.

import type { TextDocument } from "vscode-languageserver-textdocument";
import { formatPart } from "../../api/counts";
import type { ProfileEvent } from "../../api/event";
import type { AnalysisSettings, FunctionSummary, Listing, ProfileSummary } from "../../api/requests/protocol";
import { getOrCreate } from "../../base/collections";
import { countOf, printable } from "../../base/text";
import { correctedSites, type Examination, followsEstimate, type HeatChoice } from "../../engine/examination";
import { runOf } from "../../measure/runs/openProfile";
import type { Cost } from "../../model/cost";
import { whyNoCode } from "../../profile/annotation";
import { headlinesOf } from "../../profile/headlines";
import type { ProfiledFunction } from "../../profile/module";
import type { Profile } from "../../profile/profile";
import { type Estimates, type Hit, hitsInFile } from "../../profile/sourceCost";
import { type CallGraph, callGraphOf } from "../../profile/stacks/callGraph";
import { estimateNote } from "../../profile/stacks/estimate";
import { stackProblems } from "../../profile/stacks/gaps";
import { spelledIn } from "../../profile/syntax";
import { figureName, formatFigure, heatBy } from "../../report/figures";
import { EDITOR_LAYOUT, layOut } from "../../report/listing";
import { type EditorFiles, namesOf, realPathOf } from "./editorFiles";
import { listingContents } from "./listingContents";
import { functionOfListing, listingUri } from "./listingUri";
import { ListingView } from "./listingView";
import { callsInFile, type FileCalls, SourceCalls } from "./sourceCalls";
import { SourceView } from "./sourceView";
import { Studies } from "./studies";

const MAX_LISTED_FUNCTIONS = 500;
const MAX_LISTED_THREADS = 1000;
/** From this share of the program on, a function's findings are shown without its listing being opened. */
const HOT_SHARE = 0.01;
/** Smaller functions are analysed in about a tenth of a second or less. */
const DRAFT_FROM_INSTRUCTIONS = 2000;

export interface Display extends AnalysisSettings {
  event: ProfileEvent;
  /** Heat follows the estimate where that is confident. */
  isCorrected: boolean;
}

/** A file's samples after skid correction. `estimates` holds the functions whose heat follows it. */
export interface CorrectedHits {
  hits: Hit[];
  estimates: Estimates;
}

export class ProfileView {
  readonly event: ProfileEvent;
  readonly heat: HeatChoice;
  private readonly listings = new Map<ProfiledFunction, Promise<ListingView>>();
  private readonly sources = new WeakMap<TextDocument, { version: number; view: SourceView }>();
  private readonly callsByUri = new Map<string, FileCalls>();
  private readonly corrected = new Map<string, Promise<CorrectedHits>>();

  constructor(
    readonly profile: Profile,
    readonly display: Display,
    readonly editor: EditorFiles,
    readonly studies = new Studies(profile),
  ) {
    this.event = display.event;
    this.heat = display.isCorrected ? "confident" : "measured";
  }

  with(changes: Partial<Display>): ProfileView {
    return new ProfileView(this.profile, { ...this.display, ...changes }, this.editor, this.studies);
  }

  /** Those with code that are hot in time, or in the chosen event. */
  hotFunctions(): ProfiledFunction[] {
    const { total, mainEvent } = this.profile;
    const isHot = (cost: Cost): boolean =>
      [mainEvent, this.event].some(
        ({ index }) => total.hasEnough(index) && cost.shareOf(total, index) >= HOT_SHARE,
      );
    return this.profile.functions().filter(({ code, cost }) => code && isHot(cost));
  }

  summary(): ProfileSummary {
    const { profile, event } = this;
    const graph = callGraphOf(profile, event);
    const functions = profile.functions(event).filter(({ cost }) => cost.samples[event.index] > 0);
    const isEnough = profile.total.hasEnough(event.index);
    const hottest = isEnough ? functions.find(({ code }) => code) : undefined;
    return {
      path: profile.recording.path,
      title: printable(runOf(profile)?.name ? `"${profile.title}"` : profile.title),
      events: profile.heatEvents.map((choice) => ({
        name: choice.name,
        label: printable(figureName(choice)),
        samples: choice.samples,
        isPrecise: choice.isMostlyPrecise,
      })),
      event: event.name,
      isCorrected: this.display.isCorrected,
      headlines: headlinesOf(profile, event).map(({ brief }) => printable(brief)),
      hottest: hottest && listingUri(profile, hottest),
      functions: this.listed(functions, graph),
      stacks: graph && {
        functions: this.byTotal(graph),
        estimateNote: estimateNote(profile, event),
        problems: isEnough ? stackProblems(profile, event) : [],
      },
      threads: profile.recording.threads
        .slice(0, MAX_LISTED_THREADS)
        .map(({ pid, tid, name, processName, samples }) => {
          return { pid, tid, name: printable(name), processName: printable(processName), samples };
        }),
      problems: profile.problems,
      reopen: { ...profile.origin, event: event.name, isCorrected: this.display.isCorrected },
    };
  }

  /** Describes some cost in each of several functions. */
  summarize(entries: { host: ProfiledFunction; cost: Cost }[]): FunctionSummary[] {
    const { index, label } = this.event;
    const heatOf = heatBy(this.event, entries);
    return entries.map(({ host, cost }) => ({
      name: printable(host.title),
      module: printable(host.module.name),
      share: this.figureOf(cost),
      heat: heatOf(cost),
      detail: printable(
        `${countOf(cost.samples[index], "sample")} of ${label}. ${host.code ? "" : whyNoCode(host)}`.trimEnd(),
      ),
      listing: host.code && listingUri(this.profile, host),
    }));
  }

  /** As a share of the whole program. */
  shareOf(cost: Cost): string {
    return formatPart(cost, this.profile.total, this.event.index);
  }

  /** Its share of the whole program, or its own rate or mean if the event is one. */
  figureOf(cost: Cost): string {
    return formatFigure(this.event, cost, this.profile.total);
  }

  async listing(uri: string): Promise<ListingView> {
    return this.listingOf(functionOfListing(this.profile, uri));
  }

  /** The listing without its analysis, where waiting for that would be felt. */
  async draft(uri: string): Promise<Listing | undefined> {
    const { profile, event, studies } = this;
    const subject = functionOfListing(profile, uri);
    if (!profile.isRecorded || studies.isExamined(subject)) return undefined;
    const annotation = await spelledIn(await studies.annotation(subject), this.display.syntax);
    if (annotation.instructions.length < DRAFT_FROM_INSTRUCTIONS) return undefined;
    const rows = layOut(annotation, { event, heat: "measured", findings: [], ...EDITOR_LAYOUT });
    return { ...listingContents(this, annotation, rows), isDraft: true };
  }

  listingOf(subject: ProfiledFunction): Promise<ListingView> {
    return getOrCreate(
      this.listings,
      subject,
      async () => new ListingView(this, await spelledIn(await this.examine(subject), this.display.syntax)),
    );
  }

  correctedHits(uri: string): Promise<CorrectedHits> {
    return getOrCreate(this.corrected, uri, async () => {
      const names = namesOf(uri);
      const estimates = await this.estimatesFor(names);
      if (estimates.size === 0) return { hits: this.hitsIn(uri), estimates };
      return { hits: hitsInFile(this.profile, realPathOf(uri), names, estimates), estimates };
    });
  }

  source(document: TextDocument): SourceView {
    const cached = this.sources.get(document);
    if (cached?.version === document.version) return cached.view;
    const realPath = realPathOf(document.uri);
    const hits = this.hitsIn(document.uri);
    const view = new SourceView(this, document, hits, () => this.profile.sources.open(realPath));
    this.sources.set(document, { version: document.version, view });
    return view;
  }

  /** Undefined if the event has no call stacks. */
  calls(document: TextDocument): SourceCalls | undefined {
    const graph = callGraphOf(this.profile, this.event);
    if (!graph) return undefined;
    const calls = getOrCreate(this.callsByUri, document.uri, () => callsInFile(this, graph, document.uri));
    return new SourceCalls(this, graph, document, calls);
  }

  private hitsIn(uri: string): Hit[] {
    return getOrCreate(this.studies.hitsByUri, uri, () =>
      hitsInFile(this.profile, realPathOf(uri), namesOf(uri)),
    );
  }

  private listed(functions: ProfiledFunction[], graph: CallGraph | undefined): FunctionSummary[] {
    const shown = functions.slice(0, MAX_LISTED_FUNCTIONS);
    const summaries = this.summarize(shown.map((host) => ({ host, cost: host.cost })));
    if (!graph) return summaries;
    return shown.map((host, index) => ({
      ...summaries[index],
      total: this.shareOf(graph.totalOf(host)),
      uri: host.routine && listingUri(this.profile, host),
    }));
  }

  private byTotal(graph: CallGraph): FunctionSummary[] {
    const functions = graph.byTotal(this.event);
    const heatOf = heatBy(this.event, [{ cost: this.profile.total }]);
    return this.listed(functions, graph).map((summary, index) => ({
      ...summary,
      heat: heatOf(graph.totalOf(functions[index])),
    }));
  }

  private examine(subject: ProfiledFunction): Promise<Examination> {
    return this.studies.examination(subject, this.display.core || undefined);
  }

  /** Blame can move to a file that has no samples, so this takes every function that could have code from it. */
  private async estimatesFor(fileNames: string[]): Promise<Estimates> {
    const { profile, event } = this;
    const estimates: Estimates = new Map();
    for (const host of event.isMostlyPrecise || this.heat === "measured" ? [] : profile.functions(event)) {
      const { code, cost } = host;
      // No skid can be told from too few, so such a function need not be disassembled to find that out.
      if (!code || !cost.hasEnough(event.index)) continue;
      if (!fileNames.some((name) => code.binary.mayComeFrom(code.routine.start, name))) continue;
      // A function that cannot be disassembled keeps its measured heat.
      const examination = await this.examine(host).catch(() => undefined);
      const sites =
        examination && followsEstimate(examination, event, this.heat) && correctedSites(examination, event);
      if (sites)
        estimates.set(
          host,
          sites.filter((site) => site.cost.periods[event.index] > 0),
        );
    }
    return estimates;
  }
}
