// A profile as the editor sees it: one session, with its heat coloured by one event.

import type { Location } from "vscode-languageserver";
import { type Counts, formatPart } from "../../api/counts";
import type { Answer } from "../../api/explain";
import type { Disassembly, ListingPreview } from "../../api/listing";
import type { FunctionId, FunctionRef, ProfileInfo, View } from "../../api/profile";
import type { Listing } from "../../api/requests/protocol";
import { getOrCreate } from "../../base/collections";
import type { Session } from "../../engine/session";
import { formatFigure } from "../../report/figures";
import { Layout } from "../../report/listing/layout";
import type { EditorFiles } from "./editorFiles";
import { ListingDocument } from "./listingDocument";
import { keyOfListing, listingUri } from "./listingUri";
import { ListingView } from "./listingView";

/** What outlives a switch of event, heat or settings. */
interface Kept {
  uris: Map<FunctionId, string>;
  layouts: WeakMap<Disassembly, Layout>;
}

export class ProfileView {
  readonly info: ProfileInfo;
  private readonly listings = new Map<FunctionId, Promise<ListingView>>();

  /** Throws a `UserError` if the profile lacks the view's event. */
  constructor(
    readonly session: Session,
    readonly view: View,
    readonly editor: EditorFiles,
    private readonly kept: Kept = { uris: new Map(), layouts: new WeakMap() },
  ) {
    this.info = session.info(view);
  }

  with(changes: Partial<View>): ProfileView {
    return new ProfileView(this.session, { ...this.view, ...changes }, this.editor, this.kept);
  }

  uriOf({ id }: FunctionRef): string {
    return getOrCreate(this.kept.uris, id, () => listingUri(this.session.keyOf(id), this.info.isRecorded));
  }

  functionAt(listing: string): FunctionRef {
    return this.session.functionWithKey(keyOfListing(listing));
  }

  /** As a share of the whole program. */
  shareOf(counts: Counts): string {
    return formatPart(counts, this.info.total, this.info.event.index);
  }

  /** Its share of the whole program, or its own rate or mean if the event is one. */
  figureOf(counts: Counts): string {
    return formatFigure(this.info.event, counts, this.info.total);
  }

  /** An answer's line, unless that has been edited. */
  sourceOf({ source }: Answer): Location | undefined {
    return source && this.editor.locationOf(this.session.currentLine(source));
  }

  async listing(uri: string): Promise<ListingView> {
    return this.listingOf(this.functionAt(uri));
  }

  listingOf({ id }: FunctionRef): Promise<ListingView> {
    return getOrCreate(this.listings, id, async () => {
      const listing = await this.session.listing(id, this.view);
      return new ListingView(this, listing, () => this.documentOf(listing));
    });
  }

  /** Its next use has what the session has learnt since. */
  forgetListing({ id }: FunctionRef): void {
    this.listings.delete(id);
  }

  /** The listing without its analysis, where waiting for that would be felt. */
  async preview(uri: string): Promise<Listing | undefined> {
    const preview = await this.session.preview(this.functionAt(uri).id, this.view);
    return preview && { ...this.documentOf(preview).contents(this), isPreview: true };
  }

  private documentOf(listing: ListingPreview): ListingDocument {
    const { code, analysis } = listing;
    return new ListingDocument(
      listing,
      getOrCreate(this.kept.layouts, code, () => new Layout(code, analysis, false)),
    );
  }
}
