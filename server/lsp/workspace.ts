// The server's state: the profile that is open.

import { URI } from "vscode-uri";
import type { Profile } from "../profile/profile";
import { LISTING_SCHEME, type ProfileSummary, type SearchPaths } from "../protocol";
import { UserError } from "../support/errors";
import type { EditorFiles } from "./editorFiles";
import type { ListingView } from "./listingView";
import { ProfileView } from "./profileView";
import type { SourceView } from "./sourceView";

export class Workspace {
  onChange?: () => void;
  private view?: ProfileView;

  constructor(readonly editor: EditorFiles) {}

  get required(): ProfileView {
    if (this.view) return this.view;
    throw new UserError("No profile is open. Choose Profile Function, or open a recording.");
  }

  searchPaths({ binaryPaths, sourcePaths = [], sourceMap }: SearchPaths): SearchPaths {
    return { binaryPaths, sourceMap, sourcePaths: [...sourcePaths, ...this.editor.workspaceFolders] };
  }

  /** The profile that is open stays so unless the new one loads. The chosen event carries over. */
  async show(loading: Promise<Profile>): Promise<ProfileSummary> {
    const profile = await loading;
    const previous = this.view;
    const wasChosen = previous && previous.event !== previous.profile.mainEvent;
    const event = profile.heatEvents.find(
      ({ name, samples }) => wasChosen && samples > 0 && name === previous.event.name,
    );
    const summary = this.switchTo(new ProfileView(profile, event ?? profile.mainEvent, this.editor));
    previous?.profile.close();
    return summary;
  }

  selectEvent(name: string): ProfileSummary {
    return this.switchTo(this.required.withEvent(name));
  }

  close(): void {
    this.view?.profile.close();
    this.view = undefined;
    this.onChange?.();
  }

  source(uri: string): SourceView | undefined {
    return URI.parse(uri).scheme === "file" ? this.view?.source(this.editor.document(uri)) : undefined;
  }

  /** For hovers and the like, which stay silent over a listing whose function has gone. */
  async listing(uri: string): Promise<ListingView | undefined> {
    if (URI.parse(uri).scheme !== LISTING_SCHEME) return undefined;
    return this.view?.listing(uri).catch(() => undefined);
  }

  private switchTo(view: ProfileView): ProfileSummary {
    const summary = view.summary();
    this.view = view;
    this.onChange?.();
    return summary;
  }
}
