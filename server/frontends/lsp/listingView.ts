// A function's listing in the editor: its text and heat, and where its rows lead.

import { Location, Range } from "vscode-languageserver";
import type { InstructionRef } from "../../api/analysis";
import type { FunctionListing, ListedFrame } from "../../api/listing";
import type { Listing } from "../../api/requests/protocol";
import type { ElfAddress } from "../../base/address";
import { lazy } from "../../base/collections";
import { codeText } from "../../report/listing/codeText";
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
    const { length } = codeText(this.listing.code.instructions[index]);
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

  /** A branch or call leads to its target, a source row or an answer to its file, and a skid mark to its other end. */
  async definition(line: number): Promise<Location | undefined> {
    const { session, editor } = this.shown;
    const row = this.document().rows.at(line);
    if (row?.kind === "mark") return row.mark.leadsTo && this.locationOf(row.mark.leadsTo);
    const source = row?.kind === "source" ? row.frame : row?.kind === "answer" && row.answer?.source;
    if (source) {
      const position = editor.positionOf(session.currentLine(source));
      return position && locationAt(position.uri, position.line);
    }
    const address =
      row?.kind === "instruction"
        ? this.listing.code.instructions[row.index].destination?.address
        : undefined;
    const target = address === undefined ? undefined : session.functionAt(address, this.id);
    return address !== undefined && target
      ? (await this.shown.listingOf(target)).locationAt(address)
      : undefined;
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
