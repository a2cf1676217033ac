// A source file under a profile: hot lines, hovers, code lenses, and the way to a function's code.

import { type CodeLens, Range } from "vscode-languageserver/node";
import type { TextDocument } from "vscode-languageserver-textdocument";
import { URI } from "vscode-uri";
import { Cost, hottestFirst } from "../profile/cost";
import { inlinedMessage, noSamplesMessage } from "../profile/explanations";
import { placesOfSource } from "../profile/lookup";
import {
  costByLine,
  type Hit,
  isNewerThanBuild,
  type LineCost,
  type Place,
  splitHits,
} from "../profile/sourceCost";
import { type FoundCode, type HotLine, SHOW_ASSEMBLY_COMMAND } from "../protocol";
import { heatBy } from "../report/figures";
import { shortName } from "../report/listing";
import type { SourceFile } from "../source/finder";
import { findFunctions, type SourceFunction, spansLine } from "../source/functions";
import type { LineMap } from "../source/lineMap";
import { formatAddress } from "../support/address";
import { lazy } from "../support/collections";
import { UserError } from "../support/errors";
import { baseName, countOf, listSome, printable } from "../support/text";
import { costTable, escape, speSection } from "./markdown";
import type { ProfileView } from "./profileView";

const CHANGED_SINCE_BUILD =
  "This file changed after the program was built, so heat may be on the wrong lines.";

export function functionAt(document: TextDocument, line: number): { name: string; range: Range } | null {
  const found = functionsIn(document).find((candidate) => spansLine(candidate, line + 1));
  return found ? { name: found.name, range: Range.create(found.firstLine - 1, 0, found.lastLine, 0) } : null;
}

/** Lines count from 0 in what goes in and out, and from 1 within. */
export class SourceView {
  private readonly functions = lazy(() => functionsIn(this.document));
  private readonly lines = lazy(() => this.costByCurrentLine());
  private readonly hitsByFunction = lazy(() => this.splitHitsByFunction());
  private readonly toCurrent: LineMap;
  private readonly isSuspect: boolean;

  /** `hits` are the samples that come from `file`, which is the document as it was when first profiled. */
  constructor(
    private readonly view: ProfileView,
    private readonly document: TextDocument,
    private readonly hits: Hit[],
    file: SourceFile | undefined,
  ) {
    this.toCurrent = file ? view.editor.lineMap(file, document) : () => undefined;
    const binaries = new Set(hits.flatMap(({ host }) => host.module.binary ?? []));
    this.isSuspect = file !== undefined && [...binaries].some((binary) => isNewerThanBuild(file, binary));
  }

  hotLines(): HotLine[] {
    const event = this.view.event.index;
    const hot = [...this.lines()].filter(([, { cost }]) => cost.samples[event] > 0);
    const heatOf = heatBy(
      this.view.event,
      hot.map(([, entry]) => entry),
    );
    return hot.map(([line, { cost, callees }]) => ({
      line: line - 1,
      share: this.view.figureOf(cost),
      heat: heatOf(cost),
      isInlined: Cost.sum(cost.samples.length, asEntries(callees)).shareOf(cost, event) > 1 / 2,
    }));
  }

  hover(line: number): string | undefined {
    const entry = this.lines().get(line + 1);
    if (!entry) return undefined;
    const { profile } = this.view;
    const owner = this.functions().find((candidate) => spansLine(candidate, line + 1));
    const wholes = [{ title: "program", cost: profile.total }];
    if (owner) wholes.push({ title: "function", cost: Cost.sum(profile.eventCount, this.hitsIn(owner)) });
    return [
      costTable(profile, entry.cost, wholes),
      speSection(profile, entry.cost),
      this.breakdown("Inlined here", entry.callees, shortName),
      this.breakdown("Compiled into", entry.hosts, ({ label }) => label),
      this.isSuspect ? CHANGED_SINCE_BUILD : "",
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
        parts.push(`${hosts.length < places.length ? "partly " : ""}inlined into ${listSome(hosts, 2)}`);
      const position = { uri: this.document.uri, line: source.nameLine - 1 };
      return [lensAt(source.firstLine, parts.join(" · "), SHOW_ASSEMBLY_COMMAND, [position])];
    });
    return this.isSuspect ? [lensAt(1, CHANGED_SINCE_BUILD, "", []), ...lenses] : lenses;
  }

  findCode(line: number, name?: string): FoundCode {
    const { profile, event } = this.view;
    const named = this.functions().filter((candidate) => name === undefined || candidate.name === name);
    const source =
      named.find((candidate) => spansLine(candidate, line + 1)) ??
      (name === undefined ? undefined : named.at(0));
    if (!source) throw new UserError("Put the cursor inside a function.");
    const places = this.placesOf(source);
    const found = this.view.summarize(places).map((summary, index) => ({
      ...summary,
      listing: summary.listing ?? "",
      isInlined: places[index].isInlined,
      address: formatAddress(hottestFirst(places[index].sites, event.index)[0].address),
    }));
    let message: string | undefined;
    if (places.length === 0) message = noSamplesMessage(profile, source.name, event);
    else if (places.every(({ isInlined }) => isInlined))
      message = inlinedMessage(profile, source.name, places, event);
    return { name: source.name, places: found, message };
  }

  private placesOf(source: SourceFunction): Place[] {
    const fileName = baseName(URI.parse(this.document.uri).path);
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

  private splitHitsByFunction(): Map<SourceFunction, Hit[]> {
    const owners = new Map<number, SourceFunction>();
    for (const source of this.functions()) {
      for (let line = source.firstLine; line <= source.lastLine; line++) owners.set(line, source);
    }
    return splitHits(this.hits, ({ line }) => owners.get(this.toCurrent(line)?.line ?? 0));
  }

  /** A line that was edited since has no heat: what was measured is no longer what it says. */
  private costByCurrentLine(): Map<number, LineCost> {
    const lines = new Map<number, LineCost>();
    for (const [line, cost] of costByLine(this.hits, this.view.profile.eventCount)) {
      const current = this.toCurrent(line);
      if (current && !current.isEdited) lines.set(current.line, cost);
    }
    return lines;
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

function asEntries<K>(costs: Map<K, Cost>): { key: K; cost: Cost }[] {
  return [...costs].map(([key, cost]) => ({ key, cost }));
}

function lensAt(line: number, title: string, command: string, args: unknown[]): CodeLens {
  return {
    range: Range.create(line - 1, 0, line - 1, 0),
    command: { title: printable(title), command, arguments: args },
  };
}
