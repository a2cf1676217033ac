// A function's assembly as a document: its text and heat, hovers, and where its branches lead.

import {
  type DocumentHighlight,
  type DocumentSymbol,
  type FoldingRange,
  Location,
  type Position,
  Range,
} from "vscode-languageserver/node";
import type { Op } from "../../analysis/code";
import { type Finding, SKID_RULE } from "../../analysis/findings";
import type { Loop } from "../../analysis/flow/loops";
import type { ProfileEvent } from "../../api/event";
import type { Listing } from "../../api/requests/protocol";
import { type ElfAddress, hexDigits } from "../../base/address";
import { lazy } from "../../base/collections";
import { baseName, listSome } from "../../base/text";
import { correctedSites, type Examination } from "../../engine/examination";
import type { Frame } from "../../model/frame";
import { ownFrames, sourceOf } from "../../profile/sourceCost";
import { demangle } from "../../read/binary/demangle";
import type { SourceFile } from "../../read/locate/source/finder";
import { jumpsIn } from "../../report/arrows";
import { codeText, EDITOR_LAYOUT, type InstructionRow, layOut, type Row } from "../../report/listing";
import { loopName } from "../../report/loops";
import { instructionSections } from "./instructionHover";
import { hasCompiledText, listingContents, marksBelow, positionOf, textOf } from "./listingContents";
import { highlightsAt } from "./listingHighlights";
import { foldingRanges, loopDetail, loopSymbols } from "./listingOutline";
import { ListingRows } from "./listingRows";
import { listingUri } from "./listingUri";
import { costTable, escape, estimateLine, skidSection, speSection } from "./markdown";
import type { ProfileView } from "./profileView";
import { callsHover } from "./sourceCalls";

const MAX_JUMPS_NAMED = 12;

export class ListingView {
  readonly uri: string;
  private readonly layout = lazy(() => new ListingRows(this.examination, this.layOutRows()));
  readonly text = lazy(() => textOf(this.rows()));
  private readonly corrected = lazy(() => correctedSites(this.examination, this.view.event));

  constructor(
    private readonly view: ProfileView,
    private readonly examination: Examination,
  ) {
    this.uri = listingUri(view.profile, examination.subject);
  }

  contents(): Listing {
    return listingContents(this.view, this.examination, this.rows(), this.text());
  }

  findings(): Finding[] {
    const { studies, event, display } = this.view;
    return studies.findings(this.examination, event, display.disabledRules);
  }

  /** The event that a finding's share is of. */
  eventOf({ rule }: Finding): ProfileEvent {
    return rule === SKID_RULE ? this.view.event : this.view.profile.mainEvent;
  }

  /** Undefined where there is no recording. */
  programShareOf(finding: Finding): number | undefined {
    const { profile, subject } = this.examination;
    if (finding.share === undefined) return undefined;
    return finding.share * subject.cost.shareOf(profile.total, this.eventOf(finding).index);
  }

  /** An instruction's code, in its row. */
  locationOf({ index }: Op): Location {
    const { length } = codeText(this.examination.instructions[index]);
    return Location.create(this.uri, this.layout().rangeIn(index, 0, length));
  }

  hasOwnLine(op: Op): boolean {
    return this.ownLineOf(op) !== undefined;
  }

  /** The innermost line of an instruction's inline chain that is the user's own, unless that has been edited. */
  sourceOf(op: Op): Location | undefined {
    const own = this.ownLineOf(op);
    const isPlaced = own && hasCompiledText(this.view, this.examination, own.frame);
    return isPlaced ? this.view.editor.textIn(own.file, own.frame.line) : undefined;
  }

  hover(line: number): string | undefined {
    const row = this.rows().at(line);
    if (row?.kind === "mark") return skidSection(row.mark);
    if (row?.kind === "loop") return this.loopSection(row.loop);
    if (row?.kind === "label") return this.jumpsSection(row.index);
    if (row?.kind !== "instruction") return undefined;
    const op = this.examination.analysis.code.ops[row.index];
    const [meaning, timing] = instructionSections(this.examination, op);
    const origins = row.instruction.frames.map(({ file, line, symbol }, depth) => {
      return `- ${depth > 0 ? "inlined into " : ""}**${escape(demangle(symbol))}** at ${escape(baseName(file))}:${line}`;
    });
    const parts = [
      meaning,
      ...this.costSections(row),
      ...marksBelow(this.rows(), line).map(skidSection),
      timing,
      origins.length > 0 && `Source:\n${origins.join("\n")}`,
    ];
    return parts.filter(Boolean).join("\n\n") || undefined;
  }

