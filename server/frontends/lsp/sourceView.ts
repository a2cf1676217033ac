// A source file under a profile: hot lines, hovers, code lenses, and the way to a function's code.

import { type CodeLens, Range } from "vscode-languageserver/node";
import type { TextDocument } from "vscode-languageserver-textdocument";
import { URI } from "vscode-uri";
import { type FoundCode, type HotLine, SHOW_ASSEMBLY_COMMAND } from "../../api/requests/protocol";
import type { SourceState } from "../../api/requests/sourceState";
import { formatAddress } from "../../base/address";
import { groupBy, lazy } from "../../base/collections";
import { UserError } from "../../base/errors";
import { countOf, listSome, printable } from "../../base/text";
import { Cost, hottestFirst } from "../../model/cost";
import { inlinedMessage, noSamplesMessage } from "../../profile/explanations";
import { placesOfSource } from "../../profile/lookup";
import type { Site } from "../../profile/module";
import { costByLine, type Hit, type LineCost, type Place, splitHits } from "../../profile/sourceCost";
import type { SourceFile } from "../../read/locate/source/finder";
import {
  findFunctions,
  functionsByLine,
  type SourceFunction,
  spansLine,
} from "../../read/locate/source/functions";
import { heatBy } from "../../report/figures";
import { shortName } from "../../report/listing";
import { namesOf } from "./editorFiles";
import { costTable, escape, estimateLine, speSection } from "./markdown";
import type { ProfileView } from "./profileView";
import { SourceEdits } from "./sourceEdits";

const STALE_LINE = "**This line was edited since the profile.**";
const NO_PLACE_LEFT =
  "This file was edited since the profile, and the code that had samples is no longer in it.";

export function functionAt(document: TextDocument, line: number): { name: string; range: Range } | null {
  const found = functionsIn(document).find((candidate) => spansLine(candidate, line + 1));
  return found ? { name: found.name, range: Range.create(found.firstLine - 1, 0, found.lastLine, 0) } : null;
}

/** The function at a line, counted from 0. `name` finds it again if the file was edited since the line was taken. */
export function requireFunction(document: TextDocument, line: number, name?: string): SourceFunction {
  return pickFunction(functionsIn(document), line, name);
}

function pickFunction(functions: SourceFunction[], line: number, name?: string): SourceFunction {
  const named = functions.filter((candidate) => name === undefined || candidate.name === name);
  const source =
    named.find((candidate) => spansLine(candidate, line + 1)) ??
    (name === undefined ? undefined : named.at(0));
  if (source) return source;
  throw new UserError("Put the cursor inside a function.");
}

/** Lines count from 0 in what goes in and out, and from 1 within. */
export class SourceView {
  private readonly functions = lazy(() => functionsIn(this.document));
  private readonly lines = lazy(() => this.costByCurrentLine(this.hits));
  private readonly stale = lazy(() => this.staleLines());
  private readonly corrected = lazy(() => this.correctedLines());
  private readonly hitsByFunction = lazy(() => this.splitByFunction(this.hits));
  private readonly edits: SourceEdits;

  /** `hits` are the samples that come from `file`, which is the document as it was when first profiled. */
  constructor(
    private readonly view: ProfileView,
    private readonly document: TextDocument,
    private readonly hits: Hit[],
    file: () => SourceFile | undefined,
  ) {
    this.edits = new SourceEdits(view.editor, document, hits, file);
  }

  async state(): Promise<SourceState> {
    const event = this.view.event.index;
    const stale = [...this.stale()].filter(([, { cost }]) => cost.samples[event] > 0);
    const staleLines = stale.map(([line, { cost }]) => {
      return { line: line - 1, share: this.view.figureOf(cost), heat: 0, isInlined: false };
    });
    return {
      lines: await this.hotLines(),
      staleLines,
      isEdited: this.edits.isEdited(),
      doubt: this.edits.doubt,
    };
  }

