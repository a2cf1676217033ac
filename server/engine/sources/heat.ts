// The heat of one version of a source file: by line, and by function.

import type { ProfileEvent } from "../../api/event";
import type {
  CodePlace,
  FoundPlaces,
  LineEstimate,
  LineHeat,
  SourceCursor,
  SourceFunction,
  SourceFunctionCosts,
  SourceHeat,
  SourceState,
} from "../../api/source";
import { getOrCreate, groupBy, lazy } from "../../base/collections";
import { Cost, hottestFirst } from "../../model/cost";
import { inlinedMessage, noSamplesMessage } from "../../profile/explanations";
import { placesOfSource } from "../../profile/lookup";
import { costByLine, type Hit, type LineCost, type Place, splitHits } from "../../profile/sourceCost";
import { functionsByLine } from "../../read/locate/source/functions";
import type { OpenProfile } from "../open/openProfile";
import type { Document } from "./documents";
import type { SourceEdits } from "./edits";

/** The samples that come from a file, by the lines that it was compiled with. */
interface FileSamples {
  hits: Hit[];
  /** After skid correction. Undefined if that changes nothing. */
  blamedHits(): Promise<Hit[] | undefined>;
}

export class DocumentHeat {
  readonly byLine = lazy(() => this.describeLines());
  private readonly lines = lazy(() => this.costByCurrentLine(this.samples.hits));
  private readonly editedLines = lazy(() => this.findEditedLines());
  private readonly hitsByFunction = lazy(() => this.splitByFunction(this.samples.hits));
  private readonly functionCosts = new Map<SourceFunction, Cost>();

  constructor(
    private readonly open: OpenProfile,
    private readonly event: ProfileEvent,
    private readonly document: Document,
    private readonly edits: SourceEdits,
    private readonly samples: FileSamples,
  ) {}

  byFunction(): SourceFunctionCosts {
    const { profile } = this.open;
    const state = this.state();
    const functions = this.document.functions().flatMap((source) => {
      const places = this.placesOf(source).filter(({ cost }) => cost.samples[this.event.index] > 0);
      if (places.length === 0) return [];
      return {
        ...source,
        counts: Cost.sum(profile.eventCount, places).counts(),
        places: places.map((place) => this.describePlace(place)),
        isEdited: state.isEdited && this.edits.hasChanged(source),
      };
    });
    const isLost =
      state.isEdited && this.hitsByFunction().size + this.lines().size + this.editedLines().size === 0;
    return { ...state, functions, isLost };
  }

  async findPlaces(cursor: SourceCursor): Promise<FoundPlaces> {
    const { event } = this;
    const { profile } = this.open;
    const source = this.document.requireFunction(cursor);
    const places = this.placesOf(source);
    const hits = (await this.samples.blamedHits()) ?? this.samples.hits;
    const blamed = groupBy(this.splitByFunction(hits).get(source) ?? [], ({ host }) => host);
    const isInlined = places.every((place) => place.isInlined);
    const messageOf = (): string =>
      places.length === 0
        ? noSamplesMessage(profile, source.name, event)
        : inlinedMessage(profile, source.name, places, event);
    return {
      name: source.name,
      places: places.map((place) => ({
        ...this.describePlace(place),
        address: hottestFirst(blamed.get(place.host) ?? place.sites, event.index)[0].address,
      })),
      message: isInlined ? messageOf() : undefined,
    };
  }

  placesAt(line: number): CodePlace[] {
    const source = this.document.functionAt(line);
    return source ? this.placesOf(source).map((place) => this.describePlace(place)) : [];
  }

  private describePlace(place: Place): CodePlace {
    return { ...this.open.handles.costIn(place), isInlined: place.isInlined };
  }

  /** Where a function has samples, hottest first. */
  private placesOf(source: SourceFunction): Place[] {
    const query = { name: source.name, fileName: this.document.names[0] };
    return placesOfSource(this.open.profile, query, this.hitsByFunction().get(source) ?? [], this.event);
  }

  private state(): SourceState {
    return { isEdited: this.edits.isEdited(), doubt: this.edits.doubt };
  }