  /** A branch or call leads to its target, a source row to its file, and a skid mark to its other end. */
  async definition(line: number): Promise<Location | undefined> {
    const row = this.rows().at(line);
    if (row?.kind === "mark") return row.mark.leadsTo && this.locationOf(row.mark.leadsTo);
    if (row?.kind === "source") {
      const position = positionOf(this.view, this.examination, row.frame);
      return position && locationAt(position.uri, position.line);
    }
    const address = row?.kind === "instruction" ? row.instruction.destination?.address : undefined;
    const routine = address === undefined ? undefined : this.examination.binary.routineAt(address);
    if (address === undefined || !routine) return undefined;
    const target = this.examination.subject.module.functionOf(routine);
    return locationAt(
      listingUri(this.view.profile, target),
      (await this.view.listingOf(target)).lineOf(address),
    );
  }

  foldingRanges(): FoldingRange[] {
    return foldingRanges(this.layout());
  }

  symbols(): DocumentSymbol[] {
    return loopSymbols(this.layout(), this.view.event);
  }

  highlights(position: Position): DocumentHighlight[] {
    return highlightsAt(this.layout(), position);
  }

  private rows(): Row[] {
    return this.layout().rows;
  }

  /** A loop and those around it, from the outermost in. */
  private loopSection(innermost: Loop): string {
    const lines: string[] = [];
    for (let loop: Loop | undefined = innermost; loop; loop = loop.parent)
      lines.unshift(`- **${loopName(loop)}**: ${escape(loopDetail(this.layout(), loop, this.view.event))}`);
    return lines.join("\n");
  }

  private jumpsSection(index: number): string | undefined {
    const { instructions } = this.examination;
    const jumps = jumpsIn(instructions).filter(({ to }) => to === index);
    const places = jumps.map(({ from }) => hexDigits(instructions[from].address));
    return places.length > 0 ? `Jumped to from ${listSome(places, MAX_JUMPS_NAMED)}.` : undefined;
  }

  private layOutRows(): Row[] {
    const { studies, event, heat, display } = this.view;
    const findings = studies.skidFlags(this.examination, event, display.disabledRules);
    return layOut(this.examination, { event, heat, findings, ...EDITOR_LAYOUT });
  }

  /** Measured counts, whichever heat is showing. */
  private costSections({ instruction: { cost }, index }: InstructionRow): string[] {
    const { profile, subject } = this.examination;
    if (!profile.isRecorded) return [];
    const { event } = this.view;
    const wholes = [
      { title: "function", cost: subject.cost },
      { title: "program", cost: profile.total },
    ];
    const calls = callsHover(this.view, this.examination, index);
    const estimate = this.corrected()?.[index].cost;
    const differs = estimate && estimate.periods[event.index] !== cost.periods[event.index];
    return [
      cost.sampleCount > 0 ? costTable(profile, cost, wholes) : `No samples${calls ? " of its own" : ""}.`,
      differs ? estimateLine(event, estimate, subject.cost, "function") : "",
      speSection(profile, cost),
      calls ?? "",
    ];
  }

  private ownLineOf({ index }: Op): { file: SourceFile; frame: Frame } | undefined {
    const { profile, subject, instructions } = this.examination;
    for (const frame of ownFrames(instructions[index].frames)) {
      const file = sourceOf(profile, subject, frame);
      if (file) return { file, frame };
    }
    return undefined;
  }

  private lineOf(address: ElfAddress): number {
    return this.rows().findLastIndex(
      (row) => row.kind === "instruction" && row.instruction.address <= address,
    );
  }
}

function locationAt(uri: string, line: number): Location {
  return Location.create(uri, Range.create(line, 0, line, 0));
}
