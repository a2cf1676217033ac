// What call stacks add to a source file: the cost of the calls on a line, and each function's total.

import type { CodeLens } from "vscode-languageserver/node";
import type { TextDocument } from "vscode-languageserver-textdocument";
import { URI } from "vscode-uri";
import { SHOW_CALLERS_COMMAND } from "../../api/constants";
import type { CallersParams } from "../../api/requests/callers";
import { countOf, formatShare, listSome } from "../../base/text";
import { type Cost, hottestFirst } from "../../model/cost";
import type { Annotation } from "../../profile/annotation";
import type { Choice } from "../../profile/lookup";
import type { Hit } from "../../profile/sourceCost";
import type { Breakdown } from "../../profile/stacks/breakdown";
import { type CallGraph, callGraphOf } from "../../profile/stacks/callGraph";
import { chooseOnStacks, inlinedInto } from "../../profile/stacks/choice";
import { estimateNote, stackEstimate } from "../../profile/stacks/estimate";
import { cutShare } from "../../profile/stacks/gaps";
import { callsByLine, frameHitsInFile, totalsByOwner } from "../../profile/stacks/lines";
import { isShortNameFor, nameParts } from "../../read/binary/names";
import type { SourceFile } from "../../read/locate/source/finder";
import { findFunctions, functionsByLine, type SourceFunction } from "../../read/locate/source/functions";
import { briefLabel, calleeNames, callsIn } from "../../report/callCosts";
import { namesOf, realPathOf } from "./editorFiles";
import { listingUri } from "./listingUri";
import { costTable, escape } from "./markdown";
import type { ProfileView } from "./profileView";
import { SourceEdits } from "./sourceEdits";
import { functionAt, lensAt } from "./sourceView";

/** A lens takes a row of the editor, which a cheaper call is not worth. Its hover still tells. */
const LENS_SHARE = 0.01;
/** From this part of stacks cut short on, a figure is called a lower bound. */
const DOUBTFUL_CUT_SHARE = 0.05;

/** By the lines and functions of the file as it was compiled, so edits cost no new pass over the stacks. */
export interface FileCalls {
  file?: SourceFile;
  hits: Hit[];
  lines: Map<number, Breakdown>;
  totals: Map<SourceFunction, Breakdown>;
}

export function callsInFile({ editor, profile }: ProfileView, graph: CallGraph, uri: string): FileCalls {
  const hits = frameHitsInFile(graph, realPathOf(uri), namesOf(uri));
  const file = hits.size > 0 ? profile.sources.open(realPathOf(uri)) : undefined;
  if (!file) return { hits: [], lines: new Map(), totals: new Map() };
  const owners = functionsByLine(findFunctions(URI.parse(uri).path, editor.profiledLines(file).join("\n")));
  const totals = totalsByOwner(graph, hits, ({ line }) => owners.get(line));
  return { file, hits: [...hits.values()], lines: callsByLine(graph, hits), totals };
}

/** Lines count from 0 in what goes in and out, and from 1 within. */
export class SourceCalls {
  private readonly edits: SourceEdits;

  constructor(
    private readonly view: ProfileView,
    private readonly graph: CallGraph,
    private readonly document: TextDocument,
    private readonly calls: FileCalls,
  ) {
    this.edits = new SourceEdits(view.editor, document, calls.hits, () => calls.file);
  }

  hover(line: number): string | undefined {
    const calls = [...this.calls.lines].find(([compiled]) => this.uneditedLine(compiled) === line + 1)?.[1];
    return calls && callsSection(this.view, this.graph, calls, "Calls on this line");
  }