  private async describeLines(): Promise<SourceHeat> {
    return {
      ...this.state(),
      lines: [...this.lines()].map(([line, cost]) => this.lineHeat(line, cost)),
      editedLines: [...this.editedLines()].map(([line, cost]) => ({
        ...this.lineHeat(line, cost),
        textBefore: cost.text,
      })),
      estimates: await this.estimates(),
      functionEstimates: await this.functionEstimates(),
    };
  }

  private lineHeat(line: number, lineCost: LineCost): LineHeat {
    const { profile, handles } = this.open;
    const owner = this.document.functionAt(line);
    const sumOf = (source: SourceFunction): Cost =>
      Cost.sum(profile.eventCount, this.hitsByFunction().get(source) ?? []);
    return {
      ...this.lineEstimate(line, lineCost),
      functionCounts: owner && getOrCreate(this.functionCosts, owner, sumOf).counts(),
      callees: this.sampled(lineCost.callees, handles.shortened),
      hosts: this.sampled(lineCost.hosts, ({ label }) => label),
    };
  }

  private lineEstimate(line: number, { cost, callees }: LineCost): LineEstimate {
    const inlined = Cost.sum(cost.samples.length, asEntries(callees));
    return { line, counts: cost.counts(), isInlined: inlined.shareOf(cost, this.event.index) > 1 / 2 };
  }

  private sampled<K>(costs: Map<K, Cost>, nameOf: (key: K) => string): LineHeat["hosts"] {
    const { index } = this.event;
    return hottestFirst(asEntries(costs), index)
      .filter(({ cost }) => cost.samples[index] > 0)
      .map(({ key, cost }) => ({ name: nameOf(key), samples: cost.samples[index] }));
  }

  private async estimates(): Promise<LineEstimate[]> {
    const hits = await this.samples.blamedHits();
    if (!hits) return [];
    const { index } = this.event;
    const emptied: LineCost = {
      cost: new Cost(this.open.profile.eventCount),
      callees: new Map(),
      hosts: new Map(),
    };
    const [measured, blamed] = [this.lines(), this.costByCurrentLine(hits)];
    return [...new Set([...measured.keys(), ...blamed.keys()])].flatMap((line) => {
      const [before, after] = [measured, blamed].map((lines) => lines.get(line) ?? emptied);
      const isMoved = Math.round(after.cost.periods[index] - before.cost.periods[index]) !== 0;
      return isMoved ? this.lineEstimate(line, after) : [];
    });
  }

  private async functionEstimates(): Promise<SourceHeat["functionEstimates"]> {
    const hits = await this.samples.blamedHits();
    if (!hits) return [];
    const blamed = this.splitByFunction(hits);
    return [...this.hitsByFunction().keys()]
      .filter((source) => this.placesOf(source).some(({ isInlined }) => isInlined))
      .map((source) => ({
        line: source.nameLine,
        counts: Cost.sum(this.open.profile.eventCount, blamed.get(source) ?? []).counts(),
      }));
  }

  private splitByFunction(hits: Hit[]): Map<SourceFunction, Hit[]> {
    if (this.edits.isOtherText) return new Map();
    const owners = functionsByLine(this.document.functions());
    return splitHits(hits, ({ line }) => owners.get(this.edits.lineMap()(line)?.line ?? 0));
  }

  private costByCurrentLine(hits: Hit[]): Map<number, LineCost> {
    const lines = new Map<number, LineCost>();
    if (this.edits.isOtherText) return lines;
    for (const [line, cost] of costByLine(hits, this.open.profile.eventCount)) {
      const current = this.edits.lineMap()(line);
      if (current && !current.isEdited) lines.set(current.line, cost);
    }
    return lines;
  }

  /** What the edited lines were measured at, and what they said. */
  private findEditedLines(): Map<number, LineCost & { text: string }> {
    if (!this.edits.isEdited() || this.edits.isOtherText) return new Map();
    return new Map(
      [...costByLine(this.samples.hits, this.open.profile.eventCount)].flatMap(([line, cost]) => {
        const current = this.edits.lineMap()(line);
        const isEdited = current?.isEdited && !current.isDeleted;
        return isEdited ? [[current.line, { ...cost, text: this.edits.textBefore(line) }] as const] : [];
      }),
    );
  }
}

function asEntries<K>(costs: Map<K, Cost>): { key: K; cost: Cost }[] {
  return [...costs].map(([key, cost]) => ({ key, cost }));
}
