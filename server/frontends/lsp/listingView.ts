// A function's listing in the editor: its text and heat, and where its rows lead.

import { Location, Range } from "vscode-languageserver";
import type { InstructionRef } from "../../api/analysis";
import type { FunctionListing, ListedFrame } from "../../api/listing";
import type { Listing } from "../../api/requests/protocol";
import type { SourceLine } from "../../api/source";
import type { ElfAddress } from "../../base/address";
import { lazy } from "../../base/collections";
import { briefCodeText } from "../../report/listing/codeText";
import type { ListingDocument } from "./listingDocument";
import type { ProfileView } from "./profileView";

export class ListingView {
  readonly uri: string;
  readonly document: () => ListingDocument;

  /** Diagnostics need the rows only of the listings that have findings, so those are laid out when first asked for. */
  constructor(
    readonly shown: ProfileView,
    readonly listing: FunctionListing,
    layOut: () => ListingDocument,
  ) {
    this.uri = shown.uriOf(listing.code.function);
    this.document = lazy(layOut);
  }

  get id(): number {
    return this.listing.code.function.id;
  }

  contents(): Listing {
    return this.document().contents(this.shown);
  }

  /** An instruction's code, in its row. */
  locationOf({ index }: InstructionRef): Location {
    const { length } = briefCodeText(this.listing.code.instructions[index]);
    return Location.create(this.uri, this.document().rangeIn(index, 0, length));
  }

  /** The innermost frame of an instruction's inline chain that is the user's own, and whose file was found. */
  ownFrameOf({ index }: InstructionRef): ListedFrame | undefined {
    return this.listing.code.instructions[index].frames.find(({ isOwn, source }) => isOwn && source);
  }

  /** That frame's line, unless it has been edited. */
  sourceOf(instruction: InstructionRef): Location | undefined {
    const frame = this.ownFrameOf(instruction);
    return frame && this.shown.editor.locationOf(this.shown.session.currentLine(frame));
  }

  /**
   * A branch or call leads to its target, and any other instruction to its innermost line, which may have no row.
   * A source row or an answer leads to its file, and a skid mark to its other end.
   */
  async definition(line: number): Promise<Location | undefined> {
    const row = this.document().rows.at(line);
    if (row?.kind === "mark") return row.mark.leadsTo && this.locationOf(row.mark.leadsTo);
    if (row?.kind === "source") return this.locationInSource(row.frame);
    if (row?.kind === "answer") return this.locationInSource(row.answer?.source);
    if (row?.kind !== "instruction") return undefined;
    const { destination, frames } = this.listing.code.instructions[row.index];
    const address = destination?.address;
    const target = address === undefined ? undefined : this.shown.session.functionAt(address, this.id);
    return address !== undefined && target
      ? (await this.shown.listingOf(target)).locationAt(address)
      : this.locationInSource(frames.find(({ source }) => source));
  }

  private locationInSource(source: SourceLine | undefined): Location | undefined {
    const position = source && this.shown.editor.positionOf(this.shown.session.currentLine(source));
    return position && locationAt(position.uri, position.line);
  }

  private locationAt(address: ElfAddress): Location {
    const index = this.listing.code.instructions.findLastIndex(
      (instruction) => instruction.address <= address,
    );
    return locationAt(this.uri, this.document().lineOf(Math.max(index, 0)));
  }
}

function locationAt(uri: string, line: number): Location {
  return Location.create(uri, Range.create(line, 0, line, 0));
}
