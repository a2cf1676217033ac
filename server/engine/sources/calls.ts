// What call stacks add to a source file: the cost of the calls on a line, and each function's total.

import type { ProfileEvent } from "../../api/event";
import type { SourceCalls, SourceFunction } from "../../api/source";
import { hottestFirst } from "../../model/cost";
import type { Choice } from "../../profile/lookup";
import type { Hit } from "../../profile/sourceCost";
import type { Breakdown } from "../../profile/stacks/breakdown";
import type { CallGraph } from "../../profile/stacks/callGraph";
import { chooseOnStacks, inlinedInto } from "../../profile/stacks/choice";
import { cutShare } from "../../profile/stacks/gaps";
import { callsByLine, frameHitsInFile, totalsByOwner } from "../../profile/stacks/lines";
import { isShortNameFor, nameParts } from "../../read/binary/names";
import type { SourceFile } from "../../read/locate/source/finder";
import { findFunctions, functionsByLine, spansLine } from "../../read/locate/source/functions";
import type { OpenProfile } from "../open/openProfile";
import { callCostsOf, stacksIn } from "../stacks/stacks";
import type { Document } from "./documents";
import type { SourceEdits } from "./edits";
import type { LineMaps } from "./lineMaps";

/** By the lines and functions of the file as it was compiled, so edits cost no new pass over the stacks. */
export interface CompiledCalls {
  file?: SourceFile;
  hits: Hit[];
  lines: Map<number, Breakdown>;
  totals: Map<SourceFunction, Breakdown>;
}

export function compiledCallsOf(graph: CallGraph, lineMaps: LineMaps, document: Document): CompiledCalls {
  const hits = frameHitsInFile(graph, document.realPath(), document.names);
  const file = hits.size > 0 ? graph.profile.sources.open(document.realPath()) : undefined;
  if (!file) return { hits: [], lines: new Map(), totals: new Map() };
  const owners = functionsByLine(findFunctions(document.path, lineMaps.profiledLines(file).join("\n")));
  const totals = totalsByOwner(graph, hits, ({ line }) => owners.get(line));
  return { file, hits: [...hits.values()], lines: callsByLine(graph, hits), totals };
}

export class DocumentCalls {
  constructor(
    private readonly open: OpenProfile,
    private readonly graph: CallGraph,
    private readonly event: ProfileEvent,
    private readonly document: Document,
    private readonly edits: SourceEdits,
    private readonly calls: CompiledCalls,
  ) {}

  describe(): SourceCalls {
    const { edits, calls, event } = this;
    const stacks = stacksIn(this.graph, event);
    if (edits.isOtherText) return { stacks, doubt: edits.doubt, lines: [], totals: [] };
    const lines = [...calls.lines].flatMap(([compiled, costs]) => {
      const current = edits.lineMap()(compiled);
      return current && !current.isEdited
        ? { ...callCostsOf(this.open, costs, event), line: current.line }
        : [];
    });
    const totals = [...calls.totals].flatMap(([source, { cost }]) => {
      const [first, named] = [source.firstLine, source.nameLine].map((line) => edits.lineMap()(line));
      if (!first || !named || named.isDeleted || !this.isLinked(source)) return [];
      return { firstLine: first.line, nameLine: named.line, counts: cost.counts() };
    });
    return { stacks, doubt: edits.doubt, lines, totals };
  }

  /** The compiled function for the source function at a line. Undefined outside every function. */
  functionAt(line: number): Choice | undefined {
    const found = this.document.functionAt(line);
    if (!found) return undefined;
    const total = [...this.calls.totals].find(
      ([{ name, nameLine }]) =>
        name === found.name && spansLine(found, this.edits.lineMap()(nameLine)?.line ?? 0),
    )?.[1];
    // Code with no debug info has only its name to go by.
    if (!total) return chooseOnStacks(this.graph, found.name, this.event);
    const hosts = hottestFirst(total.parts, this.event.index).map(({ host }) => host);
    const subject = hosts.find(({ label }) => isShortNameFor(nameParts(found.name), label));
    return subject ? { subject, problems: [] } : inlinedInto(hosts[0], found.name);
  }

  /** Whether stacks say more of a function than its own samples do. Where most of them end early, they mostly do not. */
  private isLinked(source: SourceFunction): boolean {
    const makesCalls = [...this.calls.lines].some(
      ([line, { cost }]) => spansLine(source, line) && cost.samples[this.event.index] > 0,
    );
    return makesCalls || cutShare(this.graph, this.event) < 1 / 2;
  }
}
