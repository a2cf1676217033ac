// A source file's heat, together with how far the file still is what was compiled.

import { RequestType } from "vscode-languageserver-protocol";
import type { HotLine } from "./protocol";

export interface SourceState {
  /** Hottest first. */
  lines: HotLine[];
  /** Lines that were changed since the build, with what they cost before. */
  staleLines: HotLine[];
  /** The file has samples, and its text is no longer the one that they were taken on. */
  isEdited: boolean;
  /** Set if the text that was compiled is not known, so that heat is left out or may be on the wrong lines. It says why. */
  doubt?: string;
}

export const NO_HEAT: SourceState = { lines: [], staleLines: [], isEdited: false };

export const SourceStateRequest = new RequestType<{ uri: string }, SourceState, void>("asmheat/sourceState");