  /** Hottest first. A line whose samples all belong elsewhere is among them, for its measured share. */
  async hotLines(): Promise<HotLine[]> {
    const { event } = this.view;
    const shown = new Map([...this.lines(), ...(await this.corrected())]);
    const hasCost = (entry?: LineCost): boolean => (entry?.cost.samples[event.index] ?? 0) > 0;
    const hot = [...shown].filter(([line, entry]) => hasCost(entry) || hasCost(this.lines().get(line)));
    hot.sort(([, a], [, b]) => b.cost.periods[event.index] - a.cost.periods[event.index]);
    // An edit to the hottest line makes no other line hotter.
    const heatOf = heatBy(event, [...hot.map(([, entry]) => entry), ...this.stale().values()]);
    return hot.map(([line, { cost, callees }]) => {
      const [share, measured] = [cost, this.measuredOn(line)].map((each) => this.view.figureOf(each));
      return {
        line: line - 1,
        ...(share === measured ? { share } : { share: asEstimate(share), measured }),
        heat: heatOf(cost),
        isInlined: Cost.sum(cost.samples.length, asEntries(callees)).shareOf(cost, event.index) > 1 / 2,
      };
    });
  }

  async hover(line: number): Promise<string | undefined> {
    const { profile, event } = this.view;
    const corrected = (await this.corrected()).get(line + 1);
    const estimate = corrected ? estimateLine(event, corrected.cost, profile.total, "program") : "";
    const stale = this.stale().get(line + 1);
    const entry = this.lines().get(line + 1) ?? stale;
    if (!entry) return estimate ? `No samples.\n\n${estimate}` : undefined;
    const owner = this.functions().find((candidate) => spansLine(candidate, line + 1));
    const wholes = [{ title: "program", cost: profile.total }];
    if (owner) wholes.push({ title: "function", cost: Cost.sum(profile.eventCount, this.hitsIn(owner)) });
    return [
      stale ? this.staleRemark(stale.text) : "",
      costTable(profile, entry.cost, wholes),
      estimate,
      speSection(profile, entry.cost),
      this.breakdown("Inlined here", entry.callees, shortName),
      this.breakdown("Compiled into", entry.hosts, ({ label }) => label),
      this.edits.doubt ?? "",
    ].join("\n\n");
  }

  codeLenses(): CodeLens[] {
    const { profile, event } = this.view;
    const lenses = this.functions().flatMap((source) => {
      const places = this.placesOf(source).filter(({ cost }) => cost.samples[event.index] > 0);
      if (places.length === 0) return [];
      const cost = Cost.sum(profile.eventCount, places);
      const hosts = places.filter(({ isInlined }) => isInlined).map(({ host }) => shortName(host.label));
      const parts = [
        `${this.view.shareOf(cost)} of ${event.label}`,
        countOf(cost.samples[event.index], "sample"),
      ];
      if (hosts.length > 0)
        parts.push(
          `${hosts.length < places.length ? "partly " : ""}inlined into ${listSome([...new Set(hosts)], 2)}`,
        );
      if (this.edits.isEdited())
        parts.push(this.edits.hasChanged(source) ? "edited since" : "file edited since");
      const position = { uri: this.document.uri, line: source.nameLine - 1 };
      return [lensAt(source.firstLine, parts.join(" · "), SHOW_ASSEMBLY_COMMAND, [position])];
    });
    const isLost =
      this.edits.isEdited() && this.hitsByFunction().size + this.lines().size + this.stale().size === 0;
    const warning = this.edits.doubt ?? (isLost ? NO_PLACE_LEFT : undefined);
    return warning ? [lensAt(1, warning, "", []), ...lenses] : lenses;
  }

  /** Where the function at a line has samples, hottest first. */
  placesAt(line: number): Place[] {
    return this.placesOf(pickFunction(this.functions(), line));
  }

  async findCode(line: number, name?: string): Promise<FoundCode> {
    const { profile, event } = this.view;
    const source = pickFunction(this.functions(), line, name);
    const places = this.placesOf(source);
    const { hits } = await this.view.correctedHits(this.document.uri);
    const blamed = groupBy(this.splitByFunction(hits).get(source) ?? [], ({ host }) => host);
    const hottestIn = ({ host, sites }: Place): Site =>
      hottestFirst(blamed.get(host) ?? sites, event.index)[0];
    const found = this.view.summarize(places).map((summary, index) => ({
      ...summary,
      listing: summary.listing ?? "",
      isInlined: places[index].isInlined,
      address: formatAddress(hottestIn(places[index]).address),
    }));
    let message: string | undefined;
    if (places.length === 0) message = noSamplesMessage(profile, source.name, event);
    else if (places.every(({ isInlined }) => isInlined))
      message = inlinedMessage(profile, source.name, places, event);
    return { name: source.name, places: found, message };
  }