  /** Only an editor that `showsPages` has anywhere for them to lead. */
  codeLenses(showsPages: boolean): CodeLens[] {
    if (this.edits.isOtherText) return [];
    const lensFor = (line: number, title: string, params: CallersParams): CodeLens =>
      lensAt(line, title, showsPages ? SHOW_CALLERS_COMMAND : "", [params]);
    const { profile, event } = this.view;
    const isWorthIt = (cost: Cost): boolean => cost.shareOf(profile.total, event.index) >= LENS_SHARE;
    const onCalls = [...this.calls.lines].flatMap(([compiled, calls]) => {
      const line = this.uneditedLine(compiled);
      const callee = hottestFirst(calls.parts, event.index)[0].host;
      if (line === undefined || !isWorthIt(calls.cost)) return [];
      const params = callee.routine ? { uri: listingUri(profile, callee) } : this.position(line);
      return [lensFor(line, `${this.figure(calls.cost)} in ${calleeNames(calls, event)}`, params)];
    });
    const onFunctions = [...this.calls.totals].flatMap(([source, { cost }]) => {
      const [first, named] = [source.firstLine, source.nameLine].map((line) => this.edits.lineMap()(line));
      if (!first || !named || named.isDeleted || !this.isLinked(source) || !isWorthIt(cost)) return [];
      return [lensFor(first.line, `${this.figure(cost)} total · callers`, this.position(named.line))];
    });
    return [...onFunctions, ...onCalls];
  }

  /** The compiled function for the source function at a line. Undefined outside every function. */
  functionAt(line: number): Choice | undefined {
    const { graph, view } = this;
    const found = functionAt(this.document, line);
    if (!found) return undefined;
    const { start, end } = found.range;
    const total = [...this.calls.totals].find(([{ name, nameLine }]) => {
      const now = this.edits.lineMap()(nameLine)?.line ?? 0;
      return name === found.name && now > start.line && now <= end.line;
    })?.[1];
    // Code with no debug info has only its name to go by.
    if (!total) return chooseOnStacks(graph, found.name, view.event);
    const hosts = hottestFirst(total.parts, view.event.index).map(({ host }) => host);
    const subject = hosts.find(({ label }) => isShortNameFor(nameParts(found.name), label));
    return subject ? { subject, problems: [] } : inlinedInto(hosts[0], found.name);
  }

  /** Whether stacks say more of a function than its own samples do. Without frame pointers they mostly do not. */
  private isLinked({ firstLine, lastLine }: SourceFunction): boolean {
    const makesCalls = [...this.calls.lines].some(
      ([line, { cost }]) => line >= firstLine && line <= lastLine && cost.samples[this.view.event.index] > 0,
    );
    return makesCalls || cutShare(this.graph, this.view.event) < 1 / 2;
  }

  private uneditedLine(compiled: number): number | undefined {
    const current = this.edits.lineMap()(compiled);
    return current && !current.isEdited && !this.edits.isOtherText ? current.line : undefined;
  }

  private figure(cost: Cost): string {
    const { profile, event } = this.view;
    const isCut = cutShare(this.graph, event) >= DOUBTFUL_CUT_SHARE;
    const bound = stackEstimate(profile, event) ? "about " : isCut ? "at least " : "";
    return `${bound}${this.view.shareOf(cost)}${this.edits.doubt ? "?" : ""}`;
  }

  private position(line: number): CallersParams {
    return { uri: this.document.uri, line: line - 1 };
  }
}

/** For the hover of a listing's instruction. Undefined if no stack passes through it. */
export function callsHover(view: ProfileView, annotation: Annotation, index: number): string | undefined {
  const graph = callGraphOf(view.profile, view.event);
  const calls = callsIn(annotation, view.event).get(index);
  return graph && calls && callsSection(view, graph, calls, "Calls from here");
}

function callsSection(
  { profile, event }: ProfileView,
  graph: CallGraph,
  { cost, parts }: Breakdown,
  title: string,
): string {
  const callees = hottestFirst(parts, event.index)
    .filter((part) => part.cost.samples[event.index] > 0)
    .map(
      (part) => `**${escape(briefLabel(part.host))}** (${countOf(part.cost.samples[event.index], "sample")})`,
    );
  const cut = cutShare(graph, event);
  return [
    `${title}, with all that they call:`,
    costTable(profile, cost, [{ title: "program", cost: profile.total }], graph.events),
    callees.length > 0 ? `In ${listSome(callees)}.` : "",
    estimateNote(profile, event) ?? "",
    cut >= DOUBTFUL_CUT_SHARE
      ? `It may be more: call stacks end early for ${escape(formatShare(cut))} of the program.`
      : "",
  ].join("\n\n");
}
