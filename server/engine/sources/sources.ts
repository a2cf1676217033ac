// What a profile says about source files, while the user edits them. The way in to this folder.
//
// Samples are gathered once for each file, by the lines that it was compiled with. An edit costs only a new line map.

import type { ProfileEvent } from "../../api/event";
import type { View } from "../../api/profile";
import type { CurrentLine, SourceLine } from "../../api/source";
import { getOrCreate } from "../../base/collections";
import { unlessRefused } from "../../base/errors";
import { type Estimates, type Hit, hitsInFile } from "../../profile/sourceCost";
import { callGraphOf } from "../../profile/stacks/callGraph";
import { blamedSites, followsEstimate } from "../open/analyzedFunction";
import type { OpenProfile } from "../open/openProfile";
import { type CompiledCalls, compiledCallsOf, DocumentCalls } from "./calls";
import { type Document, Documents } from "./documents";
import { SourceEdits } from "./edits";
import { DocumentHeat } from "./heat";
import { LineMaps } from "./lineMaps";

export class Sources {
  documents = new Documents();
  readonly lineMaps = new LineMaps();
  /** These three are by path. The first has the estimates for the latest view. */
  private readonly blamed = new Map<string, { key: string; hits: Promise<Hit[] | undefined> }>();
  private readonly hits = new Map<string, Hit[]>();
  private readonly calls = new Map<string, CompiledCalls>();
  private readonly heats = new WeakMap<Document, { key: string; heat: DocumentHeat }>();

  constructor(private readonly open: OpenProfile) {}

  heatOf(path: string, view: View): DocumentHeat {
    const { profile } = this.open;
    const document = this.documents.at(path);
    const key = keyOf(view);
    const known = this.heats.get(document);
    if (known?.key === key) return known.heat;
    const hits = getOrCreate(this.hits, path, () => hitsInFile(profile, document.realPath(), document.names));
    const edits = new SourceEdits(this.lineMaps, document, hits, () =>
      profile.sources.open(document.realPath()),
    );
    const samples = { hits, blamedHits: () => this.blamedHits(document, view) };
    const heat = new DocumentHeat(this.open, this.open.eventOf(view), document, edits, samples);
    this.heats.set(document, { key, heat });
    return heat;
  }

  /** Undefined if the event has no call stacks. */
  callsOf(path: string, event: ProfileEvent): DocumentCalls | undefined {
    const graph = callGraphOf(this.open.profile, event);
    if (!graph) return undefined;
    const document = this.documents.at(path);
    const calls = getOrCreate(this.calls, path, () => compiledCallsOf(graph, this.lineMaps, document));
    const edits = new SourceEdits(this.lineMaps, document, calls.hits, () => calls.file);
    return new DocumentCalls(this.open, graph, event, document, edits, calls);
  }

  currentLine({ source, line }: SourceLine): CurrentLine | undefined {
    if (!source) return undefined;
    const file = this.open.handles.file(source);
    return this.lineMaps.currentLine(file, this.documents.atRealPath(file.path), line, source.freshness);
  }

  /** The file's samples after skid correction. Undefined if no function with code from it follows the estimate. */
  private blamedHits(document: Document, view: View): Promise<Hit[] | undefined> {
    const key = keyOf(view);
    const known = this.blamed.get(document.path);
    if (known?.key === key) return known.hits;
    const hits = this.estimatesFor(document.names, view).then((estimates) =>
      estimates.size > 0
        ? hitsInFile(this.open.profile, document.realPath(), document.names, estimates)
        : undefined,
    );
    this.blamed.set(document.path, { key, hits });
    return hits;
  }

  /** Blame can move to a file that has no samples, so this takes every function that could have code from it. */
  private async estimatesFor(fileNames: string[], view: View): Promise<Estimates> {
    const { profile, analyses } = this.open;
    const event = this.open.eventOf(view);
    const estimates: Estimates = new Map();
    for (const host of event.isMostlyPrecise || view.heat === "measured" ? [] : profile.functions(event)) {
      const { code, cost } = host;
      // No skid can be told from too few samples, so such a function need not be disassembled to find that out.
      if (!code || !cost.hasEnough(event.index)) continue;
      if (!fileNames.some((name) => code.binary.mayComeFrom(code.routine.start, name))) continue;
      // A function that cannot be disassembled keeps its measured heat.
      const analyzed = await unlessRefused(() => analyses.of(host, view));
      const sites = analyzed && followsEstimate(analyzed, event, view.heat) && blamedSites(analyzed, event);
      if (sites) estimates.set(host, sites);
    }
    return estimates;
  }
}

/** The parts of a view that the heat of a source file depends on. */
function keyOf({ event, heat, core }: View): string {
  return [event, heat, core].join("\0");
}