  private placesOf(source: SourceFunction): Place[] {
    const [fileName] = namesOf(this.document.uri);
    return placesOfSource(
      this.view.profile,
      { name: source.name, fileName },
      this.hitsIn(source),
      this.view.event,
    );
  }

  private hitsIn(source: SourceFunction): Hit[] {
    return this.hitsByFunction().get(source) ?? [];
  }

  private splitByFunction(hits: Hit[]): Map<SourceFunction, Hit[]> {
    if (this.edits.isOtherText) return new Map();
    const owners = functionsByLine(this.functions());
    return splitHits(hits, ({ line }) => owners.get(this.edits.lineMap()(line)?.line ?? 0));
  }

  /** A line that was edited since has no heat: what was measured is no longer what it says. */
  private costByCurrentLine(hits: Hit[]): Map<number, LineCost> {
    const lines = new Map<number, LineCost>();
    if (this.edits.isOtherText) return lines;
    for (const [line, cost] of costByLine(hits, this.view.profile.eventCount)) {
      const current = this.edits.lineMap()(line);
      if (current && !current.isEdited) lines.set(current.line, cost);
    }
    return lines;
  }

  /** What the edited lines were measured at, and what they said. */
  private staleLines(): Map<number, LineCost & { text: string }> {
    if (!this.edits.isEdited() || this.edits.isOtherText) return new Map();
    return new Map(
      [...costByLine(this.hits, this.view.profile.eventCount)].flatMap(([line, cost]) => {
        const current = this.edits.lineMap()(line);
        const isStale = current?.isEdited && !current.isDeleted;
        return isStale ? [[current.line, { ...cost, text: this.edits.textBefore(line) }] as const] : [];
      }),
    );
  }

  /** The lines whose heat is an estimate, and differs from what was measured. */
  private async correctedLines(): Promise<Map<number, LineCost>> {
    const { profile, event } = this.view;
    const { hits, estimates } = await this.view.correctedHits(this.document.uri);
    if (estimates.size === 0) return new Map();
    const emptied: LineCost = { cost: new Cost(profile.eventCount), callees: new Map(), hosts: new Map() };
    const blamed = this.costByCurrentLine(hits);
    const lines = [...this.lines().keys(), ...blamed.keys()].map(
      (line) => [line, blamed.get(line) ?? emptied] as const,
    );
    const isMoved = (line: number, { cost }: LineCost): boolean =>
      Math.round(cost.periods[event.index] - this.measuredOn(line).periods[event.index]) !== 0;
    return new Map(lines.filter(([line, entry]) => isMoved(line, entry)));
  }

  private measuredOn(line: number): Cost {
    return this.lines().get(line)?.cost ?? new Cost(this.view.profile.eventCount);
  }

  /** What the line said before is quoted only if that is what was compiled. */
  private staleRemark(before: string): string {
    return this.edits.doubt
      ? STALE_LINE
      : `${STALE_LINE} These figures are of what it said before: ${escape(before)}`;
  }

  private breakdown<K>(title: string, costs: Map<K, Cost>, nameOf: (key: K) => string): string {
    const { index } = this.view.event;
    const sampled = hottestFirst(asEntries(costs), index).filter(({ cost }) => cost.samples[index] > 0);
    const items = sampled.map(
      ({ key, cost }) => `**${escape(nameOf(key))}** (${countOf(cost.samples[index], "sample")})`,
    );
    return items.length > 0 ? `${title}: ${listSome(items)}` : "";
  }
}

function functionsIn(document: TextDocument): SourceFunction[] {
  return findFunctions(URI.parse(document.uri).path, document.getText());
}

/** No wider than a measured share, to fit the gutter. */
function asEstimate(share: string): string {
  return `~${share.replace("100.0", "100").replace("<0.1", "0")}`;
}

function asEntries<K>(costs: Map<K, Cost>): { key: K; cost: Cost }[] {
  return [...costs].map(([key, cost]) => ({ key, cost }));
}

export function lensAt(line: number, title: string, command: string, args: unknown[]): CodeLens {
  return {
    range: Range.create(line - 1, 0, line - 1, 0),
    command: { title: printable(title), command, arguments: args },
  };
}
